apiVersion: apps/v1
kind: Deployment
metadata:
  name: hedgerow
spec:
  # One leads; the other keeps warm caches and takes over.
  replicas: 2
  # A leader that cannot serve is not ready, and must not keep the other pod from being replaced.
  strategy:
    rollingUpdate:
      maxUnavailable: 50%
  selector:
    matchLabels:
      app.kubernetes.io/name: hedgerow
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hedgerow
    spec:
      serviceAccountName: hedgerow
      nodeSelector:
        kubernetes.io/os: linux
      # The image names the user, so that OpenShift may choose another.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # ScheduleAnyway, so that a cluster of one node runs both replicas.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hedgerow
      containers:
        - name: hedgerow
          image: hedgerow
          imagePullPolicy: IfNotPresent
          args: [run]
          env:
            # The default of --namespace.
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  apiVersion: v1
                  fieldPath: metadata.namespace
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          # From docs/internals/performance.md. No CPU limit: throttling could delay a Lease renewal.
          resources:
            requests:
              cpu: 100m
              memory: 160Mi
            limits:
              memory: 768Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hedgerow
spec:
  maxUnavailable: 1
  # A replica that is not ready must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hedgerow
