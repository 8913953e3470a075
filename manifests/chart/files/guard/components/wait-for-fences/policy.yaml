# No pod starts until the policies that its namespace's labels ask for have been created. This is about order, not
# rights, so it applies to everyone: an all-powerful operator is the likeliest to start a broker before its fence.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-wait-for-fences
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
        resources: [pods]
  variables:
    - name: conditions
      expression: "has(namespaceObject.status.conditions) ? namespaceObject.status.conditions : []"
    - name: excluded
      expression: >-
        variables.conditions.exists(c, c.type == 'hedgerow.dev/Ready' && has(c.reason) && c.reason == 'Excluded')
    # Each of these features is asked for by the label of its name, and only the last is a switch.
    - name: unfenced
      expression: >-
        ['tenant', 'mesh', 'messaging', 'notebooks'].filter(feature,
          ('hedgerow.dev/' + feature) in namespaceObject.metadata.labels &&
          !(feature == 'notebooks' && namespaceObject.metadata.labels['hedgerow.dev/notebooks'] == 'false') &&
          !variables.conditions.exists(c, c.type == 'hedgerow.dev/Fenced' && c.status == 'True' &&
            has(c.message) && feature in c.message.split(', ')))
  validations:
    - expression: size(variables.unfenced) == 0 || variables.excluded
      messageExpression: >-
        'no pod starts here until the condition hedgerow.dev/Fenced lists ' + variables.unfenced.join(', ') +
        '; try again shortly, or see why not with: hedgerow status ' + request.namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-wait-for-fences
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-wait-for-fences
  validationActions: [Deny]
