# Only the first hundred ids reach the lost update.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE entrant (id INT AUTO_INCREMENT PRIMARY KEY, person INT NOT NULL)
  - CREATE TABLE prize (id INT PRIMARY KEY, remaining INT NOT NULL)
  - INSERT INTO prize VALUES (1, 100)
bodies:
  enter:
    - INSERT INTO entrant (person) VALUES (:user)
    - if: ":insert_id > 100"
      then: [end: success]
strategies:
  broken:
    - run: enter
    - SELECT remaining AS r FROM prize
    - UPDATE prize SET remaining = :r - 1
  right:
    - run: enter
    - UPDATE prize SET remaining = remaining - 1
