apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, api.yaml, worker.yaml]
images:
  # Set newName to where you pushed the image of docker/Dockerfile.
  - { name: keepsight, newName: keepsight, newTag: 0.2.0 }
