apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
components: [../../components/service-monitor, ../../components/keda]
images:
  - {name: clickmine, newName: registry.example/clickmine, newTag: 0.1.0}
configMapGenerator:
  - name: clickmine
    behavior: replace
    files: [clickmine.toml]
