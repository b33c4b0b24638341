apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/name: clickmine}
    includeSelectors: true
resources: [statefulset.yaml, service.yaml, disruption-budget.yaml]
configMapGenerator:
  - name: clickmine
    files: [clickmine.toml]
