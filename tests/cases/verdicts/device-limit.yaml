# A limit of three, which two users can pass only after earlier requests.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE account (id INT PRIMARY KEY)
  - CREATE TABLE device (id INT AUTO_INCREMENT PRIMARY KEY, account_id INT NOT NULL, KEY (account_id))
  - INSERT INTO account VALUES (1)
bodies:
  add:
    - sql: SELECT COUNT(*) AS n FROM device WHERE account_id = 1 HAVING n < 3
      if-none: too_many
    - INSERT INTO device (account_id) VALUES (1)
strategies:
  broken:
    - transaction: [run: add]
  right:
    - transaction:
        - SELECT id FROM account WHERE id = 1 FOR UPDATE
        - run: add
invariants:
  - {name: three at most, no-rows: SELECT account_id FROM device GROUP BY account_id HAVING COUNT(*) > 3}
