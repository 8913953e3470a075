# Bind these with a ClusterRoleBinding: the guard's checks are cluster-scoped, so a RoleBinding gives nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-platform-admin
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
rules:
  # Pass the guard. This covers every `use` right.
  - apiGroups: [hedgerow.dev]
    resources: [namespaces]
    verbs: [manage]
  # Create, label, pause and delete namespaces.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, patch, delete]
  # Fix walls and limits by hand in a paused namespace.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [get, list, watch, create, update, patch, delete]
  # See who has access, and what hedgerow did.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  # Edit the config.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [hedgerow-config]
    verbs: [get, update, patch]
  # Ask for `hedgerow rollout promote` and `undo`.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [hedgerow-state]
    verbs: [patch]
  # Let `hedgerow doctor` ask whether the daemon has its rights.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]

  # The rest are the rules of hedgerow-viewer, in ../viewer.yaml.
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges, services, configmaps, pods, replicationcontrollers]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [list]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [list]
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheuses, prometheusagents, alertmanagers, thanosrulers]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hedgerow]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - validatingwebhookconfigurations
      - mutatingwebhookconfigurations
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
    verbs: [list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: [kubeflow.org]
    resources: [notebooks, poddefaults]
    verbs: [list]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [list]
  - apiGroups: [kiali.io]
    resources: [kialis]
    verbs: [list]
  - apiGroups: [config.openshift.io]
    resources: [networks]
    verbs: [list]
  - apiGroups: [network.openshift.io]
    resources: [clusternetworks, netnamespaces]
    verbs: [list]
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies, ciliumclusterwidenetworkpolicies]
    verbs: [list]
  - apiGroups: [crd.projectcalico.org, projectcalico.org]
    resources: [networkpolicies, globalnetworkpolicies]
    verbs: [list]
  - apiGroups: [policy.networking.k8s.io]
    resources: [adminnetworkpolicies, baselineadminnetworkpolicies, clusternetworkpolicies]
    verbs: [list]
  - apiGroups: [security.istio.io]
    resources: [authorizationpolicies]
    verbs: [list]
  - apiGroups: [networking.k8s.aws]
    resources: [policyendpoints]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, gateways, gatewayclasses, referencegrants]
    verbs: [list]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list]
  - apiGroups: [networking.istio.io]
    resources: [virtualservices, gateways]
    verbs: [list]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
---
# A team lead also needs `use` on the team's own tenant, in a ClusterRole that names it: see docs/guides/security.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-team-lead
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
rules:
  # No patch or update: with those, a lead could claim any namespace that has no tenant yet.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create]
