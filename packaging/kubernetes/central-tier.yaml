# A central tier: several pods behind one Service take writes over mutual TLS, and each keeps its spool on a volume claim.
# The certificate, which must be valid for the Service's name, and the authority of the senders' certificates:
#   kubectl create secret generic spillway-central-tls --from-file=tls.crt --from-file=tls.key --from-file=ca.crt
# The token: kubectl create secret generic influx --from-file=token=FILE
apiVersion: v1
kind: ConfigMap
metadata:
  name: spillway-central
data:
  spillway.yaml: |
    listeners:
      - listen: https://0.0.0.0:8187
        tls: {cert_file: tls.crt, key_file: tls.key, client_ca_file: ca.crt}  # read again when the Secret changes
    connections:
      main:
        url: http://influxdb:8086
        api: v2
        org: my-org
        token_file: token
    databases:
      metrics:
        connection: main
        jitter_ms: 500
        shutdown_ms: 10000
        spool:
          max_bytes: 8GiB
    shutdown_linger_ms: 5000  # until the Service has stopped sending new connections here
    admin:
      listen: 0.0.0.0:8095  # for the probes and Prometheus, which see counters only
    log:
      format: json
---
apiVersion: v1
kind: Service
metadata:
  name: spillway-central
spec:
  selector: {app: spillway-central}
  # One sender's lines go through one pod, and so keep their order, for as long as that pod is ready.
  sessionAffinity: ClientIP
  ports:
    - {name: https, port: 8187, targetPort: https}
---
# Gives each pod a name of its own, such as spillway-central-0.spillway-central-pods.
apiVersion: v1
kind: Service
metadata:
  name: spillway-central-pods
spec:
  clusterIP: None
  selector: {app: spillway-central}
  ports:
    - {name: https, port: 8187, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-central
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: spillway-central}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: spillway-central
spec:
  replicas: 3
  serviceName: spillway-central-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: spillway-central}
  template:
    metadata:
      labels: {app: spillway-central}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8095"
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: spillway-central}
      containers:
        - name: spillway
          image: registry.example.com/spillway:0.2.0
          ports:
            - {name: https, containerPort: 8187}
            - {name: admin, containerPort: 8095}
          startupProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 1
            failureThreshold: 120
          # Neither fails when InfluxDB is down.
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: a file mounted that way never sees a new certificate.
            - {name: config, mountPath: /etc/spillway, readOnly: true}
            - {name: spool, mountPath: /var/lib/spillway}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: spillway-central}
              - secret: {name: spillway-central-tls}
              - secret:
                  name: influx
                  items: [{key: token, path: token}]
  volumeClaimTemplates:
    - metadata:
        name: spool
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}  # above the disk that `spillway check` reports
