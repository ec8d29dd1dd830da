# A key made on first use differs between runs, but all its copies must be equal.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE tenant (id INT PRIMARY KEY, api_key CHAR(36) NULL)
  - CREATE TABLE client (id INT PRIMARY KEY, api_key CHAR(36) NOT NULL)
  - INSERT INTO tenant VALUES (1, NULL)
bodies:
  use:
    - SELECT COALESCE(api_key, UUID()) AS k FROM tenant WHERE id = 1
    - UPDATE tenant SET api_key = :k WHERE id = 1
    - INSERT INTO client VALUES (:user, :k)
strategies:
  broken: [transaction: [run: use]]
  right: [transaction: [SELECT id FROM tenant FOR UPDATE, run: use]]
