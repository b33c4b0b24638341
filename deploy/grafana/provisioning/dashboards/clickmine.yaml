apiVersion: 1
providers:
  - {name: clickmine, type: file, options: {path: /etc/grafana/dashboards}}
