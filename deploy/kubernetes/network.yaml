# Only sidecars and Prometheus reach the gateway. It may call out, to feeds and brokers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
          podSelector:
            matchLabels: {app.kubernetes.io/name: prometheus}
      ports:
        - {port: 8081}
---
# A sidecar calls only the gateway and DNS. Anyone in the cluster may call it, with a key.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sidecar
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: sidecar}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tickside, app.kubernetes.io/component: gateway}
      ports:
        - {port: 8081}
    - ports: # to anywhere, because a node's own DNS cache is not a pod
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
