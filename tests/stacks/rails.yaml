# ActiveRecord on mysql2, from DATABASE_URL.
# expect: explore --strategy=broken -> violated
# expect: --strategy=fixed --users=20 --workers=4 -> ok
application:
  start: ruby rails_shop.rb
  env: {DATABASE_URL: "mysql2://:db_user::db_password@:db_host::db_port/:db_name"}
  schema: [file: schema.sql]
strategies:
  broken: [{http: "POST /broken?user=:user", on-status: {409: sold_out}}]
  fixed: [{http: "POST /fixed?user=:user", on-status: {409: sold_out}}]
