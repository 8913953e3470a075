---
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"labels":{"hedgerow.dev/member-of":{"feature":"mesh","value":"main"},"istio-injection":{"feature":"mesh","value":"enabled"},"pod-security.kubernetes.io/enforce":{"feature":"tenant","value":"restricted"}},"fences":[{"name":"hedgerow-messaging-kafka-4e0001ac23","feature":"messaging","pods":{"key":"name","operator":"In","values":["kafka"]},"rules":[{"ports":[{"protocol":"TCP","port":9093},{"protocol":"TCP","port":9094},{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["kafka"]}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchLabels":{"app":"orders"}}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/shop":"true"}}}]}],"since":"2030-01-01T00:00:00Z","progress":{"surveyed":true}}]}'
  labels:
    client.hedgerow.dev/shop: "true"
    hedgerow.dev/member-of: main
    hedgerow.dev/mesh: main
    hedgerow.dev/messaging: events
    hedgerow.dev/profile: strict
    hedgerow.dev/tenant: acme
    istio-injection: enabled
    kubernetes.io/metadata.name: shop
    pod-security.kubernetes.io/enforce: restricted
  name: shop
spec: {}
status: {}
---
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: hedgerow-mesh-egress
  namespace: shop
spec:
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/member-of: main
  podSelector: {}
  policyTypes:
  - Egress
---
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/carve-outs: "1"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: hedgerow-mesh-ingress
  namespace: shop
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/member-of: main
  podSelector:
    matchExpressions:
    - key: name
      operator: NotIn
      values:
      - kafka
  policyTypes:
  - Ingress
---
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-clients
  namespace: shop
spec:
  egress:
  - ports:
    - port: 9092
      protocol: TCP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - kafka
  podSelector: {}
  policyTypes:
  - Egress
---
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-kafka-4e0001ac23
  namespace: shop
spec:
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - kafka
    ports:
    - port: 9093
      protocol: TCP
    - port: 9094
      protocol: TCP
    - port: 9092
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          app: orders
    ports:
    - port: 9092
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          client.hedgerow.dev/shop: "true"
    ports:
    - port: 9092
      protocol: TCP
  podSelector:
    matchExpressions:
    - key: name
      operator: In
      values:
      - kafka
  policyTypes:
  - Ingress
---
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
  name: hedgerow-tenant-egress
  namespace: shop
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: acme
  - ports:
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
  - Ingress
---
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/carve-outs: "1"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
  name: hedgerow-tenant-ingress
  namespace: shop
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: acme
  podSelector:
    matchExpressions:
    - key: name
      operator: NotIn
      values:
      - kafka
  policyTypes:
  - Ingress
---
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
  name: hedgerow-tenant
  namespace: shop
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
kind: ResourceQuota
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
  name: hedgerow-tenant
  namespace: shop
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "20"
    requests.cpu: "4"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
status: {}
---
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
  name: hedgerow-tenant-access-acme-edit
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: edit
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: acme-devs
