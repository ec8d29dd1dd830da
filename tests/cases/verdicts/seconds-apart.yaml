# A lost step of a few seconds is no tick of the clock, and a tick is no lost step.
# expect: explore --strategy=lost-slot -> violated
# expect: explore --strategy=lost-boost -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE sender (id INT PRIMARY KEY, next_slot DATETIME NOT NULL, boost_until DATETIME NULL, seen DATETIME NULL)
  - INSERT INTO sender VALUES (1, '2030-01-01 09:00:00', NULL, NULL)
bodies:
  slot:
    - SELECT next_slot FROM sender WHERE id = 1
    - UPDATE sender SET next_slot = :next_slot + INTERVAL 1 SECOND WHERE id = 1
  boost:
    - SELECT COALESCE(boost_until, NOW()) AS base FROM sender WHERE id = 1
    - UPDATE sender SET boost_until = :base + INTERVAL 10 SECOND WHERE id = 1
strategies:
  lost-slot: [transaction: [run: slot]]
  lost-boost: [transaction: [run: boost]]
  right:
    - transaction:
        - UPDATE sender SET seen = NOW() WHERE id = 1
        - sleep: 40ms  # so that seconds pass during the search
        - run: slot
        - run: boost
