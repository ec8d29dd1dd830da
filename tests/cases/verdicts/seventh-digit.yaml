# A step in a FLOAT's seventh digit does not show in its text, and must be undone between orders all the same.
# expect: explore --strategy=atomic -> ok
setup:
  - CREATE TABLE video (id INT PRIMARY KEY, views FLOAT)
  - INSERT INTO video VALUES (1, 3000000), (2, 0.1)
strategies:
  atomic:
    - UPDATE video SET views = views + 1 WHERE id = 1
invariants:
  - name: each view counts once
    no-rows: SELECT id FROM video WHERE id = 1 AND views <> 3000000 + :success
