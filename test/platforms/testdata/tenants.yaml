---
# The namespaces that every fixture is judged with. The tests imagine their pods, but for the one that `plan` must see.
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {hedgerow.dev/tenant: acme}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: bus
  labels: {hedgerow.dev/tenant: acme, hedgerow.dev/messaging: events, istio.io/dataplane-mode: ambient}
---
apiVersion: v1
kind: Namespace
metadata: {name: reports, labels: {hedgerow.dev/tenant: reports}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: rescue
  labels: {hedgerow.dev/tenant: rescue}
  annotations: {hedgerow.dev/open-until: "IN_AN_HOUR"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: mesh-member
  labels: {hedgerow.dev/tenant: meshed, hedgerow.dev/messaging: events, hedgerow.dev/mesh: main}
---
apiVersion: v1
kind: Namespace
metadata: {name: hooks}
---
apiVersion: v1
kind: Pod
metadata: {name: webhook, namespace: hooks, labels: {app: webhook}}
spec: {containers: [{name: webhook, image: example.invalid/webhook}]}
---
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: hooks}
spec: {selector: {app: webhook}, ports: [{port: 443, targetPort: 8443}]}
---
# It has no rules, so the API server never calls it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: webhook}
webhooks:
  - name: webhook.example.com
    clientConfig: {service: {namespace: hooks, name: webhook}}
    sideEffects: None
    admissionReviewVersions: [v1]
