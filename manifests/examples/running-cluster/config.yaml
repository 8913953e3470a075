# Walls for a cluster that runs ingress-nginx, cert-manager, Prometheus and sidecars. See docs/guides/adopt.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hedgerow-config
  namespace: hedgerow-system
  labels:
    app.kubernetes.io/name: hedgerow
data:
  config.yaml: |
    version: 1
    cluster:
      exclude: [kube-*, openshift-*, cert-manager, monitoring]
    profiles:
      default:
        # Room for 20 pods with the container defaults and Istio's default sidecar (limits of 2 CPUs and 1Gi), and
        # for 5 of cert-manager's solvers, each of which also takes a Service and a node port.
        quota:
          pods: 25
          requests.cpu: 5
          limits.cpu: 51
          limits.memory: 31Gi
          services: 15
          services.nodeports: 10
        network:
          ingress:
            # Pods that are behind an Ingress carry this label.
            - namespace: ingress-nginx
              podSelector: app.kubernetes.io/name=ingress-nginx
              to: expose=ingress
            # cert-manager starts its HTTP-01 solvers in the Certificate's namespace.
            - namespace: ingress-nginx
              podSelector: app.kubernetes.io/name=ingress-nginx
              to: acme.cert-manager.io/http01-solver=true
              ports: [8089]
            # Container ports of these names, and a sidecar's two metrics ports.
            - namespace: monitoring
              podSelector: app.kubernetes.io/name=prometheus
              ports: [metrics, http-metrics, 15020, 15090]
      edge:
        # The controller states no limits, and the default ones would throttle it.
        quota: none
        containerDefaults: none
        network:
          ingress:
            - {any: true, to: app.kubernetes.io/name=ingress-nginx, ports: [80, 443]}
            # Without its admission webhook, nobody in the cluster can write an Ingress. The port is open to all,
            # since on many clusters these calls come from a tunnel's address, which no narrower rule can name.
            - {any: true, to: app.kubernetes.io/name=ingress-nginx, ports: [8443]}
            - {namespace: monitoring, podSelector: app.kubernetes.io/name=prometheus, ports: [10254]}
          egress:
            # A rule opens one end, so each tenant's ingress rules still decide. Backends may have no tenant yet.
            - namespaceSelector: {}
    tenants:
      edge:
        profile: edge
        namespaces: [ingress-nginx]
