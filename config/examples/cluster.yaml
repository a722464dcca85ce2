# An InfluxDB 1 cluster. Writes go to the first node that answers, and return to the first when it is back.
listeners:
  - listen: tcp://127.0.0.1:8094

connections:
  cluster:
    url:
      - https://data-1.example.com:8086
      - https://data-2.example.com:8086
    username: ${INFLUX_USERNAME:-}
    password_file: ${INFLUX_PASSWORD_FILE:-}

databases:
  metrics:
    connection: cluster
    write_opts:
      retention_policy: one_year
      consistency: quorum
      unsigned: signed  # InfluxDB 1 refuses 1u
