# Who may write a pod setting, which decides what runs in the pods of a team's users.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-pod-settings
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    # It matches the object before or after, so adding and removing the label both count.
    objectSelector:
      matchLabels:
        hedgerow.dev/pod-setting: "true"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [configmaps]
  matchConditions:
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    - name: team
      expression: >-
        'hedgerow.dev/team' in namespaceObject.metadata.labels ?
        namespaceObject.metadata.labels['hedgerow.dev/team'] : ''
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
        object.?data == oldObject.?data &&
        object.?binaryData == oldObject.?binaryData &&
        object.?immutable == oldObject.?immutable &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences.orValue([]).all(owner,
          oldObject.metadata.?ownerReferences.orValue([]).exists(old, old.uid == owner.uid)) &&
        ['update', 'patch'].exists(verb, authorizer.group(request.resource.group).resource(request.resource.resource)
          .check(verb).allowed())
  validations:
    - expression: >-
        variables.team == '' ||
        authorizer.group('hedgerow.dev').resource('teams').name(variables.team).check('use').allowed() ||
        variables.namespaceDeletion || variables.garbageCollection || variables.bookkeeping
      messageExpression: >-
        'writing a pod setting here needs the verb "use" on teams "' + variables.team +
        '" in API group hedgerow.dev; ask a platform admin'
      reason: Forbidden
    # One that was planted early would take effect when the namespace joins a team. Taking it away is harmless.
    - expression: >-
        variables.team != '' || object == null ||
        object.metadata.?labels[?'hedgerow.dev/pod-setting'].orValue('') != 'true' || variables.bookkeeping
      message: >-
        a pod setting in a namespace with no label hedgerow.dev/team needs the verb "manage" on namespaces in API group
        hedgerow.dev; put it in a team space
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-pod-settings
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-pod-settings
  validationActions: [Deny]
