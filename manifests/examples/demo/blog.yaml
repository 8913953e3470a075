apiVersion: v1
kind: Namespace
metadata:
  name: blog
  labels:
    hedgerow.dev/tenant: globex
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: posts, namespace: blog}
spec:
  selector:
    matchLabels: {app: posts}
  template:
    metadata:
      labels: {app: posts}
    spec:
      containers:
        - name: posts
          image: example.com/posts
          ports: [{name: http, containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: posts, namespace: blog}
spec:
  selector: {app: posts}
  ports: [{name: http, port: 80, targetPort: http}]
