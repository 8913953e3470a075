apiVersion: v1
kind: ConfigMap
metadata:
  name: hedgerow-config
  namespace: hedgerow-system
data:
  config.yaml: |
    version: 1
    meshes:
      main:
        namespace: istio-system
        controlPlane: istiod   # new members wait until this Deployment, or their revision's, is available
        ingress: [{namespace: istio-ingress}]   # gateways outside istio-system
        # egress: [{namespace: istio-egress}]
        # kiali: none   # or Kiali will show only this mesh
        # mode: ambient
        # revision: 1-27
        # networkAttachment: istio-cni   # for Maistra or an older Istio CNI under Multus
