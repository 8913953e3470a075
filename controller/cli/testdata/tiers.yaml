# Two tenants' namespaces and a plain one, under all three kinds of cluster-scoped policy.
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {hedgerow.dev/tenant: acme}}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: bank, labels: {hedgerow.dev/tenant: acme, zone: secure}}}
--- {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, status: {podIP: 10.244.0.1}}
--- {apiVersion: v1, kind: Pod, metadata: {name: db, namespace: bank, labels: {app: db}}, status: {podIP: 10.244.0.2}}
--- {apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: ops}, status: {podIP: 10.244.0.3}}
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata: {name: secure}
spec:
  tier: Admin
  priority: 10
  subject: {namespaces: {matchLabels: {zone: secure}}}
  ingress:
    - {action: Pass, from: [{namespaces: {}}], protocols: [{tcp: {destinationPort: {number: 5432}}}]}
    - {action: Deny, name: nothing-else, from: [{namespaces: {}}]}
---
apiVersion: policy.networking.k8s.io/v1alpha1
kind: AdminNetworkPolicy
metadata: {name: metrics}
spec:
  priority: 1
  subject: {namespaces: {}}
  ingress:
    - action: Allow
      from: [{namespaces: {matchLabels: {kubernetes.io/metadata.name: ops}}}]
      ports: [{portNumber: {port: 9090}}]
---
apiVersion: policy.networking.k8s.io/v1alpha1
kind: BaselineAdminNetworkPolicy
metadata: {name: default}
spec:
  subject: {namespaces: {}}
  ingress: [{action: Deny, from: [{namespaces: {}}]}]
