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
        # Records to route and clicks to mine. The overlay puts its own namespace in place of the first quoted word.
        query: >-
          sum({namespace="clickmine", job="clickmine", stage!="mine",
          __name__=~"clickmine_(lag_records|mining_lag_clicks)"})
        threshold: "200000"
