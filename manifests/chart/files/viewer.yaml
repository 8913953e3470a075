# What `hedgerow status`, `check`, `plan`, `reach`, `map` and `doctor` read. Bind it with a ClusterRoleBinding.
# RBAC cannot limit a list by label, so a holder may read every ConfigMap and pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-viewer
rules:
  # What the daemon follows, and the pods and workloads at the ends of a connection.
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges, services, configmaps, pods, replicationcontrollers]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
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
  # Which installation is active, and which replica is the leader.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hedgerow]
    verbs: [get]
  # The Services that the API server calls, and whether the guard is installed.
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
  # The optional kinds that the daemon follows.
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
  # Other policies, which may overrule a NetworkPolicy or show that it is enforced.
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
