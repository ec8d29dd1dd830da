# Values that are only stored, and branches on other tables, must neither fill the time limit nor hide a race.
# expect: explore --strategy=stores -> ok
# expect: explore --strategy=seen-once-published -> violated
variables:
  a: &any {uniform: [1, 50]}
  b: *any
  c: *any
  d: *any
  e: *any
  f: *any
  g: *any
  h: *any
  i: *any
  j: *any
  k: *any
  l: *any
  m: *any
setup:
  - CREATE TABLE reading (a INT, b INT, c INT, d INT, e INT, f INT, g INT, h INT, i INT, j INT, k INT, l INT, m INT)
  - CREATE TABLE page (id INT AUTO_INCREMENT PRIMARY KEY)
  - CREATE TABLE site (published BOOL NOT NULL)
  - INSERT INTO site VALUES (FALSE)
strategies:
  stores: ["INSERT INTO reading VALUES (:a, :b, :c, :d, :e, :f, :g, :h, :i, :j, :k, :l, :m)"]
  seen-once-published:
    - one-of:
        - steps: [UPDATE site SET published = TRUE]
        - steps: [{sql: SELECT id FROM page, if-none: [INSERT INTO page VALUES ()]}]
invariants:
  - name: a published site has one home page at most
    no-rows: SELECT COUNT(*) AS pages FROM page JOIN site ON published HAVING pages > 1
