# It has no effect unless the cluster's network plugin enforces it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: flowhand-scratch
  labels: {app.kubernetes.io/name: flowhand-scratch}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: flowhand-scratch}
  # With no egress rule, nothing may leave, not even a DNS query.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: flowhand-worker}
      ports:
        - {protocol: TCP, port: 1880}
---
apiVersion: v1
kind: Service
metadata:
  name: flowhand-scratch
  labels: {app.kubernetes.io/name: flowhand-scratch}
spec:
  selector: {app.kubernetes.io/name: flowhand-scratch}
  ports:
    - {name: admin, port: 1880, targetPort: admin}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flowhand-scratch
  labels: {app.kubernetes.io/name: flowhand-scratch}
spec:
  # Never two, even in an update: workers take turns by the revision of its flows.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: flowhand-scratch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: flowhand-scratch}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # So that Node-RED is not process 1, which its watchdog could not kill.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 5
      # It looks up no names.
      dnsPolicy: None
      dnsConfig: {nameservers: [127.0.0.1]}
      securityContext:
        # The image gives its user by name, and Kubernetes can check only a number.
        runAsUser: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scratch
          image: nodered/node-red:4.1
          command: [node-red, --settings, /etc/flowhand/scratch/settings.js]
          env:
            - {name: FLOWHAND_EDITOR_HOST, value: 0.0.0.0}
            - {name: FLOWHAND_EDITOR_PORT, value: "1880"}
            - {name: NODE_OPTIONS, value: --max-old-space-size=256}
          ports:
            - {name: admin, containerPort: 1880}
          startupProbe:
            httpGet: {path: /auth/login, port: admin}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /auth/login, port: admin}
            periodSeconds: 2
            timeoutSeconds: 5
          # For a hang that the watchdog misses.
          livenessProbe:
            httpGet: {path: /auth/login, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/flowhand/scratch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: flowhand-scratch}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
