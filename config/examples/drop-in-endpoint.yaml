# Applications that already use an InfluxDB client change only their URL, to http://127.0.0.1:8186.
listeners:
  - listen: http://127.0.0.1:8186

connections:
  main:
    url: ${INFLUX_URL:-https://influx.example.com}
    api: v2
    org: my-org
    token_file: ${INFLUX_TOKEN_FILE:-}  # read again when it changes

databases:
  # Each bucket that a request names gets its own spool and writer.
  "*":
    connection: main
    spool: {max_bytes: 256MiB}
max_databases: 16
