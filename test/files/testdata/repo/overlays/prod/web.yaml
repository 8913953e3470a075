apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
          env: [{name: DB_HOST, value: replaced}]
          resources: {limits: {cpu: "2"}}
