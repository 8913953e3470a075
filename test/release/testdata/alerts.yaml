# Cases for `promtool test rules`. A sample is a minute. A check with no exp_alerts wants silence.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: the leader is down and the standby does not take over
    interval: 1m
    input_series:
      - series: up{job="hedgerow", namespace="ops", instance="a"}
        values: 1x4 0x20
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="a"}
        values: 1x4 stale
      - series: up{job="hedgerow", namespace="ops", instance="b"}
        values: 1x25
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="b"}
        values: 0x14 1x10
    alert_rule_test:
      - {eval_time: 9m, alertname: HedgerowNoLeader}
      - eval_time: 10m
        alertname: HedgerowNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ops}
            exp_annotations:
              summary: No hedgerow replica in ops leads, so new namespaces may get no policies.
              runbook: docs/operating/monitoring.md#hedgerownoleader
      - {eval_time: 15m, alertname: HedgerowNoLeader}

  - name: every replica is down
    interval: 1m
    input_series:
      - series: up{job="hedgerow", namespace="ops", instance="a"}
        values: 0x9 1x5
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="a"}
        values: _x10 1x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HedgerowNoLeader}
      - eval_time: 5m
        alertname: HedgerowNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ops}
            exp_annotations:
              summary: No hedgerow replica in ops leads, so new namespaces may get no policies.
              runbook: docs/operating/monitoring.md#hedgerownoleader
      - {eval_time: 10m, alertname: HedgerowNoLeader}

  - name: a standby is not ready, and later the leader
    interval: 1m
    input_series:
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="a"}
        values: 1x25
      - series: hedgerow_ready{job="hedgerow", namespace="ops", instance="a"}
        values: 1x9 0x9 1x5
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="b"}
        values: 0x25
      - series: hedgerow_ready{job="hedgerow", namespace="ops", instance="b"}
        values: 0x9 1x15
    alert_rule_test:
      - {eval_time: 9m, alertname: HedgerowLeaderNotReady}
      - {eval_time: 14m, alertname: HedgerowLeaderNotReady}
      - eval_time: 15m
        alertname: HedgerowLeaderNotReady
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ops}
            exp_annotations:
              summary: The hedgerow leader in ops cannot serve, so new namespaces may get no policies.
              runbook: docs/operating/monitoring.md#hedgerowleadernotready
      - {eval_time: 20m, alertname: HedgerowLeaderNotReady}

  - name: nothing is scraped
    interval: 1m
    input_series:
      - series: up{job="hedgerow", namespace="ops", instance="a"}
        values: _x10 1x5
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="a"}
        values: _x10 1x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HedgerowNoLeader}
      - eval_time: 5m
        alertname: HedgerowNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, job: hedgerow}
            exp_annotations:
              summary: Prometheus finds no hedgerow replica, so new namespaces may get no policies.
              runbook: docs/operating/monitoring.md#hedgerownoleader
      - {eval_time: 10m, alertname: HedgerowNoLeader}

  - name: the config is rejected
    interval: 1m
    input_series:
      - series: hedgerow_config_valid{job="hedgerow", namespace="ops", instance="a"}
        values: 1x4 0x9 1x5
    alert_rule_test:
      - {eval_time: 9m, alertname: HedgerowConfigRejected}
      - eval_time: 10m
        alertname: HedgerowConfigRejected
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: ConfigMap ops/hedgerow-config was rejected, and its edits have no effect.
              runbook: docs/operating/monitoring.md#hedgerowconfigrejected
      - {eval_time: 15m, alertname: HedgerowConfigRejected}

  - name: a rollout halts, and the alert stays while nobody leads for a minute
    interval: 1m
    input_series:
      - series: hedgerow_rollout_halted{job="hedgerow", namespace="ops", instance="a"}
        values: 0x4 1x2 stale
      - series: hedgerow_rollout_halted{job="hedgerow", namespace="ops", instance="b"}
        values: _x9 1x5 0x5
    alert_rule_test:
      - {eval_time: 4m, alertname: HedgerowRolloutHalted}
      - eval_time: 5m
        alertname: HedgerowRolloutHalted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: The rollout of ops/hedgerow-config has halted, and waits for someone to act.
              runbook: docs/operating/monitoring.md#hedgerowrollouthalted
      - eval_time: 8m
        alertname: HedgerowRolloutHalted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: The rollout of ops/hedgerow-config has halted, and waits for someone to act.
              runbook: docs/operating/monitoring.md#hedgerowrollouthalted
      - {eval_time: 17m, alertname: HedgerowRolloutHalted}

  - name: an undo stands, and a change of leader does not start the wait again
    interval: 1m
    input_series:
      - series: hedgerow_config_undone{job="hedgerow", namespace="ops", instance="a"}
        values: 0x4 1x2 stale
      - series: hedgerow_config_undone{job="hedgerow", namespace="ops", instance="b"}
        values: _x9 1x5 0x5
    alert_rule_test:
      - {eval_time: 9m, alertname: HedgerowConfigUndone}
      - eval_time: 10m
        alertname: HedgerowConfigUndone
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: ConfigMap ops/hedgerow-config was undone, and another revision is in force.
              runbook: docs/operating/monitoring.md#hedgerowconfigundone
      - {eval_time: 17m, alertname: HedgerowConfigUndone}

  - name: a second revision is lost, and stays lost under the next leader
    interval: 1m
    input_series:
      - series: hedgerow_config_revisions_lost{job="hedgerow", namespace="ops", instance="a"}
        values: 1x9 2x2 stale
      - series: hedgerow_config_revisions_lost{job="hedgerow", namespace="ops", instance="b"}
        values: _x14 2x70
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowRevisionLost}
      - eval_time: 15m
        alertname: HedgerowRevisionLost
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: A revision of ops/hedgerow-config is not stored, so no undo can go back to it.
              runbook: docs/operating/monitoring.md#hedgerowrevisionlost
      - {eval_time: 70m, alertname: HedgerowRevisionLost}

  - name: a failure outlasts a change of leader; a warning, a pause and a tolerated policy are none
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="UnknownMesh"}
        values: 1x7 stale
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="b",
          target_namespace="shop", tenant="acme", reason="UnknownMesh"}
        values: _x9 1x10 stale
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="web", tenant="acme", reason="IsolationWidened"}
        values: 1x30
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="lab", tenant="acme", reason="Paused"}
        values: 1x30
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="events", tenant="acme", reason="FenceWidened"}
        values: 1x30
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowNamespaceNotReady}
      - eval_time: 15m
        alertname: HedgerowNamespaceNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, target_namespace: shop, tenant: acme, reason: UnknownMesh}
            exp_annotations:
              summary: Namespace shop has reported UnknownMesh for 15 minutes.
              runbook: docs/operating/monitoring.md#hedgerownamespacenotready
      - {eval_time: 23m, alertname: HedgerowNamespaceNotReady}

  - name: a fence is widened, and then that is tolerated
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="FenceWidened"}
        values: 1x30
      - series: hedgerow_namespaces{job="hedgerow", namespace="ops", instance="a", feature="messaging", ready="false"}
        values: 1x19 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowNamespaceNotReady}
      - eval_time: 15m
        alertname: HedgerowNamespaceNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, target_namespace: shop, tenant: acme, reason: FenceWidened}
            exp_annotations:
              summary: Namespace shop has reported FenceWidened for 15 minutes.
              runbook: docs/operating/monitoring.md#hedgerownamespacenotready
      - {eval_time: 23m, alertname: HedgerowNamespaceNotReady}

  - name: a pause outlasts a change of leader
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="Paused"}
        values: 1x299 stale
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="b",
          target_namespace="shop", tenant="acme", reason="Paused"}
        values: _x301 1x420 stale
    alert_rule_test:
      - {eval_time: 11h59m, alertname: HedgerowNamespacePaused}
      - eval_time: 12h
        alertname: HedgerowNamespacePaused
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, target_namespace: shop, tenant: acme}
            exp_annotations:
              summary: Namespace shop has been paused for 12 hours.
              runbook: docs/operating/monitoring.md#hedgerownamespacepaused
      - {eval_time: 12h5m, alertname: HedgerowNamespacePaused}

  - name: break-glass is left open
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="Opened"}
        values: 1x121 stale
    alert_rule_test:
      - {eval_time: 1h59m, alertname: HedgerowNamespaceLeftOpen}
      - eval_time: 2h
        alertname: HedgerowNamespaceLeftOpen
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, target_namespace: shop, tenant: acme}
            exp_annotations:
              summary: Namespace shop has been open to all traffic for 2 hours.
              runbook: docs/operating/monitoring.md#hedgerownamespaceleftopen
      - {eval_time: 2h5m, alertname: HedgerowNamespaceLeftOpen}

  - name: writes keep failing; one burst and conflicts do not count
    interval: 1m
    input_series:
      - series: >-
          hedgerow_writes_total{job="hedgerow", namespace="ops", instance="a",
          kind="RoleBinding", verb="create", result="error"}
        values: 0+2x20 40x20
      - series: >-
          hedgerow_writes_total{job="hedgerow", namespace="ops", instance="a",
          kind="LimitRange", verb="create", result="error"}
        values: 0 50x40
      - series: >-
          hedgerow_writes_total{job="hedgerow", namespace="ops", instance="a",
          kind="NetworkPolicy", verb="create", result="conflict"}
        values: 0+2x40
    alert_rule_test:
      - {eval_time: 15m, alertname: HedgerowWritesFailing}
      - eval_time: 16m
        alertname: HedgerowWritesFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, kind: RoleBinding, verb: create}
            exp_annotations:
              summary: hedgerow keeps failing to create RoleBinding objects.
              runbook: docs/operating/monitoring.md#hedgerowwritesfailing
      - {eval_time: 32m, alertname: HedgerowWritesFailing}

  - name: another controller fights back
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="DriftLoop"}
        values: 1x9 stale
    alert_rule_test:
      - {eval_time: 4m, alertname: HedgerowDriftLoop}
      - eval_time: 5m
        alertname: HedgerowDriftLoop
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, target_namespace: shop, tenant: acme}
            exp_annotations:
              summary: Something keeps undoing hedgerow's objects in namespace shop.
              runbook: docs/operating/monitoring.md#hedgerowdriftloop
      - {eval_time: 13m, alertname: HedgerowDriftLoop}

  - name: the leader's queue is stuck; a standby's and another controller's do not count
    interval: 1m
    input_series:
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="a"}
        values: 1x30
      - series: workqueue_depth{job="hedgerow", namespace="ops", instance="a", name="namespaces"}
        values: 7x19 0x10
      - series: hedgerow_leader{job="hedgerow", namespace="ops", instance="b"}
        values: 0x30
      - series: workqueue_depth{job="hedgerow", namespace="ops", instance="b", name="meshes"}
        values: 3x30
      - series: workqueue_depth{job="other", namespace="ops", instance="a", name="pods"}
        values: 9x30
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowQueueNotDraining}
      - eval_time: 15m
        alertname: HedgerowQueueNotDraining
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, name: namespaces}
            exp_annotations:
              summary: hedgerow's namespaces queue has not been empty for 15 minutes.
              runbook: docs/operating/monitoring.md#hedgerowqueuenotdraining
      - {eval_time: 20m, alertname: HedgerowQueueNotDraining}

  - name: a budget is nearly used, across a change of leader; nine tenths and a budget of nothing do not count
    interval: 1m
    input_series:
      - series: hedgerow_tenant_budget{job="hedgerow", namespace="ops", instance="a", tenant="acme", resource="pods"}
        values: 100x9 stale
      - series: >-
          hedgerow_tenant_budget_used{job="hedgerow", namespace="ops", instance="a", tenant="acme", resource="pods"}
        values: 91x9 stale
      - series: hedgerow_tenant_budget{job="hedgerow", namespace="ops", instance="b", tenant="acme", resource="pods"}
        values: _x11 100x20
      - series: >-
          hedgerow_tenant_budget_used{job="hedgerow", namespace="ops", instance="b", tenant="acme", resource="pods"}
        values: _x11 91x8 90x10
      - series: hedgerow_tenant_budget{job="hedgerow", namespace="ops", instance="b", tenant="acme", resource="secrets"}
        values: 0x30
      - series: >-
          hedgerow_tenant_budget_used{job="hedgerow", namespace="ops", instance="b", tenant="acme", resource="secrets"}
        values: 0x30
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowBudgetNearlyUsed}
      - eval_time: 15m
        alertname: HedgerowBudgetNearlyUsed
        exp_alerts:
          - exp_labels: {severity: info, namespace: ops, tenant: acme, resource: pods}
            exp_annotations:
              summary: Tenant acme uses more than 90% of its budget of pods.
              runbook: docs/operating/monitoring.md#hedgerowbudgetnearlyused
      - {eval_time: 23m, alertname: HedgerowBudgetNearlyUsed}

  - name: a tenant over its cap and its budget is no fault
    interval: 1m
    input_series:
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="shop", tenant="acme", reason="OverBudget"}
        values: 1x30
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="lab", tenant="acme", reason="OverNamespaceLimit"}
        values: 1x19 stale
      - series: >-
          hedgerow_namespace_problem{job="hedgerow", namespace="ops", instance="a",
          target_namespace="demo", tenant="acme", reason="OverNamespaceLimit"}
        values: 1x19 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: HedgerowTenantOverNamespaceLimit}
      - {eval_time: 15m, alertname: HedgerowNamespaceNotReady}
      - eval_time: 15m
        alertname: HedgerowTenantOverNamespaceLimit
        exp_alerts:
          - exp_labels: {severity: info, namespace: ops, tenant: acme}
            exp_annotations:
              summary: Tenant acme is 2 over its maxNamespaces.
              runbook: docs/operating/monitoring.md#hedgerowtenantovernamespacelimit
      - {eval_time: 23m, alertname: HedgerowTenantOverNamespaceLimit}
