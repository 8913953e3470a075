# The ledgers are in the daemon's namespace, so a kustomization's `namespace` must move the reference to them too.
namespace:
  - {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/namespace}
