apiVersion: apps/v1
kind: Deployment
metadata:
  name: flowhand-gateway
spec:
  # It keeps no state: a stream that one pod drops is resumed on the other.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: flowhand-gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: flowhand-gateway}
    spec:
      # Longer than the pause before the stop and FLOWHAND_DRAIN_SECONDS together.
      terminationGracePeriodSeconds: 40
      # A Service named flowhand-http would otherwise set FLOWHAND_HTTP_PORT.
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
            matchLabels: {app.kubernetes.io/name: flowhand-gateway}
      containers:
        - name: gateway
          image: flowhand
          args: [serve]
          envFrom:
            - configMapRef: {name: flowhand}
            - configMapRef: {name: flowhand-gateway}
          ports:
            - {name: http, containerPort: 8780}
          lifecycle:
            # Requests still arrive until every node knows that this pod has left the Service.
            preStop:
              exec: {command: [sleep, "5"]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flowhand, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: flowhand
            defaultMode: 0440
            # Not the model's key, nor the broker's login.
            items:
              - {key: redis-url, path: redis-url}
              - {key: http-tokens, path: http-tokens}
---
apiVersion: v1
kind: Service
metadata:
  name: flowhand-gateway
spec:
  selector: {app.kubernetes.io/name: flowhand-gateway}
  ports:
    - {name: http, port: 8780, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: flowhand-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: flowhand-gateway}
