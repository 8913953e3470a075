apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  ingress:
    - from: [{podSelector: {matchLabels: {tier: back}}}]
