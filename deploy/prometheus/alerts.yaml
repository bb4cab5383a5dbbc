# Each `runbook` is a section of the runbook in fieldwarden's repository. Each `page_url` is a view of the broker's web
# page; change its start to where people open that. The chart replaces the number that ends an expression.
#
# The gauges of the whole database lapse for up to 20 seconds when the replica that reports them dies.
# max_over_time bridges that, as it would otherwise resolve an alert and restart its wait.
groups:
  - name: fieldwarden-service
    rules:
      - alert: FieldwardenAbsent
        expr: absent(fieldwarden_database_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No fieldwarden broker reports metrics.
          runbook: docs/runbook.md#no-broker-reports
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#no-broker-reports

      - alert: FieldwardenDatabaseDown
        expr: fieldwarden_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database."
          runbook: docs/runbook.md#the-database-is-away
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-database-is-away

      - alert: FieldwardenReloadFailed
        expr: fieldwarden_stale_files > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load its new access file or certificate, and goes on with the old one."
          runbook: docs/runbook.md#a-reload-fails
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-reload-fails

      # Other services have RPC metrics of the same name, so these two rules go by the method.
      - alert: FieldwardenCallsFailing
        expr: |
          sum by (job) (rate(rpc_server_call_duration_seconds_count{rpc_method=~"fieldwarden\\..+", error_type!=""}[5m]))
            / sum by (job) (rate(rpc_server_call_duration_seconds_count{rpc_method=~"fieldwarden\\..+"}[5m]))
            > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail through the broker's fault."
          runbook: docs/runbook.md#calls-fail
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#calls-fail

      - alert: FieldwardenDecisionsSlow
        expr: |
          histogram_quantile(0.99, sum by (job, le) (
            rate(rpc_server_call_duration_seconds_bucket{rpc_method="fieldwarden.v1.BrokerService/Propose"}[5m])
          )) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One proposal in a hundred is too slow.
          runbook: docs/runbook.md#decisions-are-slow
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#decisions-are-slow

      - alert: FieldwardenShedding
        expr: sum by (job, limit) (rate(fieldwarden_shed_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The limit on {{ $labels.limit }} keeps turning callers away."
          runbook: docs/runbook.md#calls-are-refused
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#calls-are-refused

  - name: fieldwarden-ownership
    rules:
      - alert: FieldwardenFight
        expr: |
          max by (job, scope, kind, resource, field, writers) (max_over_time(fieldwarden_fight_active[2m]))
          and on (job, kind) count by (job, kind) (max_over_time(fieldwarden_fight_active[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.writers }} fight over {{ $labels.field }} of {{ $labels.kind }} {{ $labels.resource }}{{ with $labels.scope }} in {{ . }}{{ end }}.
          runbook: docs/runbook.md#a-field-keeps-changing
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-field-keeps-changing
          page_url: "http://127.0.0.1:7410/resource?kind={{ $labels.kind | urlquery }}&name={{ $labels.resource | urlquery }}&scope={{ $labels.scope | urlquery }}"

      # The broker reports this, so it fires although the agent's own metrics are gone.
      - alert: FieldwardenAgentQuiet
        expr: max by (job, scope) (max_over_time(fieldwarden_agents[2m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'No agent reports from the scope {{ or $labels.scope "(default)" }}, so its writes are not recorded or gated.'
          runbook: docs/runbook.md#an-agent-has-gone-quiet
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#an-agent-has-gone-quiet

      - alert: FieldwardenBlocked
        expr: max by (job, kind) (max_over_time(fieldwarden_resources{condition="blocked"}[2m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A manager cannot have what it wants in {{ $value }} of the {{ $labels.kind }} resources."
          runbook: docs/runbook.md#a-manager-stays-blocked
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-manager-stays-blocked
          page_url: "http://127.0.0.1:7410/?kind={{ $labels.kind | urlquery }}"

      # Below the default `inFlightFor` of 15 minutes, after which the write is sent again.
      - alert: FieldwardenWriteStuck
        expr: max by (job, kind) (max_over_time(fieldwarden_in_flight_age_seconds[2m])) > 600
        labels: {severity: warning}
        annotations:
          summary: "A write of kind {{ $labels.kind }} was accepted long ago and has not landed."
          runbook: docs/runbook.md#a-write-does-not-land
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-write-does-not-land
          page_url: "http://127.0.0.1:7410/?kind={{ $labels.kind | urlquery }}"

      - alert: FieldwardenOverrideIgnored
        expr: sum by (job, kind, result) (rate(fieldwarden_overrides_total{result!="applied"}[30m])) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "An annotation on a resource of kind {{ $labels.kind }} is ignored as {{ $labels.result }}."
          runbook: docs/runbook.md#an-annotation-is-ignored
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#an-annotation-is-ignored
          page_url: "http://127.0.0.1:7410/?kind={{ $labels.kind | urlquery }}"

      - alert: FieldwardenLongPause
        expr: max by (job) (max_over_time(fieldwarden_pauses[2m])) > 0
        for: 24h
        labels: {severity: info}
        annotations:
          summary: Managers have been paused for a day.
          runbook: docs/runbook.md#a-pause-was-left-on
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-pause-was-left-on
          page_url: http://127.0.0.1:7410/

  # The chart finds this group by its name.
  - name: fieldwarden-agent
    rules:
      - alert: FieldwardenAgentBehind
        expr: fieldwarden_agent_lag_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent {{ $labels.instance }} is {{ $value | humanizeDuration }} behind in telling the broker of writes."
          runbook: docs/runbook.md#the-agent-falls-behind
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-agent-falls-behind

      # An agent that sees no writes has no lag.
      - alert: FieldwardenAgentNotWatching
        expr: |
          max without (state) (fieldwarden_agent_kinds{state="failing"} > 0 or fieldwarden_agent_kinds{state="watched"} == 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The agent {{ $labels.instance }} cannot follow some kinds, or follows none."
          runbook: docs/runbook.md#the-agent-falls-behind
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-agent-falls-behind

      # The wait is longer than the range, so that one short outage does not fire it.
      - alert: FieldwardenGateUnchecked
        expr: sum by (job) (rate(fieldwarden_gate_reviews_total{result="unchecked"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The gate {{ $labels.job }} keeps passing writes unchecked, so holds and pauses do not bind them."
          runbook: docs/runbook.md#writes-pass-unchecked
          runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#writes-pass-unchecked
