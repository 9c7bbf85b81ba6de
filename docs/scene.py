"""Makes the README's picture: `python docs/scene.py`."""

from itertools import islice
from pathlib import Path

from keepsight import Tracker
from service.cli.demo import LINE, ZONE
from service.clips.loop import Clip, track_clip
from service.media import scene
from service.media.drawing import Painter
from service.media.images import encode_jpeg

FRAME = 96

tracker = Tracker(lines=[LINE], zones=[ZONE])
painter = Painter(tracker.settings.zones, tracker.settings.lines)
pictures = islice(scene.pictures(), FRAME + 1)
for picture, result in track_clip(tracker, pictures, Clip({0: scene.objects()})):
    painted = painter.paint(picture.image, result)
Path(__file__).with_suffix(".jpg").write_bytes(encode_jpeg(painted))
