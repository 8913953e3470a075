# NetworkPolicies and CiliumNetworkPolicies in a tenant's namespace need `manage`, since any one can widen its walls.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-lock-network-policies
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: hedgerow.dev/tenant, operator: Exists}
    resourceRules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [networkpolicies]
      - apiGroups: [cilium.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [ciliumnetworkpolicies]
  matchConditions:
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    # These three let the cluster's own controllers work, as in the policy hedgerow-objects.
    - name: namespaceDeletion
      expression: >-
        request.operation == 'DELETE' && namespaceObject.status.phase == 'Terminating' &&
        authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
    - name: garbageCollection
      expression: >-
        request.operation == 'DELETE' && has(oldObject.metadata.ownerReferences) &&
        authorizer.group(request.resource.group).resource(request.resource.resource).check('delete').allowed()
    - name: bookkeeping
      expression: >-
        request.operation == 'UPDATE' &&
        dyn(object).?spec == dyn(oldObject).?spec &&
        dyn(object).?specs == dyn(oldObject).?specs &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences.orValue([]).all(owner,
          oldObject.metadata.?ownerReferences.orValue([]).exists(old, old.uid == owner.uid)) &&
        ['update', 'patch'].exists(verb, authorizer.group(request.resource.group).resource(request.resource.resource)
          .check(verb).allowed())
  validations:
    - expression: variables.namespaceDeletion || variables.garbageCollection || variables.bookkeeping
      message: >-
        writing a network policy in a tenant's namespace needs the verb "manage" on namespaces in API group
        hedgerow.dev; ask a platform admin for a rule in the tenant's entry
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-lock-network-policies
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-lock-network-policies
  validationActions: [Deny]
