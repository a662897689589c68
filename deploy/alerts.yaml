# Prometheus alert rules for mcpd. Scrape /metrics as the job "mcpd", with MCPD_METRICS_TOKEN as its bearer token.
groups:
  - name: mcpd
    rules:
      - alert: McpdDown
        expr: up{job="mcpd"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
      - alert: DecisionPingDatabaseDown
        expr: mcpd_decisionping_database_up == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} cannot read or write its database. /readyz and the log say why."
      - alert: DecisionPingWritesFail
        expr: increase(mcpd_decisionping_failed_commits[10m]) > 5
        annotations:
          summary: "Writes fail on {{ $labels.instance }}. The disk may be full."
      - alert: DecisionPingLoopStuck
        expr: mcpd_decisionping_loop_up == 0
        for: 1m
        annotations:
          summary: "The loop {{ $labels.loop }} is stuck on {{ $labels.instance }}."
      - alert: DecisionPingChannelDown
        expr: max by (channel) (mcpd_decisionping_bot_up) == 0
        for: 5m
        annotations:
          summary: "{{ $labels.channel }} cannot send, or cannot hear answers. Run mcpd doctor."
      - alert: DecisionPingOutboxBacklog
        expr: max(mcpd_decisionping_outbox_queued) > 500
        for: 15m
        annotations:
          summary: "Messages or webhooks are piling up."
      - alert: DecisionPingQuestionWaits
        expr: max(mcpd_decisionping_oldest_pending_seconds) > 4 * 3600
        annotations:
          summary: "A question has waited for over four hours."
      - alert: DecisionPingQuestionsExpire
        expr: sum(increase(mcpd_decisionping_outcomes_total{outcome="expired"}[1h])) > 10
        annotations:
          summary: "Questions expire unanswered."
      - alert: McpdRunsDatabaseDown
        expr: mcpd_runs_database_up == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} cannot write its spending. Any call under a daily budget is refused."
      - alert: McpdApiErrors
        expr: sum by (domain) (rate(mcpd_api_calls_total{status=~"5.."}[5m])) > 0.1
        for: 10m
        annotations:
          summary: "Calls of {{ $labels.domain }} fail."
