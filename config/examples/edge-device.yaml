# A device with little flash and a link that comes and goes: few, large requests, and new data wins over old.
listeners:
  - listen: udp://127.0.0.1:8094
    precision: s

connections:
  main:
    url: ${INFLUX_URL:-https://influx.example.com:8181}
    api: ${INFLUX_API:-v3}
    token_file: ${INFLUX_TOKEN_FILE:-}

databases:
  sensors:
    connection: main
    flush_interval_ms: 60000
    jitter_ms: 15000
    max_retry_delay_ms: 300000
    write_opts: {gzip: best}  # the fewest bytes on a metered link
    spool:
      max_bytes: 64MiB
      when_full: drop_oldest
      max_age_ms: 604800000  # a week
      fsync_interval_ms: 30000  # spares the flash; a power cut can cost the lines of this long
    dead_letter_bytes: 1MiB
