# A sidecar that forwards to the tier of central-tier.yaml over mutual TLS. It keeps each line until that
# tier has it on disk.
listeners:
  - listen: http://127.0.0.1:8186

connections:
  central:
    url: ${CENTRAL_URL:-https://spillway.example.com:8187}
    tls:
      ca_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/ca.crt
      cert_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/tls.crt
      key_file: ${TLS_DIRECTORY:-/etc/spillway/tls}/tls.key

databases:
  "*":
    connection: central
