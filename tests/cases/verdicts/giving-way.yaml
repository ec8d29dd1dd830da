# A success that writes nothing is left out of the serial orders only if it has a name of its own.
# expect: explore --strategy=skips -> ok
# expect: explore --strategy=pretends -> violated
successes: [skipped, done]
setup: ["CREATE TABLE job (id INT PRIMARY KEY, owner INT, runs INT NOT NULL)", "INSERT INTO job VALUES (1, NULL, 0)"]
strategies:
  skips:
    - {sql: UPDATE job SET owner = :user WHERE owner IS NULL, if-none: skipped}
    - UPDATE job SET runs = runs + 1, owner = NULL
  pretends:
    - {sql: SELECT id FROM job WHERE runs = 0, if-none: too_late}
    - UPDATE job SET runs = 1 WHERE runs = 0
    - end: done
