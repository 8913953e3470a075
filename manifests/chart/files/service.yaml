apiVersion: v1
kind: Service
metadata:
  name: hedgerow-metrics
spec:
  selector:
    app.kubernetes.io/name: hedgerow
  ports:
    - name: metrics
      port: 8080
      targetPort: http
