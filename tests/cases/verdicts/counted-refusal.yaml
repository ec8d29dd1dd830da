# A refused request that has committed cannot be left out of the serial orders.
# expect: explore --strategy=read-and-set -> violated
# expect: explore --strategy=atomic -> ok
setup: ["CREATE TABLE account (id INT PRIMARY KEY, failed INT NOT NULL)", "INSERT INTO account VALUES (1, 0)"]
strategies:
  read-and-set:
    - one-of:
        - &right {steps: [{sql: SELECT id FROM account WHERE failed < 5, if-none: locked}]}
        - steps:
            - {sql: SELECT failed FROM account WHERE failed < 5, if-none: locked}
            - UPDATE account SET failed = :failed + 1
            - end: wrong_password
  atomic:
    - one-of:
        - *right
        - steps: [{sql: UPDATE account SET failed = failed + 1 WHERE failed < 5, if-none: locked}, end: wrong_password]
