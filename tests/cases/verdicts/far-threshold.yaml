# Nothing is refused at the cap, 700 requests away. Only a stored value changes there.
# expect: explore --strategy=unlocked -> violated
# expect: explore --strategy=own-lock -> violated
# expect: explore --strategy=locked -> ok
variables: {importer: {uniform: [1, 500]}}
setup:
  - CREATE TABLE quota (id INT PRIMARY KEY, used INT, cap INT)
  - CREATE TABLE entry (id INT AUTO_INCREMENT PRIMARY KEY, duty INT)
  - INSERT INTO quota VALUES (1, 0, 700)
bodies:
  enter:
    - UPDATE quota SET used = used + 1 WHERE id = 1
    - INSERT INTO entry (duty) VALUES (IF(:inside, 0, 12))
strategies:
  unlocked: [transaction: [SELECT used < cap AS inside FROM quota WHERE id = 1, run: enter]]
  own-lock:
    - connection:
        - named-lock:
            name: "importer_:importer"
            steps: [transaction: [SELECT used < cap AS inside FROM quota WHERE id = 1, run: enter]]
  locked: [transaction: [SELECT used < cap AS inside FROM quota WHERE id = 1 FOR UPDATE, run: enter]]
invariants:
  - name: no more is free of duty than the cap
    holds: (SELECT COUNT(*) FROM entry WHERE duty = 0) <= 700
