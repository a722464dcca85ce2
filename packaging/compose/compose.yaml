# INFLUX_URL=http://influx.example.com:8086 docker compose up
# Other services in this file write to spillway:8094 (TCP or UDP) or http://spillway:8186.
services:
  spillway:
    build: ../..
    image: spillway
    environment:
      INFLUX_URL: ${INFLUX_URL:?set it to the address of the server}
      INFLUX_API:
      INFLUX_ORG:
      INFLUX_TOKEN:
      INFLUX_DATABASE:
    ports:
      - 127.0.0.1:8094:8094/tcp
      - 127.0.0.1:8094:8094/udp
      - 127.0.0.1:8186:8186
      - 127.0.0.1:8095:8095
    volumes:
      # Waiting lines outlive the container here.
      - spool:/var/lib/spillway
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    mem_limit: 128m

volumes:
  spool:
