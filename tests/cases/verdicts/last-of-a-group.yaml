# The last two doctors of a ward go off call together. Only the data says who they are.
# expect: explore --strategy=looked-up -> violated
# expect: explore --strategy=joined -> violated
# expect: explore --strategy=locked -> ok
# expect: explore --strategy=looked-up --set wards=1 --set doctors=40 -> violated
# expect: explore --strategy=looked-up --set wards=3 -> violated
parameters: {wards: 150, doctors: 900}
variables:
  doctor: {uniform: [1, ":doctors"]}
setup:
  - CREATE TABLE doctor (id INT PRIMARY KEY, ward INT, on_call BOOL, KEY (ward))
  - INSERT INTO doctor WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :doctors)
    SELECT i, i % :wards, TRUE FROM n
bodies:
  leave:
    - {if: ":present < 2", then: needed}
    - {sql: "UPDATE doctor SET on_call = FALSE WHERE id = :doctor AND on_call", if-none: gone}
strategies:
  looked-up:
    - &ward SELECT ward FROM doctor WHERE id = :doctor
    - transaction: ["SELECT COUNT(*) AS present FROM doctor WHERE ward = :ward AND on_call", run: leave]
  joined:
    - SELECT COUNT(*) AS present FROM doctor a JOIN doctor b ON b.ward = a.ward WHERE a.id = :doctor AND b.on_call
    - run: leave
  locked:
    - *ward
    - transaction: ["SELECT COUNT(*) AS present FROM doctor WHERE ward = :ward AND on_call FOR UPDATE", run: leave]
invariants:
  - name: every ward has a doctor on call
    no-rows: SELECT ward FROM doctor GROUP BY ward HAVING SUM(on_call) = 0
