# Races at an edge where no refusal begins: a count, the last task of a batch, and a rare row.
# expect: explore --strategy=tenth-stamp -> violated
# expect: explore --strategy=tenth-stamp-locked -> ok
# expect: explore --strategy=last-task -> violated
# expect: explore --strategy=last-task-committed -> ok
# expect: explore --strategy=rare-row -> violated
# expect: explore --strategy=tenth-member -> violated
variables: {member: {uniform: [1, 9000]}, card: {uniform: [1, 200]}, task: {uniform: [1, 4]}}
setup:
  - CREATE TABLE card (id INT PRIMARY KEY, stamps INT NOT NULL DEFAULT 0, expired BOOL NOT NULL)
  - CREATE TABLE voucher (id INT AUTO_INCREMENT PRIMARY KEY, card INT)
  - CREATE TABLE task (card INT, n INT, done BOOL NOT NULL DEFAULT 0, PRIMARY KEY (card, n))
  - CREATE TABLE member (card INT, id INT, PRIMARY KEY (card, id))
  - INSERT INTO card WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) SELECT i, 0, i % 37 = 0 FROM n
  - INSERT INTO task (card, n) SELECT a.id, b.id FROM card a, card b WHERE b.id <= 4
bodies:
  reward: [INSERT INTO voucher (card) VALUES (:card)]
  stamp:
    - UPDATE card SET stamps = stamps + 1 WHERE id = :card
    - SELECT stamps FROM card WHERE id = :card
    - {if: ":stamps % 10 = 0", then: [run: reward]}
  finish:
    - {sql: UPDATE task SET done = 1 WHERE card = :card AND n = :task AND NOT done, if-none: already}
    - {sql: SELECT n FROM task WHERE card = :card AND NOT done, if-none: [UPDATE card SET stamps = 1 WHERE id = :card]}
strategies:
  tenth-stamp: [run: stamp]
  tenth-stamp-locked: [transaction: [run: stamp]]
  last-task: [transaction: [run: finish]]
  last-task-committed: [run: finish]
  tenth-member:
    - transaction:
        - {sql: "INSERT IGNORE INTO member VALUES (:card, :member)", if-none: already}
        - SELECT COUNT(*) AS members FROM member WHERE card = :card
        - UPDATE card SET stamps = (:members >= 10) WHERE id = :card
  rare-row:
    - sql: SELECT id FROM card WHERE id = :card AND expired
      if-any: [run: reward, UPDATE card SET expired = 0 WHERE id = :card]
