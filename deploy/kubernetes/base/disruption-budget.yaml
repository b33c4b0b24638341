apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clickmine
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: clickmine}
