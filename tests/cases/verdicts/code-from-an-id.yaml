# An order number that is made from the new id fits its column only while ids are small.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
# expect: explore --strategy=base-36 -> ok
setup:
  - CREATE TABLE label (id INT AUTO_INCREMENT PRIMARY KEY, orders INT, code VARCHAR(12))
  - CREATE TABLE stock (id INT PRIMARY KEY, n INT NOT NULL)
  - CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, buyer INT NOT NULL, code VARCHAR(12) NULL)
  - CREATE TABLE outbox (id INT AUTO_INCREMENT PRIMARY KEY, payload JSON NOT NULL)
  - INSERT INTO stock VALUES (1, 1)
bodies:
  start:
    - INSERT INTO orders (buyer) VALUES (:user)
    - let: {o: ":insert_id"}
    - UPDATE orders SET code = CONCAT('ORD-', :o) WHERE id = :o
    - INSERT INTO outbox (payload) VALUES (JSON_OBJECT('order', :o, 'at', UNIX_TIMESTAMP(NOW(3)) * 1000))
strategies:
  base-36:
    - INSERT INTO orders (buyer) VALUES (:user)
    - let: {o: ":insert_id"}
    - UPDATE orders SET code = CONV(id, 10, 36) WHERE id = :o
    - INSERT INTO label (orders) VALUES (:o)
    - UPDATE label SET code = CONV(id, 10, 36) WHERE id = :insert_id
  broken:
    - transaction:
        - run: start
        - {sql: SELECT id FROM stock WHERE n > 0, if-none: sold_out}
        - UPDATE stock SET n = n - 1
  right:
    - transaction:
        - run: start
        - {sql: UPDATE stock SET n = n - 1 WHERE n > 0, if-none: sold_out}
