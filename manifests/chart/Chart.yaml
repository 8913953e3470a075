apiVersion: v2
name: hedgerow
description: Tenant policies, mesh membership and messaging isolation from Namespace labels and one ConfigMap
type: application
version: 0.2.0
# The -0 admits versions with a provider's suffix, such as v1.29.4-eks-036c24b.
kubeVersion: ">=1.29.0-0"
