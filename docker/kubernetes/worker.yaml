apiVersion: apps/v1
kind: Deployment
metadata:
  name: keepsight-worker
spec:
  selector:
    matchLabels: { app: keepsight, role: worker }
  template:
    metadata:
      labels: { app: keepsight, role: worker }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set variables that start with KEEPSIGHT_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext: { runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001 }
      containers:
        - name: worker
          image: keepsight
          args: [worker]
          envFrom: [{ secretRef: { name: keepsight } }]
          env:
            - { name: TMPDIR, value: /cache }
            - { name: KEEPSIGHT_HEARTBEAT_FILE, value: /dev/shm/heartbeat }
          # A new pod compiles the tracker before its first heartbeat.
          startupProbe:
            exec: { command: [test, -e, /dev/shm/heartbeat] }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            exec: { command: [sh, -c, find /dev/shm/heartbeat -mmin -1 | grep -q .] }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cache, mountPath: /cache }
            - { name: models, mountPath: /data/models }
      volumes: [{ name: cache, emptyDir: {} }, { name: models, emptyDir: {} }]
---
# The two metrics must reach the external metrics API: see docs/operations.md.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keepsight-worker
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: keepsight-worker }
  minReplicas: 2
  maxReplicas: 32
  metrics:
    - type: External
      external:
        metric:
          name: keepsight_queue_depth
          selector: { matchLabels: { lane: frames } }
        target: { type: AverageValue, averageValue: "2" }
    - type: External
      external:
        # A session's videos run one after another, so sessions are what more workers can share.
        metric:
          name: keepsight_queue_sessions
          selector: { matchLabels: { lane: jobs } }
        target: { type: AverageValue, averageValue: "1" }
