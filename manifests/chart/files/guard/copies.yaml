# Who may write the copies that a profile's or a tenant's `copy` asks for.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-copies
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    # It matches the object before or after, so adding and removing the label both count. No expression is evaluated
    # for any other write.
    objectSelector:
      matchExpressions:
        - {key: hedgerow.dev/copy, operator: Exists}
    resourceRules:
      # The status of most built-in kinds can change metadata too.
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: ["*", "*/status"]
        scope: Namespaced
  matchConditions:
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    # The cluster's controllers are known by their cluster-wide rights, which no Role can give, and which cover the
    # source as well. They fill in fields, and pass a copy's labels on to what they make of it, such as its Endpoints.
    - name: clusterWide
      expression: >-
        {'CREATE': ['create'], 'UPDATE': ['update', 'patch'], 'DELETE': ['delete']}[request.operation].exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource)
          .subresource(request.?subResource.orValue('')).check(verb).allowed())
    # An operator may have its rights in this namespace alone.
    - name: onlyStatus
      expression: >-
        request.?subResource.orValue('') == 'status' &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
  validations:
    - expression: variables.onlyStatus || variables.clusterWide
      message: >-
        writing a copy of hedgerow's (by its label hedgerow.dev/copy) needs the verb "manage" on namespaces in API group
        hedgerow.dev; use another name and leave that label out, or ask a platform admin to change the source
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-copies
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-copies
  validationActions: [Deny]
