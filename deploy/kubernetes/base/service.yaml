apiVersion: v1
kind: Service
metadata:
  name: clickmine
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a restore is worth scraping
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
