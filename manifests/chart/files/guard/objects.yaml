# Who may write the objects that hedgerow owns, and the templates that it copies to a mesh's members.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-objects
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [networkpolicies]
      - apiGroups: [cilium.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [ciliumnetworkpolicies]
      - apiGroups: [policy.networking.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [clusternetworkpolicies, adminnetworkpolicies, baselineadminnetworkpolicies]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rolebindings]
      # A quota is enforced from its status.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [resourcequotas, resourcequotas/status, limitranges]
      - apiGroups: [kubeflow.org]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [poddefaults]
      - apiGroups: [k8s.cni.cncf.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [network-attachment-definitions]
  matchConditions:
    # The name is the object's, because a deletecollection request has none.
    - name: owned-or-template
      expression: >-
        [object, oldObject].exists(o, o != null && (
          request.resource.resource in ['poddefaults', 'network-attachment-definitions', 'baselineadminnetworkpolicies'] ?
            o.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'hedgerow' &&
            o.metadata.?labels[?'hedgerow.dev/feature'].hasValue() :
            o.metadata.name.startsWith('hedgerow-') || o.metadata.?labels[?'hedgerow.dev/mesh-template'].hasValue()))
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    # The cluster's own controllers are known by their cluster-wide rights, which no Role can give, and not by name.
    - name: namespaceDeletion
      expression: >-
        request.operation == 'DELETE' && has(oldObject.metadata.namespace) &&
        namespaceObject.status.phase == 'Terminating' &&
        authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
    - name: garbageCollection
      expression: >-
        request.operation == 'DELETE' && has(oldObject.metadata.ownerReferences) &&
        authorizer.group(request.resource.group).resource(request.resource.resource).check('delete').allowed()
    # A change of status or finalizers, or the loss of an owner.
    - name: bookkeeping
      expression: >-
        request.operation == 'UPDATE' &&
        dyn(object).?spec == dyn(oldObject).?spec &&
        dyn(object).?specs == dyn(oldObject).?specs &&
        dyn(object).?subjects == dyn(oldObject).?subjects &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences.orValue([]).all(owner,
          oldObject.metadata.?ownerReferences.orValue([]).exists(old, old.uid == owner.uid)) &&
        ['update', 'patch'].exists(verb, authorizer.group(request.resource.group).resource(request.resource.resource)
          .subresource(request.?subResource.orValue('')).check(verb).allowed())
  validations:
    - expression: variables.namespaceDeletion || variables.garbageCollection || variables.bookkeeping
      message: >-
        writing an object of hedgerow's (by its hedgerow- name or its labels) or a mesh template needs the verb "manage"
        on namespaces in API group hedgerow.dev; use another name, or ask a platform admin
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-objects
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-objects
  validationActions: [Deny]
