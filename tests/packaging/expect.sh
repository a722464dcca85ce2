# shellcheck shell=bash
# Assertions and small clients, for the checks and for the scripts that they run inside a tree.
set -euo pipefail
shopt -s inherit_errexit

influxdb=127.0.0.1:8086

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT WANTED GOT
expect() {
  [[ $3 == "$2" ]] || fail "$1: wanted '$2', got '$3'"
  echo "ok: $1: $3"
}

# expect_true WHAT COMMAND...
expect_true() {
  "${@:2}" || fail "$1"
  echo "ok: $1"
}

fails() { ! "$@"; }

# wait_for COMMAND...: until it succeeds, for at most $patience seconds.
wait_for() {
  local deadline=$((SECONDS + ${patience:-120}))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "timed out waiting for: $*"
    sleep 0.2
  done
}

http() { curl --silent --show-error --fail --noproxy '*' --max-time 60 "$@"; }

# stats_show JQ_CONDITION
stats_show() { http 127.0.0.1:8095/stats | jq --exit-status "$1"; }

# send_numbered MEASUREMENT COUNT
send_numbered() { seq -f "$1 n=%.0fi" "$2" >/dev/tcp/127.0.0.1/8094; }

influxql() { http "$influxdb/query" --data db=metrics --data-urlencode "q=$1"; }

create_database() { wait_for influxql 'CREATE DATABASE metrics'; }

# expect_stored MEASUREMENT COUNT: InfluxDB holds the numbers 1 to COUNT, once each.
expect_stored() {
  local stored
  stored=$(influxql "SELECT n FROM $1" |
    jq --raw-output '[.results[0].series[0].values[]?[1]] | "\(length) points, \(unique | length) distinct"')
  expect "InfluxDB's $1" "$2 points, $2 distinct" "$stored"
}
