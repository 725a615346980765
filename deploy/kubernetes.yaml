# Two gpu-equity servers, one GPU each. docs/operations.md explains the choices.
# Needs an image built from Dockerfile.cuda, and two secrets:
#   kubectl create secret generic gpu-equity-tokens --from-file=tokens
#   kubectl create secret tls gpu-equity-tls --cert=server.pem --key=server.key
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-equity
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # a surge would need a spare GPU
  selector:
    matchLabels: { app: gpu-equity }
  template:
    metadata:
      labels: { app: gpu-equity }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or the service's name would add GPU_EQUITY_* variables
      terminationGracePeriodSeconds: 130
      tolerations: # GPU nodes usually have this taint, to keep other pods off them
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: server
          image: gpu-equity:0.1.0 # your registry's copy
          env:
            - { name: GPU_EQUITY_BACKEND, value: cuda } # fail rather than fall back to the CPU
            - { name: GPU_EQUITY_LISTEN, value: "0.0.0.0:50051" }
            - { name: GPU_EQUITY_HEALTH_LISTEN, value: "0.0.0.0:50052" }
            - { name: GPU_EQUITY_METRICS_LISTEN, value: "0.0.0.0:9464" }
            - { name: GPU_EQUITY_TOKEN_FILE, value: /secrets/auth/tokens }
            - { name: GPU_EQUITY_TLS_CERT, value: /secrets/tls/tls.crt }
            - { name: GPU_EQUITY_TLS_KEY, value: /secrets/tls/tls.key }
            - { name: GPU_EQUITY_DRAIN_SECONDS, value: "120" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: health, containerPort: 50052 }
            - { name: metrics, containerPort: 9464 }
          # The kubelet's gRPC probes do not use TLS, so they use the health port.
          startupProbe:
            grpc: { port: 50052 }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150 # the ports open once every kernel is compiled
          readinessProbe:
            grpc: { port: 50052 }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: { port: 50052 }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "4", memory: 16Gi }
            limits: { memory: 16Gi, nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: tokens, mountPath: /secrets/auth, readOnly: true }
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
      volumes:
        - name: tokens
          secret: { secretName: gpu-equity-tokens }
        - name: tls
          secret: { secretName: gpu-equity-tls }
---
apiVersion: v1
kind: Service
metadata:
  name: gpu-equity
spec:
  # Headless, so that a client sees every pod and balances call by call. Behind one cluster IP,
  # all of a client's calls would share one connection to one pod.
  clusterIP: None
  selector: { app: gpu-equity }
  ports:
    - { name: grpc, port: 50051, appProtocol: grpc }
