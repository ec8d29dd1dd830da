# Each request picks a row by chance, so no two runs end alike. That is no reason to convict.
# expect: explore --strategy=locked -> inconclusive
setup:
  - CREATE TABLE vet (id INT PRIMARY KEY, cases INT NOT NULL)
  - INSERT INTO vet WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 499) SELECT i, 0 FROM n
strategies:
  locked:
    - let: {vet: "UUID_SHORT() % 500"}
    - transaction: ["SELECT cases FROM vet WHERE id = :vet FOR UPDATE", "UPDATE vet SET cases = :cases + 1 WHERE id = :vet"]
