# Django's ORM on mysqlclient.
# expect: explore --strategy=broken -> violated
# expect: --strategy=fixed --users=20 --workers=4 -> ok
application:
  start: /usr/bin/python3 -B django_shop.py
  schema: [file: schema.sql]
strategies:
  broken: [{http: "POST /broken?user=:user", on-status: {409: sold_out}}]
  fixed: [{http: "POST /fixed?user=:user", on-status: {409: sold_out}}]
