"""Measurements of pixels: patches, gradients and colours."""
