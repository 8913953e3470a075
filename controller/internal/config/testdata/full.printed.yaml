version: 1
cluster:
  exclude: [kube-*, 'platform-?']
  dns:
    - {cidrs: [169.254.20.10/32], ports: [53, 53/UDP]}
    - {any: true, ports: [5353/UDP]}
  apiServer:
    - {cidrs: [192.0.2.10/32, '2001:db8::10/128'], ports: [8443]}
  privateCIDRs: [203.0.113.0/24, '2600:1f00::/40']
  backstop: false
  platform: [cilium, eks]
profiles:
  default:
    extends: none
    quota:
      configmaps: 60
      limits.cpu: 8
      limits.ephemeral-storage: 10Gi
      limits.memory: 16Gi
      persistentvolumeclaims: 15
      pods: 30
      requests.cpu: 4
      requests.memory: 8Gi
      requests.storage: 20Gi
      secrets: 60
      services: 10
      services.loadbalancers: 2
    containerDefaults:
      limits: {cpu: 1, memory: 500Mi}
      requests: {cpu: 100m, memory: 64Mi}
    namespaceLabels:
      pod-security.kubernetes.io/enforce: baseline
    network:
      isolate: both
      sameNamespace: true
      sameTenant: true
      internet: false
      apiServer: true
      cloudIdentity: false
      ingress:
        - {namespace: [gateway], to: app=web}
      egress: []
  large:
    extends: none
    quota:
      configmaps: 60
      limits.cpu: 8
      limits.ephemeral-storage: 10Gi
      limits.memory: 16Gi
      persistentvolumeclaims: 15
      pods: 200
      requests.cpu: 32
      requests.memory: 8Gi
      requests.storage: 20Gi
      secrets: 60
      services: 10
      services.loadbalancers: 2
    containerDefaults:
      limits: {cpu: 1, memory: 500Mi}
      requests: {cpu: 100m, memory: 64Mi}
    namespaceLabels:
      pod-security.kubernetes.io/enforce: baseline
    network:
      isolate: both
      sameNamespace: true
      sameTenant: true
      internet: false
      apiServer: true
      cloudIdentity: false
      ingress:
        - {namespace: [gateway], to: app=web}
        - {apiServer: true, ports: [9443]}
      egress: []
  unlimited:
    extends: none
    quota: {}
    containerDefaults:
      limits: {}
      requests: {}
    namespaceLabels:
      pod-security.kubernetes.io/enforce: baseline
    network:
      isolate: both
      sameNamespace: true
      sameTenant: true
      internet: false
      apiServer: true
      cloudIdentity: false
      ingress:
        - {namespace: [gateway], to: app=web}
      egress: []
tenants:
  acme:
    id: t-1042
    profile: large
    namespaces: [acme-dev, acme-prod]
    access:
      - {clusterRole: edit, groups: [acme-devs], users: [ops@example.com], serviceAccounts: [runner, ci/deployer]}
    quota: {secrets: 100, services: null}
    containerDefaults:
      limits: {memory: 1Gi}
    namespaceLabels: {cost-centre: "0042"}
    network:
      internet: true
      ingress:
        - {any: true, ports: [https], to: app=shop}
      egress:
        - {cidrs: [10.20.0.0/16, 'fd00:20::/48'], ports: [5432, 8000-8100, 53/UDP]}
        - {namespaceSelector: tier=shared, podSelector: app=cache}
meshes:
  main:
    namespace: istio-system
    enabled: true
    controlPlane: istiod
    mode: sidecar
    revision: 1-27
    networkMode: policy
    memberTraffic: tenant
    ingress:
      - {namespace: [monitoring], ports: [15020]}
    egress:
      - {namespace: [tracing], ports: [4317]}
    templates: share=members
    omitKeys: [deploy.example.com/*, build]
    namespaceLabels:
      discovery: enabled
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
        clientPorts: [2181]
        memberPorts: [2888, 3888]
        remoteClients: none
        clients:
          - {podSelector: 'name in (invoker,kafka)', ports: [2181]}
      - name: kafka
        preset: strimzi
        podSelector: name=kafka
        clientPorts: [9092, 9093]
        memberPorts: [9090, 9091]
        remoteClients: role=producer
        clients:
          - {namespaceSelector: {}, podSelector: strimzi.io/kind=cluster-operator, ports: [9090, 9091, 8443]}
          - {podSelector: 'app.kubernetes.io/name in (cruise-control,entity-operator,kafka-exporter),strimzi.io/kind=Kafka', ports: [9091]}
          - {namespace: [monitoring], podSelector: app=prometheus, ports: [9404]}
      - name: custom
        podSelector: queue
        clientPorts: [7000]
        memberPorts: [7001/UDP]
        remoteClients: all
        clients: []
notebooks:
  preset: odh
  podLabels: [example.com/lab, notebook-name]
  port: 8080
  from:
    - {namespace: [dashboard, gateway], ports: [8080]}
  proxyPort: 9443
connections:
  allow:
    - {from: {namespace: [shop-dev, shop-prod], podSelector: app=checkout}, to: {tenant: payments, podSelector: app=backend}, ports: [9898, grpc]}
    - {from: {any: true}, to: {namespaceSelector: exposed}, ports: [8080]}
    - {from: {apiServer: true}, to: {namespace: [hooks]}}
    - {from: {tenant: analytics}, to: {cidrs: [10.20.3.4/32]}, ports: [5432, 53/UDP]}
    - {from: {tenant: payments}, to: {domains: ['*.example.org', api.example.com]}, ports: [443]}
  never:
    - {from: {namespace: [shop-staging]}, to: {tenant: payments}}
