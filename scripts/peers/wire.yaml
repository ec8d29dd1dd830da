# The benchmark's work for locktest's HTTP client and for its proxy.
application:
  start: ./spring-race --serve=$PORT --port=$DB_PORT --database=$DB_NAME --user=$DB_USER
strategies:
  http: [http: "POST /idle?user=:user"]
  sql: [command: [./sql-load]]
