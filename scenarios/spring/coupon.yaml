# A real application: Spring transactions on HikariCP, served over HTTP by scripts/peers/CouponRace.java.
# It needs Debian's default-jdk-headless libspring-jdbc-java libspring-transaction-java libhikaricp-java libmariadb-java.
description: Users race for coupons on Spring and HikariCP
parameters: {stock: 1000, pool: 10, pool_timeout_ms: 30000, lock_timeout_s: 3}
explore: {stock: 1}

application:
  start: >-
    ../../scripts/peers/spring-race --serve=$PORT --port=$DB_PORT --database=$DB_NAME --user=$DB_USER
    --pool-size=$POOL --pool-timeout-ms=$POOL_TIMEOUT_MS --lock-timeout-s=$LOCK_TIMEOUT_S
  env: {POOL: ":pool", POOL_TIMEOUT_MS: ":pool_timeout_ms", LOCK_TIMEOUT_S: ":lock_timeout_s"}
  schema:
    - CREATE TABLE peer_coupon (id INT PRIMARY KEY, stock INT NOT NULL, version INT NOT NULL)
    - CREATE TABLE peer_user_coupon (id BIGINT AUTO_INCREMENT PRIMARY KEY, coupon_id INT NOT NULL, user_id INT NOT NULL)

setup:
  - INSERT INTO peer_coupon VALUES (1, :stock, 0)

strategies:
  named-split:
    - http: POST /named-split?user=:user
      on-status: &statuses {409: sold_out, 412: conflict, 423: lock_timeout, 503: pool_timeout}
  none: {flawed: true, steps: [{http: "POST /none?user=:user", on-status: *statuses}]}
  named-naive: {flawed: true, steps: [{http: "POST /named-naive?user=:user", on-status: *statuses}]}
  named-unpinned: {flawed: true, steps: [{http: "POST /named-unpinned?user=:user", on-status: *statuses}]}
  named-requires-new: [{http: "POST /named-requires-new?user=:user", on-status: *statuses}]
  named-single: [{http: "POST /named-single?user=:user", on-status: *statuses}]
  pessimistic: [{http: "POST /pessimistic?user=:user", on-status: *statuses}]
  optimistic: [retry: [{http: "POST /optimistic?user=:user", on-status: *statuses}]]
  atomic: [{http: "POST /atomic?user=:user", on-status: *statuses}]

observe: SELECT stock AS remaining, (SELECT COUNT(*) FROM peer_user_coupon) AS issued FROM peer_coupon

invariants:
  - name: stock taken equals rows issued
    holds: ":stock - :remaining = :issued"
  - name: never more issued than there was
    holds: ":issued <= :stock"
