# A new namespace must name a tenant, so that whoever may create one cannot make it without walls.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-require-tenant
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [namespaces]
  matchConditions:
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    # Keep this equal to cluster.exclude in the config, and in JSON: the chart sets it, and `hedgerow doctor` reads it.
    - name: exclude
      expression: '["kube-*", "openshift-*"]'
  validations:
    - expression: object.metadata.?labels[?'hedgerow.dev/tenant'].orValue('') != ''
      message: >-
        a namespace with no tenant needs the verb "manage" on namespaces in API group hedgerow.dev; create it with the
        label hedgerow.dev/tenant
      reason: Forbidden
    # hedgerow writes nothing in an excluded namespace, whatever its labels say.
    - expression: >-
        !variables.exclude.exists(pattern, object.metadata.name.matches(
          '^' + string(pattern).replace('.', '[.]').replace('*', '.*').replace('?', '.') + '$'))
      message: >-
        a namespace with an excluded name gets no walls, so it needs the verb "manage" on namespaces in API group
        hedgerow.dev; choose another name
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-require-tenant
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-require-tenant
  validationActions: [Deny]
