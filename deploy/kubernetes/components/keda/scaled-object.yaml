apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clickmine
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: clickmine}
  minReplicaCount: 2
  maxReplicaCount: 12  # more workers than partitions would idle
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 900}  # each move costs a restore
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(clickmine_lag_records{job="clickmine", stage="route"}) + sum(clickmine_waiting_sessions{job="clickmine"})
        threshold: "200000"
