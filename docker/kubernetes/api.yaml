apiVersion: apps/v1
kind: Deployment
metadata:
  name: keepsight-api
spec:
  replicas: 2
  selector:
    matchLabels: { app: keepsight, role: api }
  template:
    metadata:
      labels: { app: keepsight, role: api }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set variables that start with KEEPSIGHT_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext: { runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001 }
      containers:
        - name: api
          image: keepsight
          args: [api, --host, 0.0.0.0]
          envFrom: [{ secretRef: { name: keepsight } }]
          env: [{ name: TMPDIR, value: /cache }]
          ports: [{ name: http, containerPort: 8000 }]
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            # Gives the Service time to stop sending requests here.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cache, mountPath: /cache }
            - { name: models, mountPath: /data/models }
      volumes: [{ name: cache, emptyDir: {} }, { name: models, emptyDir: {} }]
---
apiVersion: v1
kind: Service
metadata:
  name: keepsight
  labels: { app: keepsight, role: api }
spec:
  selector: { app: keepsight, role: api }
  ports: [{ name: http, port: 8000, targetPort: http }]
