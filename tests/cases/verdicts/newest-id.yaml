# Only the scenario can say whether a column must hold the newest id, so an order that leaves an older one is no pass.
# expect: explore --strategy=overwrites -> inconclusive
# expect: explore --strategy=locks-first -> ok
# expect: explore --strategy=never-goes-down -> ok
# expect: explore --strategy=first-wins -> ok
variables:
  chat: {uniform: [1, 2]}
setup:
  - CREATE TABLE conversation (id INT PRIMARY KEY, last_id INT NOT NULL)
  - CREATE TABLE message (id INT AUTO_INCREMENT PRIMARY KEY, conversation INT NOT NULL, author INT NOT NULL)
  - INSERT INTO conversation VALUES (1, 0), (2, 0)
bodies:
  post: ["INSERT INTO message (conversation, author) VALUES (:chat, :user)"]
strategies:
  overwrites:
    - transaction: [run: post, &point UPDATE conversation SET last_id = :insert_id WHERE id = :chat]
  locks-first:
    - transaction: [SELECT id FROM conversation WHERE id = :chat FOR UPDATE, run: post, *point]
  never-goes-down:
    - transaction: [run: post, "UPDATE conversation SET last_id = GREATEST(last_id, :insert_id) WHERE id = :chat"]
  first-wins:
    - transaction: [run: post, UPDATE conversation SET last_id = :insert_id WHERE id = :chat AND last_id = 0]
