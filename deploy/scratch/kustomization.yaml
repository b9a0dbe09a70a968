# Adds the scratch Node-RED to deploy/kubernetes. Kustomize reads settings.js only from this folder.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - kubernetes.yaml
configMapGenerator:
  - name: flowhand-scratch
    files: [settings.js]
    options:
      labels: {app.kubernetes.io/name: flowhand-scratch}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: flowhand-worker
      spec:
        template:
          spec:
            containers:
              - name: worker
                env:
                  - {name: FLOWHAND_REHEARSAL_URL, value: "http://flowhand-scratch:1880"}
