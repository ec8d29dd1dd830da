# Right code that may take any row matches no serial order, and is not convicted for it.
# expect: explore --strategy=skip-locked -> inconclusive
# expect: explore --strategy=drawn-again -> inconclusive
# expect: explore --strategy=drawn-once -> violated
setup:
  - CREATE TABLE seat (id INT PRIMARY KEY, owner INT)
  - INSERT INTO seat (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9)
strategies:
  skip-locked:
    - transaction:
        - {sql: SELECT id FROM seat WHERE owner IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED, if-none: sold_out}
        - UPDATE seat SET owner = :user WHERE id = :id
        - {if: ":user = 1", then: declined}
  drawn-again:
    - retry:
        - &draw {sql: SELECT id FROM seat WHERE owner IS NULL ORDER BY RAND() LIMIT 1, if-none: sold_out}
        - {sql: UPDATE seat SET owner = :user WHERE id = :id AND owner IS NULL, if-none: conflict}
  drawn-once: [*draw, UPDATE seat SET owner = :user WHERE id = :id]
