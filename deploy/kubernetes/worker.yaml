apiVersion: apps/v1
kind: Deployment
metadata:
  name: flowhand-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: flowhand-worker}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: flowhand-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      # Longer than FLOWHAND_DRAIN_SECONDS.
      terminationGracePeriodSeconds: 40
      # A Service named flowhand-metrics would otherwise set FLOWHAND_METRICS_PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: flowhand-worker}
      containers:
        - name: worker
          image: flowhand
          args: [worker]
          envFrom:
            - configMapRef: {name: flowhand}
            - configMapRef: {name: flowhand-worker}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 90
          # Not /readyz: a restart does not help a worker whose Redis or broker is away.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flowhand, readOnly: true}
            - {name: cache, mountPath: /var/cache/flowhand}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: flowhand, defaultMode: 0440}
        # Each new pod downloads the embedding model into it.
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: flowhand-worker
spec:
  maxUnavailable: 1
  # While Redis is away no worker is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: flowhand-worker}
