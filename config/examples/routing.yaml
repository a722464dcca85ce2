# Drops debug lines, and copies production lines to an archive that can never hold senders up.
listeners:
  - listen: udp://127.0.0.1:8094
    database: metrics  # for lines that no route matches

tags:
  region: ${REGION:-eu-west}

routes:
  - {measurement: "debug_*", to: []}
  - {tag: {env: prod}, to: [metrics, archive]}

connections:
  influxdb: {url: "http://influx.example.com:8086"}
  victoriametrics: {url: "http://archive.example.com:8428", api: victoriametrics}

databases:
  metrics:
    connection: influxdb
  archive:
    connection: victoriametrics
    flush_interval_ms: 10000
    spool: {when_full: drop_oldest}
