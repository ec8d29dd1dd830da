# A read before the lock fixes the snapshot: wrong under repeatable-read, right under read-committed.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE product (id INT PRIMARY KEY, price DECIMAL(8,2) NOT NULL)
  - CREATE TABLE basket (id INT PRIMARY KEY, total DECIMAL(10,2) NOT NULL)
  - CREATE TABLE line (id INT AUTO_INCREMENT PRIMARY KEY, basket_id INT NOT NULL, price DECIMAL(8,2) NOT NULL, FOREIGN KEY (basket_id) REFERENCES basket (id))
  - INSERT INTO product VALUES (1, 19.99)
  - INSERT INTO basket VALUES (1, 0)
bodies:
  add:
    - SELECT price AS cost FROM product WHERE id = 1
    - SELECT id FROM basket WHERE id = 1 FOR UPDATE
    - INSERT INTO line (basket_id, price) VALUES (1, :cost)
    - SELECT SUM(price) AS due FROM line WHERE basket_id = 1
    - UPDATE basket SET total = :due WHERE id = 1
strategies:
  broken:
    - transaction: [run: add]
  right:
    - transaction: {isolation: read-committed, steps: [run: add]}
invariants:
  - {name: the total is the sum of the lines, no-rows: "SELECT id FROM basket WHERE total <> (SELECT COALESCE(SUM(price), 0) FROM line)"}
