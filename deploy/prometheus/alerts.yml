# Give each app a job or a namespace of its own. The last rule is an example: put in your own watched pattern.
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
          sum by (namespace, job) (clickmine_lag_records{stage="route"}) > 1000 and
          sum by (namespace, job) (deriv(clickmine_lag_records{stage="route"}[15m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Lag keeps growing.
          runbook: >-
            The input comes faster than it is read. Add workers, up to the number of input partitions. If that many run
            already, give the input topic more partitions.

      - alert: ClickmineMiningFallingBehind
        expr: >-
          sum by (namespace, job) (clickmine_mining_lag_clicks) > 10000 and
          sum by (namespace, job) (deriv(clickmine_mining_lag_clicks[15m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Ever more clicks wait to be mined.
          runbook: >-
            Look at the mining time. With many keys, add workers. One key is mined by one worker, so for a hot key
            raise step or min_support, or split the key.

      - alert: ClickmineMisconfigured
        expr: >-
          max by (namespace, job, cause) (clickmine_misconfigured) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A setting is spoiling results.
          runbook: >-
            For settings_differ, the log names the settings: finish the rolling restart, or find the stray worker. For
            compacted_input, set cleanup.policy=delete on the input topic, and restart the workers.

      - alert: ClickmineSessionsHeldOpen
        expr: >-
          max by (namespace, job) (clickmine_watermark_delay_seconds) > 900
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
          sum by (namespace, job) (rate(clickmine_dead_letters_total[10m])) / sum by (namespace, job)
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
          sum by (namespace, job) (increase(clickmine_missed_records_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Input was deleted before it was read.
          runbook: >-
            The log has the partition and the count. Those clicks are gone. Raise the input topic's retention above
            the longest downtime or backlog.

      - alert: ClickmineSessionsClosedEarly
        expr: >-
          sum by (namespace, job, limit) (increase(clickmine_sessions_closed_early_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A limit is cutting sessions.
          runbook: >-
            For open_sessions, see what holds the clock back, then raise max_open_sessions or max_open_clicks. For
            session_clicks, one id has over 100,000 clicks: a bot, or a wrong session field.

      - alert: ClickmineTransactionsAborting
        expr: >-
          sum by (namespace, job) (increase(clickmine_aborts_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Transactions keep aborting.
          runbook: >-
            Nothing is lost, but each abort costs a restore. The log has Kafka's reason. Look for restarting workers,
            starved CPU or brokers without leaders, and raise transaction.timeout.ms if commits are slow.

      - record: clickmine:item_share
        expr: >-
          sum by (namespace, job, key, item) (increase(clickmine_item_clicks_total[3h] offset 1m))
          / on (namespace, job) group_left ()
          sum by (namespace, job) (increase(clickmine_clicks_total{stage="route"}[3h] offset 1m))

      # Under a tenth of what the other clicks lead one to expect, if that is 15 or more: in a minute, or in ten.
      - alert: ClickmineItemStopped
        expr: >-
          sum by (namespace, job, key, item) (increase(clickmine_item_clicks_total[1m])) < 0.1 * (
            clickmine:item_share * on (namespace, job) group_left ()
            sum by (namespace, job) (increase(clickmine_clicks_total{stage="route"}[1m])) >= 15)
          or
          sum by (namespace, job, key, item) (increase(clickmine_item_clicks_total[10m])) < 0.1 * (
            clickmine:item_share * on (namespace, job) group_left ()
            sum by (namespace, job) (increase(clickmine_clicks_total{stage="route"}[10m])) >= 15)
        labels: {severity: critical}
        annotations:
          summary: Clicks on a goal or a watched item have stopped, while other clicks go on.
          runbook: >-
            The label item names it. Try that step yourself. If it works, a release may have renamed or lost its
            event, or its producer is down: look with clickmine inspect, and at the dead letters.

      - alert: ClickmineLosingGoals
        expr: >-
          max by (namespace, job, key) (max_over_time(clickmine_ongoing_episodes{effect="losing"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A step of the funnel converts less often than it usually does.
          runbook: >-
            clickmine show says which key and step, since when, for whom, and how many goals it has cost. Try that step
            as those visitors would.

      - alert: ClickmineCartsAbandoned
        expr: >-
          sum by (namespace, job, key) (increase(clickmine_watched_sessions_total{pattern="cart !checkout"}[10m])) /
          (sum by (namespace, job, key) (increase(clickmine_watched_base_sessions_total{pattern="cart !checkout"}[10m]))
          >= 50) > 0.8
        labels: {severity: critical}
        annotations:
          summary: Over 80% of carts were abandoned in the last ten minutes.
          runbook: >-
            Try the checkout yourself. clickmine show KEY says what else changed, and clickmine query KEY --pattern
            'cart !checkout' shows sessions. Sessions count when they close, so the fault began at least session_gap
            ago.
