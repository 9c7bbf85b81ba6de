"""Decoded video frames as BGR, whatever their colour matrix."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from service.media.errors import MediaError
from service.media.pictures import Pixels

# Matrix coefficients, by their numbers in ITU-T H.273.
_BT709, _YCGCO, _BT2020 = 1, 8, 9
# FFmpeg's scaler refuses the later ones. Each is taken as the nearest that it knows, which keeps
# brightness and nearly keeps colours.
_NEAREST = {10: _BT2020, 11: _BT709, 12: _BT709, 13: _BT709, 14: _BT2020, 15: _BT2020}
_FROM_YCGCO = np.array([[1, -1, -1, 256], [1, 1, 0, -128], [1, -1, 1, 0]], np.float32)


def as_bgr(frame: av.VideoFrame, converter: VideoReformatter) -> Pixels:
    matrix = frame.colorspace
    try:
        if matrix == _YCGCO:
            return _from_ycgco(frame, converter)
        if matrix in _NEAREST:
            frame.colorspace = _NEAREST[matrix]
        image = converter.reformat(frame, format="bgr24", threads=1).to_ndarray()
    except av.FFmpegError:
        raise MediaError(
            "invalid_video",
            f"The video's colours ({frame.format.name}, matrix {matrix}) cannot be converted. "
            "Encode it again as yuv420p with the colours of BT.709.",
        ) from None
    return cast(Pixels, np.ascontiguousarray(image))


def _from_ycgco(frame: av.VideoFrame, converter: VideoReformatter) -> Pixels:
    frame.colorspace = _BT709  # The planes are only brought to full size and full range.
    planes = converter.reformat(frame, format="yuv444p", dst_color_range="JPEG", threads=1)
    return cast(Pixels, cv2.transform(np.dstack(list(planes.to_ndarray())), _FROM_YCGCO))
