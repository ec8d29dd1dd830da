# Races in columns whose values differ from run to run.
# expect: explore --strategy=chain -> violated
# expect: explore --strategy=chain-locked -> ok
# expect: explore --strategy=secret -> inconclusive
# expect: explore --strategy=secret-once -> ok
# expect: explore --strategy=appended -> inconclusive
# expect: explore --strategy=code -> violated
# expect: explore --strategy=code-locked -> ok
# expect: explore --strategy=numbered -> violated
# expect: explore --strategy=numbered-locked -> ok
setup:
  - CREATE TABLE sms (body VARCHAR(40))
  - CREATE TABLE audit (id BIGINT AUTO_INCREMENT PRIMARY KEY, previous CHAR(64), hash CHAR(64))
  - CREATE TABLE owner (id INT PRIMARY KEY, secret CHAR(32), notes TEXT)
  - INSERT INTO audit (previous, hash) VALUES ('', 'first')
  - INSERT INTO owner VALUES (1, NULL, '')
bodies:
  append:
    - SELECT hash AS latest FROM audit ORDER BY id DESC LIMIT 1
    - INSERT INTO audit (previous, hash) VALUES (:latest, SHA2(CONCAT(:latest, UUID()), 256))
  send_code:
    - SELECT COALESCE(secret, LEFT(MD5(UUID()), 6)) AS code FROM owner
    - UPDATE owner SET secret = :code
    - INSERT INTO sms VALUES (CONCAT('Enter ', :code))
  number:
    - SELECT COUNT(*) + 1 AS next FROM sms
    - INSERT INTO sms VALUES (CONCAT('No ', :next, ' at ', CURTIME(6)))
strategies:
  numbered: [transaction: [run: number]]
  numbered-locked: [transaction: [SELECT id FROM owner FOR UPDATE, run: number]]
  code: [transaction: [run: send_code]]
  code-locked: [transaction: [SELECT id FROM owner FOR UPDATE, run: send_code]]
  chain: [transaction: [run: append]]
  chain-locked: [transaction: [SELECT id FROM owner FOR UPDATE, run: append]]
  secret: [{sql: SELECT id FROM owner WHERE secret IS NULL, if-any: [UPDATE owner SET secret = MD5(UUID())]}]
  appended: [SELECT notes FROM owner, "UPDATE owner SET notes = CONCAT(:notes, MD5(UUID()))"]
  secret-once: [UPDATE owner SET secret = MD5(UUID()) WHERE secret IS NULL]
