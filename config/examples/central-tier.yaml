# A central tier that takes writes from the sidecars of forwarding-sidecar.yaml. Only it holds the database's
# token. Senders need a certificate from the authority in ca.crt.
listeners:
  - listen: https://0.0.0.0:8187
    tls:  # Renewed files are used within a second or two.
      cert_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/tls.crt
      key_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/tls.key
      client_ca_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/ca.crt

connections:
  influx:
    url: ${INFLUX_URL:-http://127.0.0.1:8086}
    token_file: ${INFLUX_TOKEN_FILE:-}

databases:
  "*":  # Each request keeps the database that it names.
    connection: influx
    spool: {max_bytes: 10GiB}
