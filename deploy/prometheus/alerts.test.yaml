# Run with `promtool test rules`. Samples are a minute apart.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: brokers are absent only once the last has been gone for five minutes
    interval: 1m
    input_series:
      - {series: 'fieldwarden_database_up{job="fw", instance="a"}', values: 1 stale}
      - {series: 'fieldwarden_database_up{job="fw", instance="b"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: FieldwardenAbsent, eval_time: 14m, exp_alerts: []}
      - alertname: FieldwardenAbsent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No fieldwarden broker reports metrics.
              runbook: docs/runbook.md#no-broker-reports
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#no-broker-reports

  - name: a replica without its database fires, and a short outage does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_database_up{job="fw", instance="lasting"}', values: 1 0 0 0}
      - {series: 'fieldwarden_database_up{job="fw", instance="short"}', values: 1 1 0 0}
      - {series: 'fieldwarden_database_up{job="fw", instance="healthy"}', values: 1 1 1 1}
    alert_rule_test:
      - alertname: FieldwardenDatabaseDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: fw, instance: lasting}
            exp_annotations:
              summary: lasting cannot reach its database.
              runbook: docs/runbook.md#the-database-is-away
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-database-is-away

  - name: a file that stays unloadable fires until it loads, and one that is soon corrected does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_stale_files{job="fw", instance="lasting"}', values: 0 1x6 0}
      - {series: 'fieldwarden_stale_files{job="fw", instance="corrected"}', values: 0 1 1 0x5}
    alert_rule_test:
      - {alertname: FieldwardenReloadFailed, eval_time: 5m, exp_alerts: []}
      - alertname: FieldwardenReloadFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, instance: lasting}
            exp_annotations:
              summary: lasting cannot load its new access file or certificate, and goes on with the old one.
              runbook: docs/runbook.md#a-reload-fails
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-reload-fails
      - {alertname: FieldwardenReloadFailed, eval_time: 8m, exp_alerts: []}

  - name: faults fire, but not a few, nor the callers' mistakes, nor another service's
    interval: 1m
    input_series:
      - series: rpc_server_call_duration_seconds_count{job="fw", rpc_method="fieldwarden.v1.BrokerService/Propose", rpc_response_status_code="OK"}
        values: 0+60x20
      - series: rpc_server_call_duration_seconds_count{job="fw", rpc_method="fieldwarden.v1.BrokerService/Propose", rpc_response_status_code="INVALID_ARGUMENT"}
        values: 0+30x20
      - series: rpc_server_call_duration_seconds_count{job="fw", rpc_method="fieldwarden.v1.BrokerService/Confirm", error_type="INTERNAL"}
        values: 0+10x20
      - series: rpc_server_call_duration_seconds_count{job="few", rpc_method="fieldwarden.v1.BrokerService/Propose", rpc_response_status_code="OK"}
        values: 0+96x20
      - series: rpc_server_call_duration_seconds_count{job="few", rpc_method="fieldwarden.v1.BrokerService/Propose", error_type="INTERNAL"}
        values: 0+4x20
      - series: rpc_server_call_duration_seconds_count{job="shop", rpc_method="shop.Cart/Add", error_type="INTERNAL"}
        values: 0+100x20
    alert_rule_test:
      - {alertname: FieldwardenCallsFailing, eval_time: 9m, exp_alerts: []}
      - alertname: FieldwardenCallsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: fw}
            exp_annotations:
              summary: 10% of calls fail through the broker's fault.
              runbook: docs/runbook.md#calls-fail
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#calls-fail

  - name: two slow proposals in a hundred fire, but not one in a thousand, nor a slow import
    interval: 1m
    input_series:
      - series: rpc_server_call_duration_seconds_bucket{job="fw", rpc_method="fieldwarden.v1.BrokerService/Propose", le="0.25"}
        values: 0+98x20
      - series: rpc_server_call_duration_seconds_bucket{job="fw", rpc_method="fieldwarden.v1.BrokerService/Propose", le="0.5"}
        values: 0+100x20
      - series: rpc_server_call_duration_seconds_bucket{job="fw", rpc_method="fieldwarden.v1.BrokerService/Propose", le="+Inf"}
        values: 0+100x20
      - series: rpc_server_call_duration_seconds_bucket{job="fast", rpc_method="fieldwarden.v1.BrokerService/Propose", le="0.25"}
        values: 0+999x20
      - series: rpc_server_call_duration_seconds_bucket{job="fast", rpc_method="fieldwarden.v1.BrokerService/Propose", le="0.5"}
        values: 0+1000x20
      - series: rpc_server_call_duration_seconds_bucket{job="fast", rpc_method="fieldwarden.v1.BrokerService/Propose", le="+Inf"}
        values: 0+1000x20
      - series: rpc_server_call_duration_seconds_bucket{job="fast", rpc_method="fieldwarden.v1.AdminService/Import", le="0.5"}
        values: 0+100x20
      - series: rpc_server_call_duration_seconds_bucket{job="fast", rpc_method="fieldwarden.v1.AdminService/Import", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - {alertname: FieldwardenDecisionsSlow, eval_time: 14m, exp_alerts: []}
      - alertname: FieldwardenDecisionsSlow
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw}
            exp_annotations:
              summary: One proposal in a hundred is too slow.
              runbook: docs/runbook.md#decisions-are-slow
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#decisions-are-slow

  - name: steady refusals fire, and one burst does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_shed_total{job="fw", instance="a", limit="calls"}', values: 0+3x20}
      - {series: 'fieldwarden_shed_total{job="fw", instance="a", limit="rate"}', values: 0x9 500x10}
      - {series: 'fieldwarden_shed_total{job="fw", instance="a", limit="streams"}', values: 0x20}
    alert_rule_test:
      - alertname: FieldwardenShedding
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, limit: calls}
            exp_annotations:
              summary: The limit on calls keeps turning callers away.
              runbook: docs/runbook.md#calls-are-refused
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#calls-are-refused

  - name: a fight fires across a change of reporter, counts once, hides no later one, and resolves
    interval: 1m
    input_series:
      - series: fieldwarden_fight_active{job="fw", instance="a", scope="prod", kind="apps.Deployment", resource="shop/web", field="spec.replicas", writers="helm, keda"}
        values: 1x3 stale
      - series: fieldwarden_fight_active{job="fw", instance="b", scope="prod", kind="apps.Deployment", resource="shop/web", field="spec.replicas", writers="helm, keda"}
        values: _x5 1x4 stale
      - series: fieldwarden_fight_active{job="fw", instance="b", kind="apps.Deployment", resource="shop/api", field="spec.paused", writers="a, b"}
        values: _x7 1x6 stale
    alert_rule_test:
      - {alertname: FieldwardenFight, eval_time: 4m, exp_alerts: []}
      - alertname: FieldwardenFight
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, scope: prod, kind: apps.Deployment, resource: shop/web, field: spec.replicas, writers: "helm, keda"}
            exp_annotations:
              summary: helm, keda fight over spec.replicas of apps.Deployment shop/web in prod.
              runbook: docs/runbook.md#a-field-keeps-changing
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-field-keeps-changing
              page_url: http://127.0.0.1:7410/resource?kind=apps.Deployment&name=shop%2Fweb&scope=prod
      - alertname: FieldwardenFight
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, kind: apps.Deployment, resource: shop/api, field: spec.paused, writers: "a, b"}
            exp_annotations:
              summary: a, b fight over spec.paused of apps.Deployment shop/api.
              runbook: docs/runbook.md#a-field-keeps-changing
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-field-keeps-changing
              page_url: http://127.0.0.1:7410/resource?kind=apps.Deployment&name=shop%2Fapi&scope=
      - {alertname: FieldwardenFight, eval_time: 17m, exp_alerts: []}

  - name: a scope whose last agent has gone quiet fires, and one whose agent restarts does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_agents{job="fw", instance="a", scope="prod"}', values: 2x2 0x12}
      - {series: 'fieldwarden_agents{job="fw", instance="a", scope="staging"}', values: 1x5 0x2 1x7}
    alert_rule_test:
      - alertname: FieldwardenAgentQuiet
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, scope: prod}
            exp_annotations:
              summary: No agent reports from the scope prod, so its writes are not recorded or gated.
              runbook: docs/runbook.md#an-agent-has-gone-quiet
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#an-agent-has-gone-quiet

  - name: an hour of being blocked fires across a change of reporter, and half an hour does not
    interval: 1m
    input_series:
      - series: fieldwarden_resources{job="fw", instance="a", kind="gke.NodePool", condition="blocked"}
        values: 2x29 stale
      - series: fieldwarden_resources{job="fw", instance="b", kind="gke.NodePool", condition="blocked"}
        values: _x31 2x40
      - series: fieldwarden_resources{job="fw", instance="b", kind="eks.Nodegroup", condition="blocked"}
        values: _x31 1x40
      - series: fieldwarden_resources{job="fw", instance="b", kind="eks.Nodegroup", condition="overridden"}
        values: 1x70
    alert_rule_test:
      - alertname: FieldwardenBlocked
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, kind: gke.NodePool}
            exp_annotations:
              summary: A manager cannot have what it wants in 2 of the gke.NodePool resources.
              runbook: docs/runbook.md#a-manager-stays-blocked
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-manager-stays-blocked
              page_url: http://127.0.0.1:7410/?kind=gke.NodePool

  - name: an old write fires, and a succession of short ones does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_in_flight_age_seconds{job="fw", instance="a", kind="atlas.Cluster"}', values: 0+60x15}
      - {series: 'fieldwarden_in_flight_age_seconds{job="fw", instance="a", kind="gke.NodePool"}', values: 0+60x7 0+60x7}
    alert_rule_test:
      - {alertname: FieldwardenWriteStuck, eval_time: 10m, exp_alerts: []}
      - alertname: FieldwardenWriteStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: fw, kind: atlas.Cluster}
            exp_annotations:
              summary: A write of kind atlas.Cluster was accepted long ago and has not landed.
              runbook: docs/runbook.md#a-write-does-not-land
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-write-does-not-land
              page_url: http://127.0.0.1:7410/?kind=atlas.Cluster

  - name: a lasting bad annotation fires, but not a good or a corrected one
    interval: 1m
    input_series:
      - {series: 'fieldwarden_overrides_total{job="fw", kind="pod-reaper.Rules", result="invalid"}', values: 0+1x70}
      - {series: 'fieldwarden_overrides_total{job="fw", kind="pod-reaper.Rules", result="applied"}', values: 0+1x70}
      - {series: 'fieldwarden_overrides_total{job="fw", kind="pod-reaper.Rules", result="refused"}', values: 0x50 1x20}
    alert_rule_test:
      - alertname: FieldwardenOverrideIgnored
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: info, job: fw, kind: pod-reaper.Rules, result: invalid}
            exp_annotations:
              summary: An annotation on a resource of kind pod-reaper.Rules is ignored as invalid.
              runbook: docs/runbook.md#an-annotation-is-ignored
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#an-annotation-is-ignored
              page_url: http://127.0.0.1:7410/?kind=pod-reaper.Rules

  - name: a pause fires after a day, across a change of reporter
    interval: 1m
    input_series:
      - {series: 'fieldwarden_pauses{job="fw", instance="a"}', values: 1x599 stale}
      - {series: 'fieldwarden_pauses{job="fw", instance="b"}', values: _x601 1x900}
      - {series: 'fieldwarden_pauses{job="idle", instance="c"}', values: 0x1500}
    alert_rule_test:
      - {alertname: FieldwardenLongPause, eval_time: 23h, exp_alerts: []}
      - alertname: FieldwardenLongPause
        eval_time: 24h
        exp_alerts:
          - exp_labels: {severity: info, job: fw}
            exp_annotations:
              summary: Managers have been paused for a day.
              runbook: docs/runbook.md#a-pause-was-left-on
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#a-pause-was-left-on
              page_url: http://127.0.0.1:7410/

  - name: an agent that stays behind fires and resolves, and a short outage or a small lag does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_agent_lag_seconds{job="agent", instance="stuck"}', values: 0+60x8 0}
      - {series: 'fieldwarden_agent_lag_seconds{job="agent", instance="short"}', values: 0 0 0 0 60 120 180 240 0 0}
      - {series: 'fieldwarden_agent_lag_seconds{job="agent", instance="busy"}', values: 20x9}
    alert_rule_test:
      - {alertname: FieldwardenAgentBehind, eval_time: 6m, exp_alerts: []}
      - alertname: FieldwardenAgentBehind
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: agent, instance: stuck}
            exp_annotations:
              summary: The agent stuck is 7m 0s behind in telling the broker of writes.
              runbook: docs/runbook.md#the-agent-falls-behind
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-agent-falls-behind
      - {alertname: FieldwardenAgentBehind, eval_time: 9m, exp_alerts: []}

  - name: an agent whose watches fail or that has none fires once, and one that skips kinds does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="cut-off", state="watched"}', values: 9x4 0x5}
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="cut-off", state="failing"}', values: 1x4 10x5}
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="refused", state="watched"}', values: 0x10}
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="narrow", state="watched"}', values: 8x10}
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="narrow", state="failing"}', values: 0x10}
      - {series: 'fieldwarden_agent_kinds{job="agent", instance="narrow", state="skipped"}', values: 7x10}
    alert_rule_test:
      - {alertname: FieldwardenAgentNotWatching, eval_time: 9m, exp_alerts: []}
      - alertname: FieldwardenAgentNotWatching
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: agent, instance: cut-off}
            exp_annotations:
              summary: The agent cut-off cannot follow some kinds, or follows none.
              runbook: docs/runbook.md#the-agent-falls-behind
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-agent-falls-behind
          - exp_labels: {severity: warning, job: agent, instance: refused}
            exp_annotations:
              summary: The agent refused cannot follow some kinds, or follows none.
              runbook: docs/runbook.md#the-agent-falls-behind
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#the-agent-falls-behind

  - name: a gate that keeps passing writes unchecked fires once for its replicas, and a short outage or a refusal does not
    interval: 1m
    input_series:
      - {series: 'fieldwarden_gate_reviews_total{job="cut-off", instance="a", mode="enforce", result="unchecked"}', values: 0+5x20 100x15}
      - {series: 'fieldwarden_gate_reviews_total{job="cut-off", instance="b", mode="enforce", result="unchecked"}', values: 0+1x20 20x15}
      - {series: 'fieldwarden_gate_reviews_total{job="short", instance="c", mode="enforce", result="unchecked"}', values: 0 30 60x33}
      - {series: 'fieldwarden_gate_reviews_total{job="short", instance="c", mode="enforce", result="refused"}', values: 0+5x35}
    alert_rule_test:
      - {alertname: FieldwardenGateUnchecked, eval_time: 15m, exp_alerts: []}
      - alertname: FieldwardenGateUnchecked
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: cut-off}
            exp_annotations:
              summary: The gate cut-off keeps passing writes unchecked, so holds and pauses do not bind them.
              runbook: docs/runbook.md#writes-pass-unchecked
              runbook_url: https://github.com/fieldwarden/fieldwarden/blob/main/docs/runbook.md#writes-pass-unchecked
      - {alertname: FieldwardenGateUnchecked, eval_time: 31m, exp_alerts: []}
