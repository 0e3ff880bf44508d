"""A real Kubernetes control plane, whose nodes are those of the stand-in for GKE."""
