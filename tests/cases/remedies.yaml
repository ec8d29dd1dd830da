# Each strategy NAME has one fault, and NAME-mended is the same with the remedy that locktest gives for it.
variables:
  one: {uniform: [1, 2]}
setup:
  - CREATE TABLE item (id INT PRIMARY KEY, n INT NOT NULL, code INT NOT NULL, indexed_code INT NOT NULL UNIQUE)
  - INSERT INTO item VALUES (1, 1, 1, 1), (2, 1, 2, 2)
  - CREATE TABLE line (id INT AUTO_INCREMENT PRIMARY KEY, item INT NOT NULL, FOREIGN KEY (item) REFERENCES item (id))
  - CREATE TABLE tag (name INT PRIMARY KEY)
  - CREATE TABLE note (id INT AUTO_INCREMENT PRIMARY KEY, author INT NOT NULL, about INT)
bodies:
  add_one:
    - SELECT n FROM item WHERE id = 1
    - UPDATE item SET n = :n + 1 WHERE id = 1
  add_one_if_unchanged:
    - SELECT n FROM item WHERE id = 1
    - {sql: UPDATE item SET n = :n + 1 WHERE id = 1 AND n = :n, if-none: conflict}
  lock_item: [SELECT id FROM item WHERE id = 1 FOR UPDATE]
  first_note:
    - {sql: SELECT id FROM note LIMIT 1, if-any: taken}
    - INSERT INTO note (author) VALUES (:user)
  go_off_duty:
    - {sql: SELECT SUM(n) FROM item HAVING SUM(n) > 1, if-none: needed}
    - UPDATE item SET n = 0 WHERE id = :user
  both_rows:
    - UPDATE item SET n = n + 1 WHERE id = :one
    - UPDATE item SET n = n + 1 WHERE id = 3 - :one
  tag_if_missing:
    - {sql: SELECT name FROM tag WHERE name = :user FOR UPDATE, if-none: [INSERT INTO tag VALUES (:user)]}
  get_or_create:
    - sql: SELECT name FROM tag WHERE name = 1
      if-none:
        - sql: INSERT INTO tag VALUES (1)
          on-error: {1062: [SELECT name FROM tag WHERE name = 1]}
    - INSERT INTO note (author, about) VALUES (:user, :name)
  note_and_id:
    - INSERT INTO note (author) VALUES (:user)
    - SELECT LAST_INSERT_ID() AS made
    - UPDATE note SET about = :user WHERE id = :made
strategies:
  lost-update: [transaction: [run: add_one]]
  lost-update-mended:
    - transaction: [SELECT n FROM item WHERE id = 1 FOR UPDATE, UPDATE item SET n = :n + 1 WHERE id = 1]
  check-then-insert: [transaction: [run: first_note]]
  check-then-insert-mended: [transaction: [run: lock_item, run: first_note]]
  write-skew: [transaction: [run: go_off_duty]]
  write-skew-mended: [transaction: [run: lock_item, run: go_off_duty]]
  two-locks: [connection: [named-lock: {name: "k:one", steps: [run: add_one]}]]
  two-locks-mended: [connection: [named-lock: {name: k, steps: [run: add_one]}]]
  old-snapshot: [transaction: [SELECT name FROM tag, run: lock_item, run: first_note]]
  old-snapshot-mended: [transaction: [run: lock_item, SELECT name FROM tag, run: first_note]]
  early-read: [SELECT n FROM item WHERE id = 1, transaction: [run: lock_item, UPDATE item SET n = :n + 1 WHERE id = 1]]
  early-read-mended: [transaction: [run: lock_item, run: add_one]]
  duplicate: [transaction: [run: get_or_create]]
  duplicate-mended: [transaction: {isolation: read-committed, steps: [run: get_or_create]}]
  session: [run: note_and_id]
  session-mended: [connection: [run: note_and_id]]
  newest-id: [&note INSERT INTO note (author) VALUES (:user), SELECT MAX(id) AS made FROM note, UPDATE note SET about = :user WHERE id = :made]
  newest-id-mended: [*note, UPDATE note SET about = :user WHERE id = :insert_id]
  leak: [connection: [named-lock: {release: on-success, steps: [run: first_note]}]]
  leak-mended: [connection: [named-lock: [run: first_note]]]
  caught-deadlock:
    - transaction:
        - UPDATE item SET n = n + 1 WHERE id = :one
        - {sql: UPDATE item SET n = n + 1 WHERE id = 3 - :one, on-error: {1213: [DO 0]}}
        - INSERT INTO tag VALUES (:user)
  caught-deadlock-mended: [retry: [transaction: [run: both_rows, INSERT INTO tag VALUES (:user)]]]
  row-order: [transaction: [run: both_rows]]
  row-order-mended: [transaction: [UPDATE item SET n = n + 1 WHERE id = 1, UPDATE item SET n = n + 1 WHERE id = 2]]
  gap: [transaction: [run: tag_if_missing]]
  gap-mended: [retry: [transaction: [run: tag_if_missing]]]
  upgrade: [transaction: [SELECT id FROM item WHERE id = 1 LOCK IN SHARE MODE, &raise UPDATE item SET n = n + 1 WHERE id = 1]]
  upgrade-mended: [transaction: [run: lock_item, *raise]]
  foreign-key: [transaction: [INSERT INTO line (item) VALUES (1), *raise]]
  foreign-key-mended: [transaction: [*raise, INSERT INTO line (item) VALUES (1)]]
  scan: [transaction: [UPDATE item SET n = 2 WHERE id = :one, UPDATE item SET n = 3 WHERE code = :one]]
  scan-mended: [transaction: [UPDATE item SET n = 2 WHERE id = :one, UPDATE item SET n = 3 WHERE indexed_code = :one]]
  lock-order:
    - let: {other: 3 - :one}
    - connection: [named-lock: {name: "k:one", steps: [named-lock: {name: "k:other", steps: [*raise]}]}]
  lock-order-mended: [connection: [named-lock: {name: k1, steps: [named-lock: {name: k2, steps: [*raise]}]}]]
  own-row: [transaction: [run: lock_item, new-transaction: [*raise]]]
  own-row-mended: [transaction: [run: lock_item, *raise]]
  own-table: [transaction: [SELECT name FROM tag, connection: [&empty TRUNCATE tag]]]
  own-table-mended: [transaction: [SELECT name FROM tag], *empty]
  inner-retry: [transaction: {isolation: read-committed, steps: [retry: [transaction: [run: add_one_if_unchanged]]]}]
  inner-retry-mended: [retry: [transaction: [run: add_one_if_unchanged]]]
  no-retry: [transaction: [run: add_one_if_unchanged]]
  no-retry-mended: [retry: [transaction: [run: add_one_if_unchanged]]]
  nowait: [transaction: [SELECT id FROM item WHERE id = 1 FOR UPDATE NOWAIT, *raise]]
  nowait-mended: [transaction: [run: lock_item, *raise]]
  error: [INSERT INTO tag VALUES (1)]
  error-mended: [{sql: INSERT INTO tag VALUES (1), on-error: {1062: taken}}]
  killed: [connection: {pool: lock, steps: [named-lock: [new-transaction: [run: add_one]]]}]
  killed-mended: [retry: {when: [connection_lost], steps: [connection: [named-lock: [transaction: [run: add_one]]]]}]
  paused: [redis-lock: [transaction: [run: add_one]]]
  paused-mended:
    - retry:
        - redis-lock:
            - SELECT n, code FROM item WHERE id = 1
            - sql: UPDATE item SET n = :n + 1, code = :fence + 1 WHERE id = 1 AND code = :code AND code <= :fence
              if-none: conflict
  autocommit: &locking_add [SELECT n FROM item WHERE id = 1 FOR UPDATE, UPDATE item SET n = :n + 1 WHERE id = 1]
  autocommit-mended: [transaction: *locking_add]
ignore: [item.code]
