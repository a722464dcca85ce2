# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a rejected line fires until ten minutes have passed
    interval: 1m
    input_series:
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="metrics", reason="rejected"}', values: 0x4 1x20}
    alert_rule_test:
      - {alertname: SpillwayLosingLines, eval_time: 4m}
      - alertname: SpillwayLosingLines
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: metrics, reason: rejected}
            exp_annotations:
              summary: "a: lines for metrics were not delivered (rejected)"
              description: "`spillway status` shows samples. `spillway replay` sends dead letters again."
      - {alertname: SpillwayLosingLines, eval_time: 16m}

  - name: a restart, which resets the counters, is not a loss
    interval: 1m
    input_series:
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="metrics", reason="rejected"}', values: 7x14 0x4}
    alert_rule_test:
      - {alertname: SpillwayLosingLines, eval_time: 18m}

  - name: a loss before the first scrape fires, and ends
    interval: 1m
    input_series:
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="new", reason="corrupt"}', values: _x19 7x20}
    alert_rule_test:
      - alertname: SpillwayLosingLines
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: new, reason: corrupt}
            exp_annotations:
              summary: "a: lines for new were not delivered (corrupt)"
              description: "`spillway status` shows samples. `spillway replay` sends dead letters again."
      - {alertname: SpillwayLosingLines, eval_time: 31m}

  - name: lines over the series limit fire, and purged ones do not
    interval: 1m
    input_series:
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="metrics", reason="series_limit"}', values: 0x14 50}
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="metrics", reason="purged"}', values: 0x14 50}
      - {series: 'spillway_database_lines_skipped_total{instance="a", database="new", reason="purged"}', values: _x14 50x1}
    alert_rule_test:
      - alertname: SpillwayLosingLines
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: metrics, reason: series_limit}
            exp_annotations:
              summary: "a: lines for metrics were not delivered (series_limit)"
              description: "`spillway status` shows samples. `spillway replay` sends dead letters again."

  - name: a failed edit is a loss, and not the sender's fault
    interval: 1m
    input_series:
      - {series: 'spillway_listener_lines_skipped_total{instance="a", listener="udp", reason="edit_failed"}', values: 0+1x5}
    alert_rule_test:
      - {alertname: SpillwayReceivingBadLines, eval_time: 5m}
      - alertname: SpillwayEditsLosingLines
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, listener: udp, reason: edit_failed}
            exp_annotations:
              summary: "a: an edit failed on lines from udp"
              description: "`spillway status` shows samples and their causes. Mend the edit, then run `spillway reload`."

  - name: an eviction fires
    interval: 1m
    input_series:
      - {series: 'spillway_database_dead_letters_evicted_total{instance="a", database="metrics"}', values: 0x4 4000}
    alert_rule_test:
      - {alertname: SpillwayEvictingDeadLetters, eval_time: 4m}
      - alertname: SpillwayEvictingDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: metrics}
            exp_annotations:
              summary: "a: dead letters of metrics were deleted, and cannot be replayed"
              description: Mend the cause and run `spillway replay`, or raise dead_letter_bytes.

  - name: refused senders and an unclaimed spool warn
    interval: 1m
    input_series:
      - {series: 'spillway_listener_http_requests_refused_total{instance="a", listener="http"}', values: 0+1x5}
      - {series: 'spillway_listener_connections_refused_total{instance="a", listener="http"}', values: 0+1x5}
      - {series: 'spillway_unclaimed_spools{instance="a"}', values: 1x5}
    alert_rule_test:
      - alertname: SpillwayRefusingSenders
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, listener: http}
            exp_annotations:
              summary: "a: http turned requests or connections away"
              description: Their lines are lost unless the sender tries again.
      - alertname: SpillwayUnclaimedSpool
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "a: a spool holds lines that no database sends"
              description: "`spillway status` names it. Put its database back in the configuration."

  - name: datagrams that the kernel dropped fire
    interval: 1m
    input_series:
      - {series: 'spillway_listener_datagrams_dropped_by_kernel_total{instance="a", listener="udp"}', values: 0x4 9}
    alert_rule_test:
      - {alertname: SpillwayDroppingDatagrams, eval_time: 4m}
      - alertname: SpillwayDroppingDatagrams
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, listener: udp}
            exp_annotations:
              summary: "a: the kernel dropped datagrams for udp"
              description: Send more lines in each datagram, or use a stream socket.

  - name: invalid lines fire and filtered ones do not
    interval: 1m
    input_series:
      - {series: 'spillway_listener_lines_skipped_total{instance="a", listener="udp", reason="invalid"}', values: 0+1x5}
      - {series: 'spillway_listener_lines_skipped_total{instance="a", listener="udp", reason="filtered"}', values: 0+1x5}
    alert_rule_test:
      - alertname: SpillwayReceivingBadLines
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, listener: udp, reason: invalid}
            exp_annotations:
              summary: "a: udp skipped lines (invalid)"
              description: "`spillway status` shows samples and their causes."

  - name: an outage fires after ten minutes
    interval: 1m
    input_series:
      - {series: 'spillway_database_oldest_pending_seconds{instance="a", database="metrics"}', values: 0+60x11}
    alert_rule_test:
      - {alertname: SpillwayBacklogOld, eval_time: 10m}
      - alertname: SpillwayBacklogOld
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, database: metrics}
            exp_annotations:
              summary: "a: lines for metrics have waited 11m 0s"
              description: "They are kept and retried. `spillway status` shows the last error."

  - name: a filling spool warns, and a full one is critical
    interval: 1m
    input_series:
      - {series: 'spillway_database_spool_bytes{instance="a", database="metrics"}', values: 80x4 90x2 100x2}
      - {series: 'spillway_database_spool_max_bytes{instance="a", database="metrics"}', values: 100x10}
      - {series: 'spillway_database_spool_full{instance="a", database="metrics"}', values: 0x7 1x2}
    alert_rule_test:
      - {alertname: SpillwaySpoolNearlyFull, eval_time: 6m}
      - alertname: SpillwaySpoolNearlyFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, database: metrics}
            exp_annotations:
              summary: "a: the spool of metrics is 90% full"
              description: Restore delivery, or raise spool.max_bytes and reload.
      - {alertname: SpillwaySpoolFull, eval_time: 9m}
      - alertname: SpillwaySpoolFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: metrics}
            exp_annotations:
              summary: "a: the spool of metrics takes no more lines"
              description: Senders wait and UDP lines are lost. Check spool.max_bytes and the disk.

  - name: a lasting misconfiguration fires through its retries, and a brief one does not
    interval: 1m
    input_series:
      - {series: 'spillway_database_state{instance="a", database="lasting", state="misconfigured"}', values: 1 1 0 1}
      - {series: 'spillway_database_state{instance="a", database="brief", state="misconfigured"}', values: 1 0 0 0}
      - {series: 'spillway_database_state{instance="a", database="brief", state="idle"}', values: 1x3}
    alert_rule_test:
      - alertname: SpillwayMisconfigured
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, database: lasting, state: misconfigured}
            exp_annotations:
              summary: "a: the server refuses every write for lasting"
              description: "`spillway check --connect` says what to fix."

  - name: a refused reload fires until a good one follows
    interval: 1m
    input_series:
      - {series: 'spillway_config_reload_failed{instance="a"}', values: 1x5 0}
    alert_rule_test:
      - alertname: SpillwayReloadFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "a: the last reload was refused, and the old configuration is running"
              description: "`spillway check` shows the faults. They would stop the next start."
      - {alertname: SpillwayReloadFailed, eval_time: 6m}
