# No namespace joins a tenant whose ledger says that it has its maxNamespaces. Read docs/guides/security.md before you
# apply or delete this: an API server stops following ConfigMaps for good once no binding takes one as a parameter.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-max-namespaces
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  # The daemon enforces the cap. Fail would refuse even holders of `manage` until the ConfigMaps have been listed.
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: hedgerow.dev/tenant, operator: Exists}
    resourceRules:
      # The subresources are left out, so that the daemon's status writes cost nothing. A namespace that is labelled
      # through one is still held to the cap.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [namespaces]
  matchConditions:
    # This is evaluated once for each full tenant.
    - name: joins-this-tenant
      expression: >-
        object.metadata.?labels[?'hedgerow.dev/tenant'].orValue('') == params.data.tenant &&
        (oldObject == null || oldObject.metadata.?labels[?'hedgerow.dev/tenant'].orValue('') != params.data.tenant)
  validations:
    - expression: authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()
      messageExpression: >-
        'tenant ' + params.data.tenant + ' has reached its maxNamespaces of ' + params.data.maxNamespaces +
        '; delete one of its namespaces, or ask a platform admin to raise that'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-max-namespaces
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-max-namespaces
  paramRef:
    namespace: hedgerow-system
    selector:
      matchLabels: {hedgerow.dev/ledger: "true", hedgerow.dev/full: "true"}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
