# The race is at the last unit, so a stock beyond the walk to the edges cannot pass.
# expect: explore -> inconclusive
# expect: explore --set stock=30 -> violated
parameters: {stock: 20000}
setup:
  - CREATE TABLE c (id INT PRIMARY KEY, stock INT NOT NULL)
  - INSERT INTO c VALUES (1, :stock)
strategies:
  s:
    - {sql: SELECT id FROM c WHERE stock > 0, if-none: sold_out}
    - UPDATE c SET stock = stock - 1 WHERE id = 1
invariants:
  - {name: never negative, no-rows: SELECT * FROM c WHERE stock < 0}
