# Who may change hedgerow's labels, annotations and conditions on a Namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-namespaces
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # Both subresources can change labels and annotations too.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [namespaces, namespaces/status, namespaces/finalize]
  matchConditions:
    # A holder of `manage` skips the policy, so not even an error in it can lock one out.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  variables:
    - name: ours
      expression: "'(^|[.])hedgerow[.]dev/'"
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: oldLabels
      expression: "oldObject == null ? {} : oldObject.metadata.?labels.orValue({})"
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: conditions
      expression: object.?status.?conditions.orValue([]).filter(c, c.type.matches(variables.ours))
    - name: oldConditions
      expression: >-
        oldObject == null ? [] : oldObject.?status.?conditions.orValue([]).filter(c, c.type.matches(variables.ours))
    - name: changedLabels
      expression: >-
        variables.labels.filter(key, !(key in variables.oldLabels)) +
        variables.oldLabels.filter(key, !(key in variables.labels) || variables.labels[key] != variables.oldLabels[key])
    - name: changedAnnotations
      expression: >-
        variables.annotations.filter(key, !(key in variables.oldAnnotations)) +
        variables.oldAnnotations.filter(key,
          !(key in variables.annotations) || variables.annotations[key] != variables.oldAnnotations[key])
    # The record's JSON, cut where its annotations begin: after the labels or, if it has none, after the format.
    - name: applied
      expression: >-
        string(variables.oldAnnotations[?'hedgerow.dev/applied'].orValue(''))
        .replace('"format":1,', '}},').split('}},"annotations":{') + ['']
    # The labels that `use` is enough for, each with the resource that its value names.
    - name: resources
      expression: >-
        {'hedgerow.dev/tenant': 'tenants', 'hedgerow.dev/profile': 'profiles', 'hedgerow.dev/mesh': 'meshes',
        'hedgerow.dev/messaging': 'messagingstacks', 'hedgerow.dev/team': 'teams'}
    # A fence is asked for, or is on record: one outlasts its label for as long as its pods run.
    - name: fenced
      expression: >-
        'hedgerow.dev/messaging' in variables.labels ||
        variables.labels[?'hedgerow.dev/notebooks'].orValue('false') != 'false' ||
        variables.oldAnnotations[?'hedgerow.dev/applied'].orValue('').contains('"fences":[{')
    # What only `manage` may change. Other systems' labels and annotations count when `applied` records them. A label
    # that was there first is not recorded, so a tenant's pod security level is named as well. So is Istio's ambient
    # mode, whose tunnel leads to every port behind a fence.
    - name: reserved
      expression: >-
        variables.changedLabels.filter(key,
          key in ['hedgerow.dev/tenant', 'hedgerow.dev/messaging'] ? key in variables.oldLabels :
          key.matches(variables.ours) ? !(key in variables.resources || key.startsWith('client.hedgerow.dev/')) :
          key.startsWith('pod-security.kubernetes.io/enforce') && 'hedgerow.dev/tenant' in variables.oldLabels ||
          key == 'istio.io/dataplane-mode' && variables.fenced ||
          variables.applied[0].contains('"' + key + '":{"feature":')
        ).map(key, 'the label ' + key) +
        variables.changedAnnotations.filter(key,
          key.matches(variables.ours) || variables.applied[1].contains('"' + key + '":{"feature":')
        ).map(key, 'the annotation ' + key) +
        (
          variables.conditions.filter(c, !(c in variables.oldConditions)) +
          variables.oldConditions.filter(c, !(c in variables.conditions))
        ).map(c, 'the condition ' + c.type)
    # A namespace that becomes a tenant's, new or not, may bring only the strictest pod security level with it.
    - name: loosening
      expression: >-
        !('hedgerow.dev/tenant' in variables.changedLabels) ? [] :
        variables.labels.filter(key, key.startsWith('pod-security.kubernetes.io/enforce') &&
          !(variables.labels[key] in ['restricted', 'latest']))
    # Rules admit OpenShift's routers, monitoring and host network by these.
    - name: policyGroups
      expression: >-
        variables.changedLabels.filter(key,
          key.startsWith('policy-group.network.openshift.io/') || key == 'network.openshift.io/policy-group')
    # What the request takes up or gives up, each as resource/name.
    - name: used
      expression: >-
        variables.changedLabels.map(key, key in variables.resources && key in variables.labels,
          variables.resources[key] + '/' + variables.labels[key]) +
        variables.changedLabels.map(key, key in variables.resources && key in variables.oldLabels,
          variables.resources[key] + '/' + variables.oldLabels[key]) +
        variables.changedLabels.map(key, key.startsWith('client.hedgerow.dev/'), 'brokers/' + key.split('/')[1])
    # The same as [resource, name], sorted. A message evaluates the variables anew, and a map has no fixed order.
    - name: rights
      expression: >-
        size(variables.used) > 10 ? [] :
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(rank, rank < size(variables.used),
          variables.used.filter(a, size(variables.used.filter(b, b < a)) == rank)[0].split('/'))
    - name: refusals
      expression: >-
        variables.rights.map(right, 'this change of labels needs the verb "use" on ' + right[0] + ' "' + right[1] +
          '" in API group hedgerow.dev; ask a platform admin')
  validations:
    - expression: size(variables.reserved) == 0
      messageExpression: >-
        'changing ' + variables.reserved[0] +
        ' needs the verb "manage" on namespaces in API group hedgerow.dev; ask a platform admin'
      reason: Forbidden
    - expression: size(variables.loosening) == 0
      messageExpression: >-
        'giving a tenant a namespace with the label ' + variables.loosening[0] +
        ' needs the verb "manage" on namespaces in API group hedgerow.dev; leave it out, or ask a platform admin'
      reason: Forbidden
    # Otherwise ambient mode could be set first, and the fence asked for afterwards.
    - expression: >-
        !('hedgerow.dev/messaging' in variables.changedLabels) ||
        variables.labels[?'istio.io/dataplane-mode'].orValue('') != 'ambient' ||
        variables.applied[0].contains('"istio.io/dataplane-mode":{"feature":')
      message: >-
        a fence does not limit ports under the label istio.io/dataplane-mode=ambient, so asking for one here needs the
        verb "manage" on namespaces in API group hedgerow.dev; remove that label, or ask a platform admin
      reason: Forbidden
    # OpenShift's operators label their own namespaces. They are known by a right that no tenant has.
    - expression: >-
        size(variables.policyGroups) == 0 ||
        object.metadata.name.startsWith('openshift-') &&
        authorizer.group('rbac.authorization.k8s.io').resource('clusterrolebindings').check('create').allowed()
      messageExpression: >-
        'changing the label ' + variables.policyGroups[0] +
        ' needs the verb "manage" on namespaces in API group hedgerow.dev; ask a platform admin'
      reason: Forbidden
    # Without its finalizer a Namespace goes while its pods and Roles stay, and can be made again with no labels.
    # So it may neither lose that finalizer once it has a label of hedgerow's, nor get its first label without it.
    - expression: >-
        oldObject == null || 'kubernetes' in object.?spec.?finalizers.orValue([]) ||
        (variables.oldLabels.exists(key, key.matches(variables.ours)) ?
          !('kubernetes' in oldObject.?spec.?finalizers.orValue([])) :
          !variables.labels.exists(key, key.matches(variables.ours))) ||
        authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
      message: >-
        having a label of hedgerow's without the finalizer "kubernetes" needs the verb "manage" on namespaces in API
        group hedgerow.dev; ask a platform admin
      reason: Forbidden
    # An expression can afford only two authorizer checks, so there is one for each right, and a cap.
    - expression: size(variables.used) <= 10
      message: >-
        one request can be checked for at most 10 "use" rights; change the labels in several requests, or ask for the
        verb "manage" on namespaces in API group hedgerow.dev
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 0 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[0][0]).name(variables.rights[0][1])
        .check('use').allowed()
      messageExpression: variables.refusals[0]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 1 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[1][0]).name(variables.rights[1][1])
        .check('use').allowed()
      messageExpression: variables.refusals[1]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 2 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[2][0]).name(variables.rights[2][1])
        .check('use').allowed()
      messageExpression: variables.refusals[2]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 3 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[3][0]).name(variables.rights[3][1])
        .check('use').allowed()
      messageExpression: variables.refusals[3]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 4 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[4][0]).name(variables.rights[4][1])
        .check('use').allowed()
      messageExpression: variables.refusals[4]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 5 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[5][0]).name(variables.rights[5][1])
        .check('use').allowed()
      messageExpression: variables.refusals[5]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 6 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[6][0]).name(variables.rights[6][1])
        .check('use').allowed()
      messageExpression: variables.refusals[6]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 7 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[7][0]).name(variables.rights[7][1])
        .check('use').allowed()
      messageExpression: variables.refusals[7]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 8 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[8][0]).name(variables.rights[8][1])
        .check('use').allowed()
      messageExpression: variables.refusals[8]
      reason: Forbidden
    - expression: >-
        size(variables.rights) <= 9 ||
        authorizer.group('hedgerow.dev').resource(variables.rights[9][0]).name(variables.rights[9][1])
        .check('use').allowed()
      messageExpression: variables.refusals[9]
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-namespaces
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-namespaces
  validationActions: [Deny]
