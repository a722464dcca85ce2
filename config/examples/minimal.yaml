# One socket into one database of a local InfluxDB 1.
listeners:
  - listen: tcp://127.0.0.1:8094
connections:
  main: {url: "http://127.0.0.1:8086"}
databases:
  metrics: {connection: main}
