# A namespace that hedgerow has no part in, with each sort of end.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db, namespace: app}
spec:
  podSelector: {matchLabels: {app: db}}
  ingress:
    - from: [{ipBlock: {cidr: 192.168.0.0/16}}]
      ports: [{port: 9187}]
    - from: [{podSelector: {matchLabels: {app: api, track: stable}}}]
      ports: [{port: sql}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: app}
spec:
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, ports: [{name: sql, containerPort: 5432}]}]
      initContainers: [{name: proxy, restartPolicy: Always, ports: [{name: admin, containerPort: 9901}]}]
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: app}
spec:
  clusterIP: 10.96.0.20
  selector: {app: db}
  ports: [{name: main, port: 15432, targetPort: sql}]
---
apiVersion: v1
kind: Service
metadata: {name: orphan, namespace: app}
spec: {selector: {app: gone}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: app}
spec: {template: {metadata: {labels: {app: api, track: stable}}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-aaa-1
  namespace: app
  labels: {app: api, track: stable, pod-template-hash: aaa}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-aaa, controller: true}]
status: {podIP: 10.244.0.5, podIPs: [{ip: 10.244.0.5}, {ip: "fd00::5"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-bbb-1
  namespace: app
  labels: {app: api, track: canary, pod-template-hash: bbb}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-bbb, controller: true}]
status: {podIP: 10.244.0.6}
---
apiVersion: v1
kind: Pod
metadata: {name: done, namespace: app, labels: {app: api, track: stable}}
status: {phase: Succeeded, podIP: 10.244.0.7}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: app}
spec: {template: {spec: {hostNetwork: true}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: agent, namespace: app}
