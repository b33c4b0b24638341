# For promtool. Each rule fires for the job "bad", and not for the job "good".
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="clickmine-bad"}', values: 0x40}
      - {series: 'up{job="clickmine-good"}', values: 1x40}
      - {series: 'clickmine_lag_records{job="bad", stage="route"}', values: 2000+600x40}
      - {series: 'clickmine_lag_records{job="good", stage="route"}', values: 900000-600x40}
      - {series: 'clickmine_mining_lag_clicks{job="bad"}', values: 20000+600x40}
      - {series: 'clickmine_mining_lag_clicks{job="good"}', values: 900000-600x40}
      - {series: 'clickmine_misconfigured{job="bad", cause="settings_differ"}', values: 1x40}
      - {series: 'clickmine_misconfigured{job="good", cause="settings_differ"}', values: 0x30 1x10}
      - {series: 'clickmine_watermark_delay_seconds{job="bad"}', values: 900+60x40}
      - {series: 'clickmine_watermark_delay_seconds{job="good"}', values: 35x40}
      - {series: 'clickmine_records_total{job="bad"}', values: 0+1000x40}
      - {series: 'clickmine_records_total{job="good"}', values: 0+1000x40}
      - {series: 'clickmine_dead_letters_total{job="bad"}', values: 0+20x40}
      - {series: 'clickmine_dead_letters_total{job="good"}', values: 0+2x40}
      - {series: 'clickmine_missed_records_total{job="bad"}', values: 0x20 7x20}
      - {series: 'clickmine_missed_records_total{job="good"}', values: 0x40}
      - {series: 'clickmine_sessions_closed_early_total{job="bad", limit="open_sessions"}', values: 0+5x40}
      - {series: 'clickmine_sessions_closed_early_total{job="good", limit="open_sessions"}', values: 3x40}
      - {series: 'clickmine_aborts_total{job="bad"}', values: 0+2x40}
      - {series: 'clickmine_aborts_total{job="good"}', values: 0x30 2x10}
      - {series: 'clickmine_ongoing_episodes{job="bad", key="*", effect="losing"}', values: 0x30 1x10}
      - {series: 'clickmine_ongoing_episodes{job="good", key="*", effect="losing"}', values: 1x10 0x30}
      - {series: 'clickmine_ongoing_episodes{job="good", key="*", effect="winning"}', values: 1x40}
      # Nobody checks out at all; two in three abandon; and too few carts to tell.
      - {series: 'clickmine_watched_sessions_total{job="bad", key="*", pattern="cart !checkout"}', values: 0+30x40}
      - {series: 'clickmine_watched_base_sessions_total{job="bad", key="*", pattern="cart !checkout"}', values: 0+30x40}
      - {series: 'clickmine_watched_sessions_total{job="good", key="eu", pattern="cart !checkout"}', values: 0+20x40}
      - {series: 'clickmine_watched_base_sessions_total{job="good", key="eu", pattern="cart !checkout"}', values: 0+30x40}
      - {series: 'clickmine_watched_sessions_total{job="good", key="us", pattern="cart !checkout"}', values: 0+1x40}
      - {series: 'clickmine_watched_base_sessions_total{job="good", key="us", pattern="cart !checkout"}', values: 0+1x40}
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 39m
        exp_samples:
          - {labels: '{alertname="ClickmineWorkerDown", job="clickmine-bad"}', value: 1}
          - {labels: '{alertname="ClickmineFallingBehind", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineMiningFallingBehind", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineMisconfigured", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineSessionsHeldOpen", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineDeadLetters", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineInputExpired", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineSessionsClosedEarly", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineTransactionsAborting", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineLosingGoals", job="bad"}', value: 1}
          - {labels: '{alertname="ClickmineCartsAbandoned", job="bad"}', value: 1}
  # Purchases stop at 30m in every namespace but "well". In "shut" all clicks do, and "tiny" has too few to tell.
  - interval: 15s
    input_series:
      - {series: 'clickmine_clicks_total{namespace="busy", job="j", stage="route"}', values: 0+500x180}
      - {series: 'clickmine_item_clicks_total{namespace="busy", job="j", item="pay"}', values: 0+10x120 1200x60}
      - {series: 'clickmine_clicks_total{namespace="small", job="j", stage="route"}', values: 0+50x180}
      - {series: 'clickmine_item_clicks_total{namespace="small", job="j", item="pay"}', values: 0+1x120 120x60}
      - {series: 'clickmine_clicks_total{namespace="tiny", job="j", stage="route"}', values: 0+5x180}
      - {series: 'clickmine_item_clicks_total{namespace="tiny", job="j", item="pay"}', values: 0+0.1x120 12x60}
      - {series: 'clickmine_clicks_total{namespace="shut", job="j", stage="route"}', values: 0+500x120 60000x60}
      - {series: 'clickmine_item_clicks_total{namespace="shut", job="j", item="pay"}', values: 0+10x120 1200x60}
      - {series: 'clickmine_clicks_total{namespace="well", job="j", stage="route"}', values: 0+500x180}
      - {series: 'clickmine_item_clicks_total{namespace="well", job="j", item="pay"}', values: 0+10x180}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="ClickmineItemStopped"})
        eval_time: 30m
        exp_samples: []
      - expr: count by (namespace) (ALERTS{alertname="ClickmineItemStopped"})
        eval_time: 31m
        exp_samples: [{labels: '{namespace="busy"}', value: 1}]
      - expr: count by (namespace) (ALERTS{alertname="ClickmineItemStopped"})
        eval_time: 40m
        exp_samples: [{labels: '{namespace="busy"}', value: 1}, {labels: '{namespace="small"}', value: 1}]
