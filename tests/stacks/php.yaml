# PDO, which connects for each request.
# expect: explore --strategy=broken -> violated
# expect: --strategy=fixed --users=20 --workers=4 -> ok
# expect: explore --strategy=broken --set prepare=server -> violated
parameters: {prepare: client}
application:
  start: PHP_CLI_SERVER_WORKERS=4 php -S 127.0.0.1:$PORT php_shop.php
  schema: [file: schema.sql]
  env: {PREPARE: ":prepare"}
strategies:
  broken: [{http: "POST /broken?user=:user", on-status: {409: sold_out}}]
  fixed: [{http: "POST /fixed?user=:user", on-status: {409: sold_out}}]
