namePrefix: v2-
resources: [namespace.yaml, workloads.yaml]
