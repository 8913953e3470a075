apiVersion: v1
kind: ServiceAccount
metadata:
  name: hedgerow
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow
rules:
  # Follow labels, create the namespaces that a tenant lists, and set hedgerow's own labels. None is ever deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch]
  # Report the hedgerow.dev/ conditions.
  - apiGroups: [""]
    resources: [namespaces/status]
    verbs: [patch]
  # Pass the guard, which names no ServiceAccount. Only admission asks for this right, so no audit log shows it.
  - apiGroups: [hedgerow.dev]
    resources: [namespaces]
    verbs: [manage]
  # Isolate tenants, connect mesh members and fence brokers.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, create, update, delete]
  # Keep each tenant's quota and container defaults.
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [list, watch, create, update, delete]
  # Grant a tenant's `access`, and copy a mesh's templates.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list, watch, create, update, delete]
  # The roles that `access` and mesh templates may name. Add your own here.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [admin, edit, view]
    verbs: [bind]
  # Find a second installation, by objects that no tenant can forge. Only those with hedgerow's label are listed.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list]
  # See whether that installation came first, and is still there.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hedgerow]
    verbs: [get]
  # Say what changed, in the namespace concerned.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Hear of pods that a budget's quota refused. Only FailedCreate Events are watched, and only while there is a budget.
  - apiGroups: [""]
    resources: [events]
    verbs: [watch]
  # Make a refused controller try again once its namespace has room.
  - apiGroups: [apps]
    resources: [replicasets/status, statefulsets/status]
    verbs: [patch]
  # See that a fence's pods are gone before removing it. Pods are never watched or cached.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Discover the DNS and API server Services, which isolated tenants must still reach.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  # Follow the API server's addresses. They are in `default`, but kustomize would move a Role out of there.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  # Recognise the cloud and the network plugin. These are watched in kube-system, and in kube-flannel.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames:
      - anetd
      - aws-node
      - azure-npm
      - calico-node
      - canal
      - cilium
      - eks-pod-identity-agent
      - gke-metadata-server
      - kube-flannel
      - kube-flannel-ds
      - rke2-canal
    verbs: [list, watch]
  # On Cilium: open what no NetworkPolicy can name: the API server, the pod's own node, and `domains`.
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies]
    resourceNames: [hedgerow-tenant, hedgerow-connections]
    verbs: [list, watch, update, delete]
  # Create those policies. RBAC cannot limit `create` to a name.
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies]
    verbs: [create]
  # Check `connections.never` against the policies that overrule NetworkPolicies, and find the backstop's own.
  - apiGroups: [policy.networking.k8s.io]
    resources: [clusternetworkpolicies, adminnetworkpolicies, baselineadminnetworkpolicies]
    verbs: [list, watch]
  # See that a mesh's control plane is up, and find konnectivity's agents. Only those Deployments are watched.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  # With the Deployments above: see whether a stage of a rollout has harmed a workload. They are never cached.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list]
  # Notice optional APIs as they come and go. Only metadata is read.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # Give mesh members their `networkAttachment`.
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [list, watch, create, update, delete]
  # Follow the config, its state and revisions, managed workloads and pod settings: by name or by label, and no others.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  # Open each notebook's proxy.
  - apiGroups: [kubeflow.org]
    resources: [notebooks]
    verbs: [list, watch]
  # Copy a team's pod settings to its user spaces.
  - apiGroups: [kubeflow.org]
    resources: [poddefaults]
    verbs: [list, watch, create, update, delete]
  # Tell Kiali the members.
  - apiGroups: [kiali.io]
    resources: [kialis]
    verbs: [list, watch, patch]
  # On OpenShift: find the network type.
  - apiGroups: [config.openshift.io]
    resources: [networks]
    resourceNames: [cluster]
    verbs: [list, watch]
  # On OpenShift SDN: find its plugin.
  - apiGroups: [network.openshift.io]
    resources: [clusternetworks]
    resourceNames: [default]
    verbs: [list, watch]
  # Under the multitenant plugin: join and isolate namespaces.
  - apiGroups: [network.openshift.io]
    resources: [netnamespaces]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow
subjects:
  - kind: ServiceAccount
    name: hedgerow
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hedgerow
rules:
  # Keep hedgerow-state, the revisions of the config and the tenants' ledgers. Most names are not known beforehand.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, update, delete]
  # Read the config and the saved state live, so that a new leader never acts on an old copy.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [hedgerow-config, hedgerow-state]
    verbs: [get]
  # Create the Lease for the first election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # Take, renew and release it.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hedgerow]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hedgerow
subjects:
  - kind: ServiceAccount
    name: hedgerow
