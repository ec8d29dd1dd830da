# The race is between two endpoints, one of which takes one request in a hundred.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
successes: [shipped, cancelled]
setup:
  - CREATE TABLE `order` (id INT PRIMARY KEY, `status` VARCHAR(16) NOT NULL)
  - CREATE TABLE event (id INT AUTO_INCREMENT PRIMARY KEY, order_id INT NOT NULL, kind VARCHAR(16) NOT NULL)
  - INSERT INTO `order` VALUES (1, 'paid')
bodies:
  ship:
    - sql: UPDATE `order` SET `status` = 'shipped' WHERE id = 1 AND `status` = 'paid'
      if-none: too_late
    - INSERT INTO event (order_id, kind) VALUES (1, 'ship')
    - end: shipped
strategies:
  broken:
    - transaction:
        - one-of:
            - {name: ship, weight: 99, steps: [run: ship]}
            - name: cancel
              weight: 1
              steps:
                - sql: SELECT id FROM `order` WHERE id = 1 AND `status` = 'paid'
                  if-none: too_late
                - UPDATE `order` SET `status` = 'cancelled' WHERE id = 1
                - end: cancelled
  right:
    - transaction:
        - one-of:
            - {name: ship, weight: 99, steps: [run: ship]}
            - name: cancel
              weight: 1
              steps:
                - sql: UPDATE `order` SET `status` = 'cancelled' WHERE id = 1 AND `status` = 'paid'
                  if-none: too_late
                - end: cancelled
invariants:
  - name: a cancelled order is not shipped
    no-rows: SELECT o.id FROM `order` o JOIN event e ON e.order_id = o.id WHERE o.status = 'cancelled'
