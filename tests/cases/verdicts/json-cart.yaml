# A lost update of a JSON column under a binary key, judged by the serial orders alone.
# expect: explore --strategy=broken -> violated
# expect: explore --strategy=right -> ok
setup:
  - CREATE TABLE cart (id BINARY(16) PRIMARY KEY, items JSON NOT NULL, updated_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6))
  - INSERT INTO cart (id, items) VALUES (UNHEX('00FF275C00000000000000000000A0FE'), '[]')
strategies:
  broken:
    - transaction:
        - SELECT id AS cart_id, items AS old_items FROM cart
        - UPDATE cart SET items = JSON_ARRAY_APPEND(:old_items, '$', :user) WHERE id = :cart_id
  right:
    - transaction:
        - SELECT id AS cart_id, items AS old_items FROM cart FOR UPDATE
        - UPDATE cart SET items = JSON_ARRAY_APPEND(:old_items, '$', :user) WHERE id = :cart_id
