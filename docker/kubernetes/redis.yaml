# The two Redis servers. For managed ones, leave this file out and change the URLs in the Secret.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: keepsight-state
spec:
  serviceName: keepsight-state
  replicas: 1
  selector:
    matchLabels: { app: keepsight, role: state }
  template:
    metadata:
      labels: { app: keepsight, role: state }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 999, fsGroup: 999 }
      containers:
        - name: valkey
          image: valkey/valkey:8.1-alpine
          command: [valkey-server, --requirepass, $(REDISCLI_AUTH), --dir, /data, --save, ""]
          args:
            [--appendonly, "yes", --appendfsync, always, --aof-use-rdb-preamble, "no", --maxmemory, 1gb]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: keepsight, key: REDIS_PASSWORD }
          readinessProbe:
            exec: { command: [sh, -c, valkey-cli ping | grep -q PONG] }
            periodSeconds: 2
          livenessProbe:
            tcpSocket: { port: 6379 }
          resources:
            # Rewriting the log can take as much again as `maxmemory`.
            requests: { cpu: 500m, memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keepsight-queue
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: keepsight, role: queue }
  template:
    metadata:
      labels: { app: keepsight, role: queue }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 999 }
      containers:
        - name: valkey
          image: valkey/valkey:8.1-alpine
          command: [valkey-server, --requirepass, $(REDISCLI_AUTH), --save, ""]
          args: [--maxmemory, 2gb]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: keepsight, key: REDIS_PASSWORD }
          readinessProbe:
            exec: { command: [sh, -c, valkey-cli ping | grep -q PONG] }
            periodSeconds: 2
          livenessProbe:
            tcpSocket: { port: 6379 }
          resources:
            requests: { cpu: 250m, memory: 2560Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: keepsight-state
  labels: { app: keepsight, role: state }
spec:
  selector: { app: keepsight, role: state }
  ports: [{ port: 6379 }]
---
apiVersion: v1
kind: Service
metadata:
  name: keepsight-queue
  labels: { app: keepsight, role: queue }
spec:
  selector: { app: keepsight, role: queue }
  ports: [{ port: 6379 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keepsight-redis
spec:
  podSelector:
    matchLabels: { app: keepsight }
    matchExpressions: [{ key: role, operator: In, values: [state, queue] }]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: keepsight }
