groups:
  - name: spillway
    rules:
      # increase() misses a loss before a series' first sample, as after a power cut or in a new template
      # database. The second half of each of these two rules catches that.
      # `purged` lines were dropped on purpose, by an operator.
      - alert: SpillwayLosingLines
        expr: >-
          increase(spillway_database_lines_skipped_total{reason!="purged"}[10m]) > 0
          or (spillway_database_lines_skipped_total{reason!="purged"} > 0
              unless spillway_database_lines_skipped_total offset 10m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: lines for {{ $labels.database }} were not delivered ({{ $labels.reason }})"
          description: "`spillway status` shows samples. `spillway replay` sends dead letters again."

      - alert: SpillwayEvictingDeadLetters
        expr: >-
          increase(spillway_database_dead_letters_evicted_total[10m]) > 0
          or (spillway_database_dead_letters_evicted_total > 0
              unless spillway_database_dead_letters_evicted_total offset 10m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: dead letters of {{ $labels.database }} were deleted, and cannot be replayed"
          description: Mend the cause and run `spillway replay`, or raise dead_letter_bytes.

      - alert: SpillwayDroppingDatagrams
        expr: increase(spillway_listener_datagrams_dropped_by_kernel_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the kernel dropped datagrams for {{ $labels.listener }}"
          description: Send more lines in each datagram, or use a stream socket.

      - alert: SpillwayEditsLosingLines
        expr: increase(spillway_listener_lines_skipped_total{reason="edit_failed"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: an edit failed on lines from {{ $labels.listener }}"
          description: "`spillway status` shows samples and their causes. Mend the edit, then run `spillway reload`."

      # `filtered` lines were dropped on purpose, by a route.
      - alert: SpillwayReceivingBadLines
        expr: increase(spillway_listener_lines_skipped_total{reason!="filtered", reason!="edit_failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.listener }} skipped lines ({{ $labels.reason }})"
          description: "`spillway status` shows samples and their causes."

      - alert: SpillwayRefusingSenders
        expr: >-
          increase(spillway_listener_http_requests_refused_total[10m]) > 0
          or increase(spillway_listener_connections_refused_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.listener }} turned requests or connections away"
          description: Their lines are lost unless the sender tries again.

      - alert: SpillwayUnclaimedSpool
        expr: spillway_unclaimed_spools > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: a spool holds lines that no database sends"
          description: "`spillway status` names it. Put its database back in the configuration."

      - alert: SpillwayBacklogOld
        expr: spillway_database_oldest_pending_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: lines for {{ $labels.database }} have waited {{ $value | humanizeDuration }}"
          description: "They are kept and retried. `spillway status` shows the last error."

      - alert: SpillwaySpoolNearlyFull
        expr: spillway_database_spool_bytes / spillway_database_spool_max_bytes > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the spool of {{ $labels.database }} is {{ $value | humanizePercentage }} full"
          description: Restore delivery, or raise spool.max_bytes and reload.

      # A full disk raises this one with no warning from the one above.
      - alert: SpillwaySpoolFull
        expr: spillway_database_spool_full == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the spool of {{ $labels.database }} takes no more lines"
          description: Senders wait and UDP lines are lost. Check spool.max_bytes and the disk.

      # The window bridges the moments in which a retry is being sent.
      - alert: SpillwayMisconfigured
        expr: max_over_time(spillway_database_state{state="misconfigured"}[2m]) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the server refuses every write for {{ $labels.database }}"
          description: "`spillway check --connect` says what to fix."

      - alert: SpillwayReloadFailed
        expr: spillway_config_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the last reload was refused, and the old configuration is running"
          description: "`spillway check` shows the faults. They would stop the next start."
