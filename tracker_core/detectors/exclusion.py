"""Where, and at which sizes, a session's own detector may start no track."""

import cv2
import numpy as np

from tracker_core.detectors.options import DetectorOptions
from tracker_core.geometry import clip
from tracker_core.values import Box, Size

_EDGE_SLACK = 1e-6


class Exclusion:
    def __init__(self, options: DetectorOptions) -> None:
        self._least_size = options.least_size
        self._polygons = [np.array(polygon, np.float32) for polygon in options.ignore]

    def excludes(self, box: Box, size: Size) -> bool:
        """Whether `box`, in a frame of this size, is too small or in an ignored area."""
        box = clip(box, *size)
        x, y = box.centre[0] / size[0], box.centre[1] / size[1]
        height = box.height / size[1]
        return height < self._least_size or self.ignores(x, y) or self.ignores(x, y + height / 2)

    def ignores(self, x: float, y: float) -> bool:
        """Whether a point, in fractions of the frame, is in an ignored area."""
        depths = (cv2.pointPolygonTest(polygon, (x, y), True) for polygon in self._polygons)
        return any(depth >= -_EDGE_SLACK for depth in depths)
