"""What every detection network keeps of its output."""

LEAST_SCORE = 0.05
"""No detection has a lower score."""
MOST_CANDIDATES = 2000
"""The best boxes that enter non-maximum suppression. Each object in a crowd has several."""
MOST_DETECTIONS = 500
"""The best boxes that leave it."""
