# Two payments must give sixty days, though each time is made from the clock.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE subscription (id INT PRIMARY KEY, expires_at DATETIME(6) NULL)
  - INSERT INTO subscription VALUES (1, NULL)
bodies:
  extend:
    - SELECT COALESCE(expires_at, NOW(6)) AS base FROM subscription WHERE id = 1
    - UPDATE subscription SET expires_at = :base + INTERVAL 30 DAY WHERE id = 1
strategies:
  broken:
    - transaction: [run: extend]
  right:
    - transaction:
        - SELECT id FROM subscription WHERE id = 1 FOR UPDATE
        - run: extend
