# The workers and the gateway: the broker, Redis and Node-RED are yours. See docs/how-to/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - gateway.yaml
  # It needs KEDA. Without it, remove this line and set `replicas` in worker.yaml.
  - scaling.yaml
# For rehearsals, if your network plugin enforces NetworkPolicy:
# components: [../scratch]
images:
  # Add `newName` with the place that you pushed the image to.
  - name: flowhand
    newTag: 0.1.0
configMapGenerator:
  # Settings that are no secret. A change rolls the pods that read it. Limits and the key prefix go here, for both.
  - name: flowhand
    literals:
      - FLOWHAND_REDIS_URL_FILE=/run/secrets/flowhand/redis-url
      - FLOWHAND_HTTP_TOKENS_FILE=/run/secrets/flowhand/http-tokens
  - name: flowhand-gateway
    literals:
      - FLOWHAND_HTTP_HOST=0.0.0.0
      - FLOWHAND_HTTP_PORT=8780
  - name: flowhand-worker
    literals:
      - FLOWHAND_MQTT_URL_FILE=/run/secrets/flowhand/mqtt-url
      - OPENAI_API_KEY_FILE=/run/secrets/flowhand/model-key
      - FLOWHAND_METRICS_HOST=0.0.0.0
      - FLOWHAND_METRICS_PORT=9464
