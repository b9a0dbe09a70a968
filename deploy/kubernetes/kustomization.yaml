# The workers alone: the broker, Redis and Node-RED are yours. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  # It needs KEDA. Without it, remove this line and set `replicas` in worker.yaml.
  - scaling.yaml
images:
  # Add `newName` with the place that you pushed the image to.
  - name: flowhand
    newTag: 0.1.0
configMapGenerator:
  # Any setting that is no secret. A change here rolls the workers.
  - name: flowhand
    literals:
      - FLOWHAND_MQTT_URL_FILE=/run/secrets/flowhand/mqtt-url
      - FLOWHAND_REDIS_URL_FILE=/run/secrets/flowhand/redis-url
      - OPENAI_API_KEY_FILE=/run/secrets/flowhand/model-key
      - FLOWHAND_METRICS_HOST=0.0.0.0
      - FLOWHAND_METRICS_PORT=9464
