apiVersion: v1
kind: Service
metadata:
  name: sidecar
spec:
  selector: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sidecar
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service's name could otherwise set a TICKSIDE_ variable
      terminationGracePeriodSeconds: 25 # preStop, then SIGTERM drains for up to 15 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532 # a Secret's files are root's; the group lets us read them
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
      containers:
        - name: sidecar
          image: tickside
          args: [serve, --listen, "0.0.0.0:8000"]
          env:
            - {name: TICKSIDE_GATEWAY, value: "http://gateway:8081"}
            - {name: TICKSIDE_GATEWAY_TOKEN_FILE, value: /var/lib/tickside/token/gateway-token}
            - {name: TICKSIDE_KEYS, value: /var/lib/tickside/keys/keys.json}
            - {name: TICKSIDE_ENABLE_WRITE, value: "false"}
          ports:
            - {name: http, containerPort: 8000}
          # /health is 200 while the gateway is down, so compute stays in service.
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: # keep listening until every node has stopped sending calls here
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1280Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          # Whole folders: a subPath mount would never see a revoked key.
          volumeMounts:
            - {name: keys, mountPath: /var/lib/tickside/keys, readOnly: true}
            - {name: token, mountPath: /var/lib/tickside/token, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: keys, defaultMode: 0440}
        - name: token
          secret: {secretName: gateway-token, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sidecar
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
