# The service's configuration. After a change: sudo spillway check && sudo systemctl reload spillway
# Every key is described in share/doc/spillway/docs/configuration.md, under /usr for the package.

# spillway.socket holds the same addresses, so change both together.
listeners:
  - listen: tcp://127.0.0.1:8094
  - listen: udp://127.0.0.1:8094
  - listen: http://127.0.0.1:8186
  - listen: unix:///run/spillway/lines.sock
  - listen: unixgram:///run/spillway/lines.dgram

connections:
  main:
    url: http://127.0.0.1:8086
    api: v1  # or v2, v3, victoriametrics
    # org: my-org
    # To use a token, put it in /etc/credstore/spillway.token, enable this line and restart.
    # token_file: ${CREDENTIALS_DIRECTORY:-/etc/credstore}/spillway.token

databases:
  metrics:
    connection: main
    database: metrics  # the database or bucket on the server
    jitter_ms: 100

# Named here so that `sudo spillway spool` finds it.
state_directory: /var/lib/spillway
