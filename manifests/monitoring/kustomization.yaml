# Needs the Prometheus operator's CRDs. docs/operating/monitoring.md has the runbook.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hedgerow-system
resources:
  - servicemonitor.yaml
  - rbac.yaml
  - rules.yaml
configMapGenerator:
  - name: hedgerow-dashboard
    files: [hedgerow.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      # What Grafana's sidecar looks for.
      labels:
        grafana_dashboard: "1"
labels:
  - pairs:
      app.kubernetes.io/name: hedgerow
