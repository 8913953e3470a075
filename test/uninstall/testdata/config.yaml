apiVersion: v1
kind: ConfigMap
metadata: {name: hedgerow-config, namespace: hedgerow-system, labels: {app.kubernetes.io/name: hedgerow}}
data:
  config.yaml: |
    version: 1
    # Azure NPM takes no IPv6 block, so a purge that forgot the platform would rewrite the broker's fence.
    cluster: {platform: [azure-npm, cilium]}
    tenants:
      acme:
        id: t-1
        namespaces: [shop, bus]
        access: [{clusterRole: edit, groups: [acme-devs]}]
        namespaceLabels: {pod-security.kubernetes.io/warn: restricted}
        namespaceAnnotations: {cost-centre: "${tenant}"}
        maxNamespaces: 5
        copy: [{kind: Secret, name: regcred, from: default}, {kind: ConfigMap, name: corp-ca, from: default}]
    meshes:
      main: {namespace: istio-system, networkAttachment: istio-cni}
    messaging:
      events:
        workloads: events-workloads
        brokers: [{name: kafka, preset: kafka, podSelector: app=kafka, clients: [{cidrs: [10.1.0.0/16, "fd00::/64"]}]}]
    notebooks: {preset: odh}
