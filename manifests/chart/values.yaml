# Required: the image that `make image IMAGE=...` pushed, as REGISTRY/NAME:TAG or with a digest.
image: ""
# Names of Secrets in the release's namespace.
imagePullSecrets: []

# The text of config.yaml: --set-file config=config.yaml. It is text and not a map, because Helm would turn
# `revision: 1.20` into 1.2. Try it first with: hedgerow check config.yaml
# Without it, an install starts from the built-in config, and an upgrade keeps the config that is in the cluster.
# config: |
#   version: 1

# ClusterRoles that `access` and mesh templates may name, besides admin, edit and view.
bindableRoles: []

# The rights that `copy` needs, as RBAC rules. Each must name its objects, and covers those names in every namespace.
# A namespace whose copy is refused shows the rule to add.
copies: []
#  - apiGroups: [""]
#    resources: [secrets]
#    resourceNames: [regcred]
#    verbs: [list, watch, create, patch, update, delete]

# The rights that `restart: true` needs: to get and patch StatefulSets and Deployments.
restart:
  enabled: false

# The rights that `workloads` needs, and those of `restart` too. Whoever may edit the config can then run pods in every
# namespace that is labelled with that stack.
workloads:
  enabled: false

# The rights that `cluster.backstop` needs: to write ClusterNetworkPolicies, or the two kinds that came before them.
backstop:
  enabled: false

# The right that Rancher demands for a pod security level in `namespaceLabels`.
rancher:
  enabled: false

# Admission policies that decide who may change hedgerow's labels and objects. Kubernetes 1.30 or later.
guard:
  enabled: false
  # A new namespace must name a tenant.
  requireTenant: false
  # NetworkPolicies and CiliumNetworkPolicies in a tenant's namespace need the verb `manage`.
  lockNetworkPolicies: false
  # No pod starts until its namespace's policies exist.
  waitForFences: false
  # A tenant at its maxNamespaces is refused another. Read docs/guides/security.md before you turn this on or off.
  maxNamespaces: false

# A ServiceMonitor, a PrometheusRule and a Grafana dashboard. Needs the Prometheus operator's CRDs.
monitoring:
  enabled: false
  # What your Prometheus selects them by, such as release: kube-prometheus-stack.
  labels: {}
  # NAMESPACE/NAME of Prometheus's ServiceAccount, which may then find the daemon's pods. This one is kube-prometheus's.
  # Empty grants nothing.
  serviceAccount: monitoring/prometheus-k8s

replicas: 2
# Flags of `hedgerow run`, such as --log-format=json.
extraArgs: []
# These two are merged over files/deployment.yaml.
resources: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
