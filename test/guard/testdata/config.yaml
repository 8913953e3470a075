apiVersion: v1
kind: ConfigMap
metadata: {name: hedgerow-config, namespace: hedgerow-system}
data:
  config.yaml: |
    version: 1
    profiles:
      default:
        namespaceLabels: {pod-security.kubernetes.io/enforce: baseline, cost-centre: shop}
      large:
        quota: {pods: 200}
      unlabelled:
        namespaceLabels: none
    tenants:
      capped: {maxNamespaces: 1}
      copied:
        namespaceAnnotations: {example.com/owner: "${tenant}"}
        copy:
          - {kind: Secret, name: shared, from: sources}
          - {kind: ServiceAccount, name: shared, from: sources}
          - {kind: Service, name: shared, from: sources}
          - {kind: Role, name: shared, from: sources}
      acme:
        id: t-1
        access: [{clusterRole: view, groups: [acme-devs]}]
    meshes:
      main: {namespace: istio-system, networkAttachment: istio-cni}
      tunnelled: {namespace: kube-public, mode: ambient}
    messaging:
      events:
        brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]
    notebooks: {preset: odh}
