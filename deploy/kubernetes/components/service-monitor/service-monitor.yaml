apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: clickmine
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: clickmine}
  endpoints:
    - {port: metrics, interval: 15s}
