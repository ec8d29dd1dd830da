# A total of elapsed time differs a little from run to run, which must not hide the loss of a whole part.
# expect: explore --strategy=read-then-set -> inconclusive
# expect: explore --strategy=added -> ok
setup:
  - CREATE TABLE stay (id INT PRIMARY KEY, began DATETIME(6) NOT NULL, microseconds BIGINT NOT NULL)
  - INSERT INTO stay VALUES (1, NOW() - INTERVAL 1 DAY, 0)
strategies:
  read-then-set:
    - SELECT microseconds + TIMESTAMPDIFF(MICROSECOND, began, NOW(6)) AS total FROM stay
    - UPDATE stay SET microseconds = :total
  added: ["UPDATE stay SET microseconds = microseconds + TIMESTAMPDIFF(MICROSECOND, began, NOW(6))"]
