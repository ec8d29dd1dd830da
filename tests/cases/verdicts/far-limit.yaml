# The race is at the last unit, so a limit beyond the walk to the edges cannot pass, however its check is written.
# A setup that names :users keeps the walk short.
# expect: explore --strategy=in-where -> inconclusive
# expect: explore --strategy=in-where --set stock=30 -> violated
# expect: explore --strategy=in-the-list -> inconclusive
# expect: explore --strategy=equal-to-zero -> inconclusive
# expect: explore --strategy=counted -> inconclusive
# expect: explore --strategy=lock-let-go -> inconclusive
# expect: explore --strategy=locked -> ok
# expect: explore --strategy=other-column -> ok
parameters: {stock: 20000}
setup:
  - CREATE TABLE c (id INT PRIMARY KEY, stock INT NOT NULL, closed INT NOT NULL, audience INT)
  - CREATE TABLE seat (holder INT PRIMARY KEY)
  - INSERT INTO c VALUES (1, :stock, 0, :users)
strategies:
  in-where:
    - {sql: SELECT id FROM c WHERE `c`.`stock`>0, if-none: sold_out}
    - &take UPDATE c SET stock=stock-1 WHERE id=1
  in-the-list:
    - SELECT 0<c.stock AS available FROM c
    - {if: "NOT :available", then: sold_out}
    - *take
  equal-to-zero:
    - SELECT stock AS units FROM c
    - let: {rest: ":units - 1"}
    - {if: ":rest = -1", then: sold_out}
    - *take
  counted:
    - {sql: SELECT COUNT(*) FROM seat HAVING COUNT(*)<:stock, if-none: sold_out}
    - INSERT INTO seat VALUES (:user)
  lock-let-go:
    - {sql: SELECT id FROM c WHERE stock>0 FOR UPDATE, if-none: sold_out}
    - *take
  locked:
    - transaction:
        - {sql: SELECT id FROM c WHERE stock>0 FOR UPDATE, if-none: sold_out}
        - *take
  other-column:
    - SELECT stock AS units, closed FROM c
    - {if: ":closed > 0", then: closed}
    - *take
invariants:
  - {name: never negative, no-rows: SELECT * FROM c WHERE stock < 0}
  - {name: never overbooked, holds: (SELECT COUNT(*) FROM seat) <= :stock}
