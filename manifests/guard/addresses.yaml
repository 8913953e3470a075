# Who may write the objects from which hedgerow learns the addresses that every tenant may reach.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hedgerow-addresses
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  failurePolicy: Fail
  matchConstraints:
    # Where there is no OpenShift, anyone who may create namespaces can create the second.
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: [default, openshift-dns]}
    resourceRules:
      # The API server makes its EndpointSlice from the Endpoints.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [services, endpoints]
      - apiGroups: [discovery.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [endpointslices]
  matchConditions:
    # The name is the object's, because a deletecollection request has none.
    - name: api-server-or-dns
      expression: >-
        [object, oldObject].exists(o, o != null &&
          (request.namespace == 'default' ? 'kubernetes' : 'dns-default') in
          [string(o.metadata.name), string(o.metadata.?labels[?'kubernetes.io/service-name'].orValue(''))])
    # A holder of `manage` skips the policy, so not even an error in it can lock one out. The API server is one.
    - name: lacks-manage
      expression: "!authorizer.group('hedgerow.dev').resource('namespaces').check('manage').allowed()"
  validations:
    # The cluster's own controllers are known by their cluster-wide rights, which no Role can give.
    - expression: >-
        {'CREATE': ['create'], 'UPDATE': ['update', 'patch'], 'DELETE': ['delete']}[request.operation].exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource).check(verb).allowed())
      message: >-
        every tenant may reach the addresses of this Service, so writing it or its endpoints needs the verb "manage" on
        namespaces in API group hedgerow.dev; use another name, or ask a platform admin
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hedgerow-addresses
  labels:
    app.kubernetes.io/name: hedgerow
    app.kubernetes.io/component: guard
spec:
  policyName: hedgerow-addresses
  validationActions: [Deny]
