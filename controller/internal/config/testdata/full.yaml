# Every key of the config.
version: 1
cluster:
  exclude: [kube-*, "platform-?"]
  dns: [{cidrs: [169.254.20.10]}, {any: true, ports: [5353/UDP]}]
  platform: [EKS, cilium]
  apiServer: [{cidrs: [192.0.2.10, "2001:db8::10"], ports: [8443]}]
  privateCIDRs: [203.0.113.0/24, "2600:1f00::/40"]
profiles:
  default:
    quota: {pods: 30, services.nodeports: null}
    containerDefaults: {limits: {cpu: 1}, requests: {memory: 64Mi}}
    namespaceLabels: {pod-security.kubernetes.io/enforce: baseline}
    network:
      isolate: both
      sameTenant: true
      internet: false
      apiServer: true
      cloudIdentity: false
      ingress: [{namespace: gateway, to: app=web}]
  large:
    extends: default
    quota: {pods: 200, requests.cpu: 32}
    network:
      ingress: [{apiServer: true, ports: [9443]}]
  unlimited:
    quota: none
    containerDefaults: none
tenants:
  acme:
    id: t-1042
    profile: large
    namespaces: [acme-dev, acme-prod]
    access:
      - clusterRole: edit
        groups: [acme-devs]
        users: [ops@example.com]
        serviceAccounts: [ci/deployer, runner]
    quota: {secrets: 100, services: null}
    containerDefaults: {limits: {memory: 1Gi}}
    namespaceLabels: {cost-centre: "0042"}
    network:
      internet: true
      ingress: [{any: true, ports: [https], to: app=shop}]
      egress:
        - cidrs: [10.20.0.0/16, "fd00:20::/48"]
          ports: [5432, 8000-8100, 53/UDP]
        - namespaceSelector: tier=shared
          podSelector: {app: cache}
meshes:
  main:
    namespace: istio-system
    enabled: true
    controlPlane: istiod
    mode: sidecar
    revision: 1-27
    networkMode: policy
    memberTraffic: tenant
    ingress: [{namespace: monitoring, ports: [15020]}]
    egress: [{namespace: tracing, ports: [4317]}]
    templates: share=members
    omitKeys: [deploy.example.com/*, build]
    namespaceLabels: {discovery: enabled}
    networkAttachment: istio-cni
    kiali: observability/console
messaging:
  events:
    untrusted: user-action-pod
    restart: true
    restartToken: a
    workloads: events-workloads
    tolerate: [legacy-*]
    brokers:
      - name: zookeeper
        preset: zookeeper
        podSelector: name=zookeeper
        clients: [{podSelector: "name in (kafka,invoker)"}]
      - name: kafka
        preset: strimzi
        podSelector: name=kafka
        remoteClients: role=producer
        clients:
          - {namespace: monitoring, podSelector: app=prometheus, ports: [9404]}
      - name: custom
        podSelector: queue
        clientPorts: [7000]
        memberPorts: [7001/UDP]
notebooks:
  preset: odh
  podLabels: [notebook-name, example.com/lab]
  port: 8080
  from: [{namespace: [dashboard, gateway]}]
  proxyPort: 9443
connections:
  allow:
    - from: {namespace: [shop-prod, shop-dev], podSelector: app=checkout}
      to: {tenant: payments, podSelector: {app: backend}}
      ports: [9898, grpc]
    - {from: {any: true}, to: {namespaceSelector: exposed}, ports: 8080}
    - {from: {apiServer: true}, to: {namespace: hooks, podSelector: {}}}
    - {from: {tenant: analytics}, to: {cidrs: 10.20.3.4}, ports: [5432, 53/udp]}
    - {from: {tenant: payments}, to: {domains: [API.example.com., "*.example.org"]}, ports: [443]}
  never:
    - {from: {namespace: shop-staging}, to: {tenant: payments}}
