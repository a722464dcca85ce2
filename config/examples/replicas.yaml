# Two servers that each get every line. One that is down never stops the other.
listeners:
  - listen: http://127.0.0.1:8186

connections:
  east:
    url: ${EAST_URL:-http://influx-east.example.com:8086}
  west:
    url: ${WEST_URL:-http://influx-west.example.com:8086}

databases:
  "*":
    connection: [east, west]  # /stats shows NAME@east and NAME@west
    spool:
      max_bytes: 4GiB  # for each replica; one that is down then drops its oldest lines that the other has stored
