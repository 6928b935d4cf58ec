# Not in kustomization.yaml, so that `kubectl delete -k` leaves the gateway's volume and the secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: tickside
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
