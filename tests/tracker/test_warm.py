import subprocess
import sys

from tests.docs import ROOT

PROGRAM = """
from numba.core.dispatcher import Dispatcher
from tests.tracker.stage import DOOR, busy_frame, person, picture
from tracker_core import Detection, Tracker, warm_up

warm_up()
compile_ = Dispatcher.compile
Dispatcher.compile = lambda self, types: print(self, types) or compile_(self, types)
for detector in None, "motion":
    tracker = Tracker(detector=detector, lines=[DOOR])
    for frame in range(30):
        tracker = Tracker.from_bytes(tracker.to_bytes())
        tracker.update(**busy_frame(frame))
    tracker.add_track(picture(), person(9))
    tracker.update(picture(), detections=[])
    tracker.update(detections=[])
tracker = Tracker()
for frame in range(4):
    tracker.update(picture(person(frame)))
tracker.update(picture(person(4)), detections=[Detection(person(0))], detections_frame=0)
print("done")
"""


def test_no_kernel_is_compiled_or_loaded_after_warm_up():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=ROOT, text=True) == "done\n"
