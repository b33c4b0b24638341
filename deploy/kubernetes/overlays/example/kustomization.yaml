apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: clickmine
resources: [../../base]
components: [../../components/service-monitor, ../../components/keda]
images:
  - {name: clickmine, newName: registry.example/clickmine, newTag: 0.1.0}
configMapGenerator:
  - name: clickmine
    behavior: replace
    files: [clickmine.toml]
replacements:  # so that KEDA sees only this install's lag
  - source: {kind: StatefulSet, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.query]
        options: {delimiter: '"', index: 1}
