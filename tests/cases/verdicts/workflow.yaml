# The race is in the third stage of a claim, and a withdrawal can end the claim before that.
# expect: explore --strategy=unlocked -> violated
# expect: explore --strategy=guarded -> ok
variables: {claim: {uniform: [1, 500]}}
setup:
  - CREATE TABLE claim (id INT PRIMARY KEY, stage VARCHAR(12))
  - CREATE TABLE payout (id INT AUTO_INCREMENT PRIMARY KEY, claim INT)
strategies:
  unlocked:
    - one-of:
        - &submit {steps: [{sql: "INSERT IGNORE INTO claim VALUES (:claim, 'new')", if-none: exists}]}
        - &withdraw {weight: 50, steps: ["UPDATE claim SET stage = 'gone' WHERE id = :claim AND stage = 'new'"]}
        - &approve {steps: ["UPDATE claim SET stage = 'approved' WHERE id = :claim AND stage = 'new'"]}
        - steps:
            - {sql: "SELECT id FROM claim WHERE id = :claim AND stage = 'approved'", if-none: not_approved}
            - INSERT INTO payout (claim) VALUES (:claim)
            - UPDATE claim SET stage = 'paid' WHERE id = :claim
  guarded:
    - one-of:
        - *submit
        - *withdraw
        - *approve
        - steps:
            - {sql: "UPDATE claim SET stage = 'paid' WHERE id = :claim AND stage = 'approved'", if-none: not_approved}
            - INSERT INTO payout (claim) VALUES (:claim)
