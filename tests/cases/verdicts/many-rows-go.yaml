# Hundreds of rows go at once from a table with no key, in which many are equal.
# expect: explore --strategy=counted-first -> violated
# expect: explore --strategy=locked -> ok
setup:
  - CREATE TABLE click (day INT)
  - INSERT INTO click WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 899) SELECT i DIV 300 FROM n
  - CREATE TABLE total (id INT PRIMARY KEY, clicks INT)
  - INSERT INTO total VALUES (1, 0)
bodies:
  roll-up:
    - SELECT COUNT(*) AS old FROM click WHERE day = 1
    - DELETE FROM click WHERE day = 1
    - UPDATE total SET clicks = clicks + :old WHERE id = 1
strategies:
  counted-first: [run: roll-up]
  locked: [transaction: [SELECT id FROM total WHERE id = 1 FOR UPDATE, run: roll-up]]
