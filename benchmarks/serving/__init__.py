"""What the service and wide benchmarks share: footage, a measured server, and cameras."""
