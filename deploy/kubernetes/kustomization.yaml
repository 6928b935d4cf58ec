apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tickside
resources: [gateway.yaml, sidecar.yaml, network.yaml]
configMapGenerator:
  # Its name gains a hash, so applying a changed file restarts the gateway.
  - {name: gateway-config, files: [config.yaml]}
images:
  # Where you pushed the image.
  - {name: tickside, newName: registry.example.com/tickside, newTag: 0.1.0}
