# spillway as a native sidecar (Kubernetes 1.29 or later): it starts before the application and stops after it.
# The token: kubectl create secret generic influx --from-file=token=FILE
apiVersion: v1
kind: ConfigMap
metadata:
  name: spillway
data:
  spillway.yaml: |
    listeners:
      - listen: tcp://127.0.0.1:8094
      - listen: udp://127.0.0.1:8094
      - listen: http://127.0.0.1:8186
    connections:
      main:
        url: http://influxdb:8086
        api: v2
        org: my-org
        token_file: token  # relative to this file; read again when the Secret changes
    databases:
      metrics:
        connection: main
        jitter_ms: 500
        shutdown_ms: 25000
        spool:
          max_bytes: 512MiB
          ephemeral: true  # an emptyDir dies with the pod, so keep retrying until shutdown_ms
        dead_letter_bytes: 32MiB
    tags:
      pod: ${POD_NAME}
    admin:
      listen: 0.0.0.0:8095  # for the probes and Prometheus, which see counters only
    log:
      format: json
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8095"
    spec:
      # Shared by both: 30 seconds for the application's stop, then spillway's shutdown_ms.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: spillway
          image: registry.example.com/spillway:0.2.0
          restartPolicy: Always
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: spillway-admin, containerPort: 8095}
          # The application starts once this has passed.
          startupProbe:
            httpGet: {path: /readyz, port: 8095}
            periodSeconds: 1
            failureThreshold: 30
          # Neither fails when InfluxDB is down.
          readinessProbe:
            httpGet: {path: /readyz, port: 8095}
          livenessProbe:
            httpGet: {path: /healthz, port: 8095}
          resources:
            requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 640Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: a file mounted that way never sees a new token.
            - {name: spillway-config, mountPath: /etc/spillway, readOnly: true}
            - {name: spillway-spool, mountPath: /var/lib/spillway}
      containers:
        - name: app
          image: registry.example.com/app:1.0
          env:
            - {name: INFLUX_URL, value: "http://127.0.0.1:8186"}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: spillway-config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: spillway}
              - secret:
                  name: influx
                  items: [{key: token, path: token}]
        # The pod is evicted past this size, so keep it above the disk that `spillway check` reports.
        - name: spillway-spool
          emptyDir: {sizeLimit: 640Mi}
