# The built-in configuration. It works from the environment alone; docs/configuration.md has every key.
listeners:
  - listen: tcp://${SPILLWAY_BIND:-127.0.0.1}:8094
  - listen: udp://${SPILLWAY_BIND:-127.0.0.1}:8094
  - listen: http://${SPILLWAY_BIND:-127.0.0.1}:8186

connections:
  main:
    url: ${INFLUX_URL:-http://127.0.0.1:8086}
    api: ${INFLUX_API:-v1}
    org: ${INFLUX_ORG:-}
    token: ${INFLUX_TOKEN:-}
    token_file: ${INFLUX_TOKEN_FILE:-}

databases:
  metrics:
    connection: main
    database: ${INFLUX_DATABASE:-metrics}
    # Keeps a fleet that started together from flushing together.
    jitter_ms: 100

admin:
  listen: ${SPILLWAY_ADMIN_BIND:-127.0.0.1}:8095
