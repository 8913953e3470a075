apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hedgerow
spec:
  # Gives job="hedgerow", by which the rules and the dashboard tell this workqueue_depth from other controllers'.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: hedgerow
  endpoints:
    - port: metrics
      interval: 30s
