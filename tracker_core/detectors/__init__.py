"""The sources of detections, behind one protocol."""
