# Toxic goods and food must not share a container, and few items are either.
# expect: explore --strategy=unlocked -> violated
# expect: explore --strategy=locked -> ok
variables:
  item: {uniform: [1, 900]}
  box: {uniform: [1, 500]}
setup:
  - CREATE TABLE item (id INT PRIMARY KEY, kind VARCHAR(8) NOT NULL)
  - INSERT INTO item WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
    SELECT i, CASE i WHEN 113 THEN 'toxic' WHEN 716 THEN 'food' ELSE 'other' END FROM n
  - CREATE TABLE cargo (box INT, kind VARCHAR(8), PRIMARY KEY (box, kind))
bodies:
  load:
    - SELECT kind FROM item WHERE id = :item
    - {sql: "SELECT 1 AS found FROM cargo WHERE box = :box AND 'other' NOT IN (kind, :kind) AND kind <> :kind", if-any: clash}
    - INSERT IGNORE INTO cargo VALUES (:box, :kind)
strategies:
  unlocked: [run: load]
  locked: [connection: [named-lock: {name: "box:box", steps: [run: load]}]]
