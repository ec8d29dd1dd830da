# Races that harm only a few rows of the setup, while every request sends the same statements.
# expect: explore --strategy=by-id -> violated
# expect: explore --strategy=by-code -> violated
# expect: explore --strategy=looked-up -> violated
# expect: explore --strategy=joined -> violated
# expect: explore --strategy=by-a-measure -> violated
# expect: explore --strategy=locked -> ok
variables:
  key: {uniform: [1, 900]}
setup:
  - CREATE TABLE member (id INT PRIMARY KEY, code CHAR(8) UNIQUE, fine INT, points INT, paid INT)
  - CREATE TABLE loan (id INT PRIMARY KEY, borrower INT)
  - INSERT INTO member WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
    SELECT 1000 + i, CONCAT('M-', i), IF(i = 613, 5, 0), IF(i = 77, 500, i % 40), 0 FROM n
  - INSERT INTO loan SELECT 1901 - id, id FROM member
  - INSERT INTO member SELECT id - 1000, NULL, IF(id = 1207, 5, 0), 0, 0 FROM member
bodies:
  pay: ["UPDATE member SET paid = paid + :fine, fine = 0 WHERE id = :id"]
strategies:
  by-id: [transaction: ["SELECT id, fine FROM member WHERE id = :key", run: pay]]
  by-code: [transaction: ["SELECT id, fine FROM member WHERE code = CONCAT('M-', :key)", run: pay]]
  looked-up:
    - SELECT borrower FROM loan WHERE id = :key
    - transaction: ["SELECT id, fine FROM member WHERE id = :borrower", run: pay]
  joined:
    - transaction: ["SELECT m.id, fine FROM loan l JOIN member m ON m.id = l.borrower WHERE l.id = :key", run: pay]
  by-a-measure:
    - SELECT id, points DIV 100 AS rewards FROM member WHERE code = CONCAT('M-', :key)
    - "UPDATE member SET paid = paid + :rewards, points = points % 100 WHERE id = :id"
  locked: [transaction: ["SELECT id, fine FROM member WHERE id = :key FOR UPDATE", run: pay]]
