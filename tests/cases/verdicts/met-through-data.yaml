# The users meet at values that only the data relates.
# expect: explore --strategy=members-of-a-team -> violated
# expect: explore --strategy=team-locked -> ok
# expect: explore --strategy=two-records -> violated
# expect: explore --strategy=clashing-roles -> violated
# expect: explore --strategy=level-from-points -> violated
# expect: explore --strategy=one-family -> violated
# expect: explore --strategy=listed-clash -> violated
variables: {person: {uniform: [1, 900]}, member: {uniform: [1, 300]}, score: {uniform: [1, 1000]}, role: {uniform: [1, 8]}}
setup:
  - CREATE TABLE team (id INT PRIMARY KEY, points INT NOT NULL, level INT NOT NULL, best INT NOT NULL)
  - CREATE TABLE member (id INT PRIMARY KEY, team INT NOT NULL)
  - CREATE TABLE held (team INT, role INT, PRIMARY KEY (team, role))
  - INSERT INTO member WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT i, i % 37 FROM n
  - INSERT INTO team SELECT DISTINCT team, 0, 0, 800 FROM member
  - CREATE TABLE person (id INT PRIMARY KEY, plan INT NOT NULL, used INT NOT NULL)
  - INSERT INTO person WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT i, IF(i = 713, 42, i), 0 FROM n
  - CREATE TABLE clash (a INT, b INT, PRIMARY KEY (a, b))
  - INSERT INTO clash VALUES (58, 791), (791, 58)
strategies:
  one-family:
    - transaction:
        - SELECT plan FROM person WHERE id = :person FOR UPDATE
        - SELECT SUM(used) AS total FROM person WHERE plan = :plan
        - UPDATE person SET used = :total + 1 WHERE id = :person
  listed-clash:
    - {sql: SELECT team FROM held JOIN clash c ON c.a = held.role WHERE c.b = :person, if-any: clash}
    - INSERT IGNORE INTO held VALUES (1, :person)
  members-of-a-team:
    - transaction:
        - &own SELECT team FROM member WHERE id = :member FOR UPDATE
        - SELECT points FROM team WHERE id = :team
        - &add UPDATE team SET points = :points + 1 WHERE id = :team
  team-locked: [transaction: [*own, SELECT points FROM team WHERE id = :team FOR UPDATE, *add]]
  two-records:
    - {sql: SELECT id FROM team WHERE id = 1 AND best < :score, if-any: [UPDATE team SET best = :score WHERE id = 1]}
  clashing-roles:
    - {sql: SELECT team FROM held WHERE team = :member % 37 AND role * :role = 18, if-any: clash}
    - INSERT IGNORE INTO held VALUES (:member % 37, :role)
  level-from-points:
    - SELECT points FROM team WHERE id = 1
    - UPDATE team SET points = points + 5, level = (:points + 5) DIV 100 WHERE id = 1
