apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clickmine
spec:
  serviceName: clickmine
  replicas: 2
  podManagementPolicy: Parallel
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # their CLICKMINE_… variables could pass for settings
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: clickmine}
      containers:
        - name: worker
          image: clickmine
          args: [run, --config, /etc/clickmine/clickmine.toml]
          env:
            - name: CLICKMINE_INSTANCE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          envFrom:
            - secretRef: {name: clickmine-kafka, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/clickmine, readOnly: true}
            - {name: certificates, mountPath: /etc/clickmine-tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: clickmine}
        - name: certificates
          secret: {secretName: clickmine-tls, optional: true}
