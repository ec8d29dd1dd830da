# Each request locks its own row, so equal ones take turns. The limit is one that several rows share, and far off.
# expect: explore --strategy=of-a-plan -> violated
# expect: explore --strategy=of-all -> violated
# expect: explore --strategy=locked -> ok
parameters: {quota: 700}
variables:
  line: {uniform: [1, 900]}
setup:
  - CREATE TABLE line (id INT PRIMARY KEY, plan INT, used INT DEFAULT 0, KEY (plan))
  - INSERT INTO line (id, plan) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
    SELECT i, i % 300 FROM n
  - CREATE TABLE network (used INT)
  - INSERT INTO network VALUES (0)
bodies:
  call:
    - {if: ":total >= :quota", then: throttled}
    - UPDATE line SET used = used + 1 WHERE id = :line
strategies:
  of-a-plan:
    - transaction:
        - &own SELECT plan FROM line WHERE id = :line FOR UPDATE
        - &sum SELECT SUM(used) AS total FROM line WHERE plan = :plan
        - run: call
  of-all:
    - transaction: [*own, SELECT used AS total FROM network, run: call, UPDATE network SET used = used + 1]
  locked:
    - transaction: [SELECT used FROM network FOR UPDATE, *own, *sum, run: call]
invariants:
  - name: no plan is over the quota
    no-rows: SELECT plan FROM line GROUP BY plan HAVING SUM(used) > :quota
  - name: nor is the network
    no-rows: SELECT used FROM network WHERE used > :quota
