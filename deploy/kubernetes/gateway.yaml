apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 8081, targetPort: http}
---
# A StatefulSet stops the old pod before it starts the new one, whatever the cause. A Deployment
# with Recreate does so only for an update, and after an eviction could run two gateways at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
spec:
  replicas: 1 # never more: each would have its own volume and its own state
  serviceName: gateway
  selector:
    matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: gateway}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8081"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service's name could otherwise set a TICKSIDE_ variable
      terminationGracePeriodSeconds: 20 # SIGTERM drains for up to 15 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532 # volumes are root's; the group lets us in
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: tickside
          args: [gateway, --listen, "0.0.0.0:8081"]
          env:
            - {name: TICKSIDE_GATEWAY_TOKEN_FILE, value: /var/lib/tickside/token/gateway-token}
            - {name: TICKSIDE_STATE_DIR, value: /var/lib/tickside/state}
            - {name: TICKSIDE_CONFIG, value: /etc/tickside/config.yaml}
          envFrom: # the brokers' secrets that the config names
            - secretRef: {name: broker-secrets, optional: true}
          ports:
            - {name: http, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/tickside/state}
            - {name: token, mountPath: /var/lib/tickside/token, readOnly: true}
            - {name: config, mountPath: /etc/tickside, readOnly: true}
      volumes:
        - name: token
          secret: {secretName: gateway-token, defaultMode: 0440}
        - name: config
          configMap: {name: gateway-config}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
