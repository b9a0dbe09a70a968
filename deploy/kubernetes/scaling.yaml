# A conversation with work, running or waiting, has one entry in one of the two streams.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: flowhand-worker
spec:
  scaleTargetRef: {name: flowhand-worker}
  # Never 0: a worker is what moves requests from the broker into the streams. With 2, one outlasts a drain.
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: redis-streams
      name: tickets
      authenticationRef: {name: flowhand-scaler}
      # Conversations for each worker: half of FLOWHAND_CONCURRENCY, as the two lengths are not added up.
      metadata: {stream: "flowhand:tickets", streamLength: "128"}
    - type: redis-streams
      name: crowd
      authenticationRef: {name: flowhand-scaler}
      metadata: {stream: "flowhand:tickets:crowd", streamLength: "128"}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: flowhand-scaler
spec:
  secretTargetRef:
    - {parameter: address, name: flowhand-scaler, key: address}
    - {parameter: username, name: flowhand-scaler, key: username}
    - {parameter: password, name: flowhand-scaler, key: password}
