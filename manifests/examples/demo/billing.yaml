apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels:
    hedgerow.dev/tenant: globex
    client.hedgerow.dev/events: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: invoices, namespace: billing}
spec:
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices}
    spec:
      containers:
        - name: invoices
          image: example.com/invoices
          env: [{name: POSTS_URL, value: "http://posts.blog"}]
          ports: [{name: http, containerPort: 8080}]
