apiVersion: v1
kind: Service
metadata:
  name: hedgerow-metrics
spec:
  # A replica that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: hedgerow
  ports:
    - name: metrics
      port: 8080
      targetPort: http
