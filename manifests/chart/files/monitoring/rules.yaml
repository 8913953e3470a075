apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hedgerow
spec:
  groups:
    # `namespace` is the daemon's own; `target_namespace` is the one with the problem. No alert keeps the pod's name,
    # and max_over_time bridges a change of leader, so that neither starts a wait again.
    - name: hedgerow
      rules:
        - alert: HedgerowNoLeader
          expr: |
            max by (namespace) (hedgerow_leader{job="hedgerow"} or 0 * up{job="hedgerow"}) == 0
            or absent(up{job="hedgerow"})
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: >-
              {{ with $labels.namespace }}No hedgerow replica in {{ . }} leads{{ else }}Prometheus finds no hedgerow
              replica{{ end }}, so new namespaces may get no policies.
            runbook: docs/operating/monitoring.md#hedgerownoleader

        - alert: HedgerowLeaderNotReady
          expr: |
            max by (namespace) (
              hedgerow_ready{job="hedgerow"} and on (instance) hedgerow_leader{job="hedgerow"} == 1
            ) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: The hedgerow leader in {{ $labels.namespace }} cannot serve, so new namespaces may get no policies.
            runbook: docs/operating/monitoring.md#hedgerowleadernotready

        - alert: HedgerowConfigRejected
          expr: max by (namespace) (hedgerow_config_valid{job="hedgerow"}) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: ConfigMap {{ $labels.namespace }}/hedgerow-config was rejected, and its edits have no effect.
            runbook: docs/operating/monitoring.md#hedgerowconfigrejected

        # There is no wait: a halt never ends by itself, and the tenants that it reached keep the candidate.
        - alert: HedgerowRolloutHalted
          expr: max by (namespace) (max_over_time(hedgerow_rollout_halted{job="hedgerow"}[2m])) == 1
          labels:
            severity: warning
          annotations:
            summary: The rollout of {{ $labels.namespace }}/hedgerow-config has halted, and waits for someone to act.
            runbook: docs/operating/monitoring.md#hedgerowrollouthalted

        - alert: HedgerowConfigUndone
          expr: max by (namespace) (max_over_time(hedgerow_config_undone{job="hedgerow"}[2m])) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: ConfigMap {{ $labels.namespace }}/hedgerow-config was undone, and another revision is in force.
            runbook: docs/operating/monitoring.md#hedgerowconfigundone

        # A lost revision counts until it leaves the history, so only a rise alerts, and for an hour.
        - alert: HedgerowRevisionLost
          expr: |
            max by (namespace) (max_over_time(hedgerow_config_revisions_lost{job="hedgerow"}[2m]))
            > min by (namespace) (min_over_time(hedgerow_config_revisions_lost{job="hedgerow"}[1h]))
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A revision of {{ $labels.namespace }}/hedgerow-config is not stored, so no undo can go back to it.
            runbook: docs/operating/monitoring.md#hedgerowrevisionlost

        # Left out are the reasons with an alert of their own, and mere warnings. A tolerated policy is FenceWidened
        # for good, so that reason counts only while some namespace with a fence is not Ready.
        - alert: HedgerowNamespaceNotReady
          expr: |
            max by (namespace, target_namespace, tenant, reason) (
              max_over_time(hedgerow_namespace_problem{
                job="hedgerow",
                reason!~"Paused|Opened|DriftLoop|FenceWidened|OverNamespaceLimit",
                reason!~"IsolationWidened|AddressesUnknown|TenantConflict|BrokersMissing|RestartRequired",
                reason!~"PortsNotEnforced|PoliciesNotEnforced|MeshDisabled|KialiFailed",
                reason!~"InvalidPodSetting|MissingTeam|PodDefaultsIgnored|SelectorUnsupported",
                reason!~"PlatformUnknown|WaypointBeforeFence|FenceEmpty|KialiNarrowed|CopiesHeld",
                reason!~"PolicyCancelled|BackstopPartial|OverBudget"
              }[2m])
              or
              max_over_time(hedgerow_namespace_problem{job="hedgerow", reason="FenceWidened"}[2m])
              and on (namespace)
              max_over_time(hedgerow_namespaces{job="hedgerow", feature=~"messaging|notebooks", ready="false"}[2m])
            )
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Namespace {{ $labels.target_namespace }} has reported {{ $labels.reason }} for 15 minutes.
            runbook: docs/operating/monitoring.md#hedgerownamespacenotready

        - alert: HedgerowNamespacePaused
          expr: |
            max by (namespace, target_namespace, tenant) (
              max_over_time(hedgerow_namespace_problem{job="hedgerow", reason="Paused"}[2m])
            )
          for: 12h
          labels:
            severity: warning
          annotations:
            summary: Namespace {{ $labels.target_namespace }} has been paused for 12 hours.
            runbook: docs/operating/monitoring.md#hedgerownamespacepaused

        - alert: HedgerowNamespaceLeftOpen
          expr: |
            max by (namespace, target_namespace, tenant) (
              max_over_time(hedgerow_namespace_problem{job="hedgerow", reason="Opened"}[2m])
            )
          for: 2h
          labels:
            severity: warning
          annotations:
            summary: Namespace {{ $labels.target_namespace }} has been open to all traffic for 2 hours.
            runbook: docs/operating/monitoring.md#hedgerownamespaceleftopen

        # The wait is longer than the window, so that one burst of errors does not fire.
        - alert: HedgerowWritesFailing
          expr: sum by (namespace, kind, verb) (rate(hedgerow_writes_total{job="hedgerow", result="error"}[10m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: hedgerow keeps failing to {{ $labels.verb }} {{ $labels.kind }} objects.
            runbook: docs/operating/monitoring.md#hedgerowwritesfailing

        - alert: HedgerowDriftLoop
          expr: |
            max by (namespace, target_namespace, tenant) (
              max_over_time(hedgerow_namespace_problem{job="hedgerow", reason="DriftLoop"}[2m])
            )
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Something keeps undoing hedgerow's objects in namespace {{ $labels.target_namespace }}.
            runbook: docs/operating/monitoring.md#hedgerowdriftloop

        - alert: HedgerowQueueNotDraining
          expr: |
            max by (namespace, name) (
              workqueue_depth{job="hedgerow"} and on (instance) hedgerow_leader{job="hedgerow"} == 1
            ) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: hedgerow's {{ $labels.name }} queue has not been empty for 15 minutes.
            runbook: docs/operating/monitoring.md#hedgerowqueuenotdraining

        # These two are for the tenant: hedgerow is doing what the config says.
        - alert: HedgerowBudgetNearlyUsed
          expr: |
            max by (namespace, tenant, resource) (max_over_time(hedgerow_tenant_budget_used{job="hedgerow"}[2m]))
            > 0.9 * max by (namespace, tenant, resource) (max_over_time(hedgerow_tenant_budget{job="hedgerow"}[2m]))
          for: 15m
          labels:
            severity: info
          annotations:
            summary: Tenant {{ $labels.tenant }} uses more than 90% of its budget of {{ $labels.resource }}.
            runbook: docs/operating/monitoring.md#hedgerowbudgetnearlyused

        - alert: HedgerowTenantOverNamespaceLimit
          expr: |
            count by (namespace, tenant) (
              max by (namespace, target_namespace, tenant) (
                max_over_time(hedgerow_namespace_problem{job="hedgerow", reason="OverNamespaceLimit"}[2m])
              )
            )
          for: 15m
          labels:
            severity: info
          annotations:
            summary: Tenant {{ $labels.tenant }} is {{ $value }} over its maxNamespaces.
            runbook: docs/operating/monitoring.md#hedgerowtenantovernamespacelimit
