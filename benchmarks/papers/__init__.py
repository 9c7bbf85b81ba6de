"""The experiments of Han et al. and of Dai et al. Each module returns its tables by name."""
