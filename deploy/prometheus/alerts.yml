# Give each app a job of its own. The last rule is an example: put in your own watched pattern.
groups:
  - name: clickmine
    rules:
      - alert: ClickmineWorkerDown
        expr: >-
          up{job=~".*clickmine.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker does not answer.
          runbook: >-
            The others take over its partitions. Read its last log line: a worker that stops itself names the cause
            and the mend. If it was killed for memory, see the limits in docs/guarantees.md.

      - alert: ClickmineFallingBehind
        expr: >-
          sum by (job, stage) (clickmine_lag_records) > 1000 and sum by (job, stage)
          (deriv(clickmine_lag_records[15m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Lag keeps growing.
          runbook: >-
            For route, add workers, up to the number of input partitions. For mine, look at the mining time: one key
            is mined by one worker, so raise step or min_support, or split the key.

      - alert: ClickmineSessionsHeldOpen
        expr: >-
          max by (job) (clickmine_watermark_delay_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An input partition's clock is late, so no session closes.
          runbook: >-
            The labels of clickmine_watermark_delay_seconds name the partition. It is behind, has no leader or no
            owner, or a producer holds a transaction open on it. Nothing is lost until the limit of open sessions is
            reached.

      - alert: ClickmineDeadLetters
        expr: >-
          sum by (job) (rate(clickmine_dead_letters_total[10m])) / sum by (job)
          (rate(clickmine_records_total[10m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the input cannot be read.
          runbook: >-
            The log and the clickmine.error header in APP-dead-letters name the cause. Check the mapping with
            clickmine inspect. Once it is mended, copy the dead letters back to the input topic.

      - alert: ClickmineInputExpired
        expr: >-
          sum by (job) (increase(clickmine_missed_records_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Input was deleted before it was read.
          runbook: >-
            The log has the partition and the count. Those clicks are gone. Raise the input topic's retention above
            the longest downtime or backlog.

      - alert: ClickmineSessionsClosedEarly
        expr: >-
          sum by (job, limit) (increase(clickmine_sessions_closed_early_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A limit is cutting sessions.
          runbook: >-
            For open_sessions, see what holds the clock back, then raise max_open_sessions or max_open_clicks. For
            session_clicks, one id has over 100,000 clicks: a bot, or a wrong session field.

      - alert: ClickmineTransactionsAborting
        expr: >-
          sum by (job) (increase(clickmine_aborts_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Transactions keep aborting.
          runbook: >-
            Nothing is lost, but each abort costs a restore. The log has Kafka's reason. Look for restarting workers,
            starved CPU or brokers without leaders, and raise transaction.timeout.ms if commits are slow.

      - alert: ClickmineCartsAbandoned
        expr: >-
          sum by (job, key) (increase(clickmine_watched_sessions_total{pattern="cart !checkout"}[10m])) / (sum by
          (job, key) (increase(clickmine_watched_base_sessions_total{pattern="cart !checkout"}[10m])) >= 50) > 0.8
        labels: {severity: critical}
        annotations:
          summary: Over 80% of carts were abandoned in the last ten minutes.
          runbook: >-
            Try the checkout yourself. clickmine show KEY says what else changed, and clickmine query KEY --pattern
            'cart !checkout' shows sessions. Sessions count when they close, so the fault began at least session_gap
            ago.
