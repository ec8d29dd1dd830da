# Sequelize on mysql2, whose modules are on NODE_PATH.
# expect: explore --strategy=broken -> violated
# expect: --strategy=fixed --users=20 --workers=4 -> ok
application:
  start: node node_shop.js
  schema: [file: schema.sql]
strategies:
  broken: [{http: "POST /broken?user=:user", on-status: {409: sold_out}}]
  fixed: [{http: "POST /fixed?user=:user", on-status: {409: sold_out}}]
