# Edits move a total towards a threshold that only the submission weighs, and that submission ends the edits.
# expect: explore --strategy=in-an-expression -> violated
# expect: explore --strategy=in-a-condition -> violated
# expect: explore --strategy=in-one-statement -> ok
successes: [edited]
setup:
  - CREATE TABLE report (id INT PRIMARY KEY, total INT, state VARCHAR(10))
  - INSERT INTO report VALUES (1, 20, 'draft')
bodies:
  edit:
    - {sql: "UPDATE report SET total = total + 17 WHERE id = 1 AND state = 'draft'", if-none: closed}
    - end: edited
strategies:
  in-an-expression:
    - one-of:
        - steps: [run: edit]
        - steps:
            - &read {sql: "SELECT total FROM report WHERE id = 1 AND state = 'draft'", if-none: closed}
            - UPDATE report SET state = IF(:total <= 1000, 'approved', 'review') WHERE id = 1 AND state = 'draft'
  in-a-condition:
    - one-of:
        - steps: [run: edit]
        - steps:
            - *read
            - {if: ":total > 1000", then: too_much}
            - UPDATE report SET state = 'approved' WHERE id = 1 AND state = 'draft'
  in-one-statement:
    - one-of:
        - steps: [run: edit]
        - steps:
            - UPDATE report SET state = IF(total <= 1000, 'approved', 'review') WHERE id = 1 AND state = 'draft'
invariants:
  - name: nothing over 1000 is approved unseen
    no-rows: SELECT id FROM report WHERE state = 'approved' AND total > 1000
