"""Cameras a core, a quiet camera's disk writes, and live counts, over RTSP.

python -m benchmarks.site [--only MEASURE...] [--write]
"""

import json
import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from benchmarks import peers
from benchmarks.multi.ours import LINES, true_crossings
from benchmarks.multi.sequences import PETS, Sequence
from benchmarks.serving.measured import Keepsight, cpu_seconds
from benchmarks.serving.options import PAGE, announced, machine, parse_options
from benchmarks.serving.storage import DAY, bytes_written, rewrite_log
from benchmarks.site import footage, loop
from benchmarks.tables import ROOT, publish, table
from tests.servers import Processes
from tracker_core import Box, Object, Tracker, warm_up
from tracker_core.networks.detection import load_detector

CROWD = "MOT16-09"
SETTLING_SECONDS = 15
SECONDS = 60
WRITING_SECONDS = 90


class Site(Processes):
    """An RTSP server, and a service that has relayed nothing yet."""

    def __init__(self, shared, folder):
        super().__init__(folder)
        self.data = shared / "data"
        self.address = footage.start_server(self)
        self.server = self.enter_context(Keepsight(self.folder / "server", workers=1))

    def clip(self, name):
        return Sequence(self.data / "multi" / name)

    def quiet_files(self):
        files = {name: self.folder / f"{name}.mp4" for name in ("street", "square", "clouds")}
        footage.emptied(files["street"], self.clip(CROWD))
        footage.emptied(files["square"], self.clip(PETS))
        footage.recorded(files["clouds"], self.data / "empty/PETS2001-lighting/video.mp4")
        return files

    @contextmanager
    def relay(self, names):
        lines = ", ".join(
            "{" + ", ".join(f"{key} = {json.dumps(line[key])}" for key in line) + "}"
            for line in LINES
        )
        cameras = "".join(f'[cameras.{n}]\nsource = "{self.address}/{n}"\n' for n in names)
        path = self.folder / "cameras.toml"
        path.write_text(f'detector = "people-vehicles"\nlines = [{lines}]\n{cameras}')
        env = {"KEEPSIGHT_DATA_DIR": str(self.server.data_dir)}
        relay = self.keepsight(
            "relay", "camera", "--config", path, "--url", self.server.url, env=env
        )
        yield relay
        assert relay.exit_code is None, self.log("relay")
        relay.kill()

    def frames(self, names):
        return sum(self.server.client.session(name).read()["last_frame"] for name in names)


def cameras(site):
    files = site.quiet_files() | {
        "crowd": footage.busy(site.folder / "crowd.mp4", site.clip(CROWD))
    }
    footage.play(site, files, site.address)
    with site.relay(files) as relay:
        addresses = [f"{site.address}/{name}" for name in files]
        time.sleep(2)  # The loop does not wait for its cameras.
        plain = site.start("loop", sys.executable, "-m", loop.__name__, *addresses)

        def clocks():
            ours = cpu_seconds(relay.pid), site.server.cpu()
            return *ours, cpu_seconds(plain.pid), len(site.log("loop"))

        time.sleep(SETTLING_SECONDS)
        before = clocks()
        time.sleep(SECONDS)
        after = clocks()
        plain.kill()
    relaying, serving, looping = (after[at] - before[at] for at in range(3))
    runs = defaultdict(list)
    for text in site.log("loop")[before[3] : after[3]].splitlines()[1:-1]:
        address, rows = json.loads(text)
        runs[address].append(rows)
    if sum(map(len, runs.values())) < 0.95 * len(files) * SECONDS * loop.RUNS_A_SECOND:
        raise SystemExit("The loop fell behind its cameras. Run this on an idle machine.")
    looping += sum(seconds for seconds, _ in _bytetrack(runs.values()))
    ours, theirs = (len(files) * SECONDS / cpu for cpu in (relaying + serving, looping))
    share = f"{ours:.1f}, with {relaying / (relaying + serving):.0%} of the CPU in the relay"
    yield (
        "720p cameras a core, one in four busy",
        share,
        f"{theirs:.1f}",
        f"{ours / theirs:.2f}×",
        "2×",
    )


def writes(site):
    files = site.quiet_files()
    footage.play(site, files, site.address)
    for name, kind in ("street", "a still camera"), ("clouds", "one under fast-changing light"):
        with site.relay([name]) as relay:
            time.sleep(SETTLING_SECONDS)
            pids = site.server.process.pid, relay.pid
            before, frames = sum(map(bytes_written, pids)), site.frames([name])
            time.sleep(WRITING_SECONDS)
            rewrite_log(site.server)
            size, frames = sum(map(bytes_written, pids)) - before, site.frames([name]) - frames
        site.server.client.session(name).delete()
        result = f"{size / WRITING_SECONDS * DAY / 1e9:.2f} GB a day"
        rate = f"{frames / WRITING_SECONDS:.1f} frames a second"
        yield f"Disk writes of {kind}", rate, "", result, "1 GB or less"


def counts(site):
    clips = {name: site.clip(name) for name in (PETS, CROWD)}
    files = {
        name: footage.busy(site.folder / f"{name}.mp4", clip, footage.LEAD_SECONDS)
        for name, clip in clips.items()
    }
    with site.relay(files):
        site.wait_for(site.server.process, lambda: site.log("relay").count("Sending") == len(files))
        footage.play(site, files, site.address, once=True).wait(3600)
        time.sleep(2)
    client, network = site.server.client, load_detector("people-vehicles")
    true, live, uploaded, looped = Counter(), Counter(), Counter(), Counter()
    for name, path in files.items():
        session = client.create_session(detector="people-vehicles", lines=LINES)
        session.upload(path).wait()
        [(_, paths)] = _bytetrack([list(loop.detections(path, network))])
        for tally, events in (
            (true, true_crossings(clips[name])),
            (live, client.session(name).events()),
            (uploaded, session.events()),
            (looped, _crossings(paths)),
        ):
            tally.update((name, event.line, event.direction) for event in events if event.line)
    ours, theirs = (((each - true) + (true - each)).total() for each in (live, looped))
    name = f"Miscounted crossings, of {true.total()} true ones"
    yield name, ours, theirs, f"{ours - theirs:+}", "0 or less"
    gap = f"{live.total() / uploaded.total() - 1:+.1%}"
    yield "Live crossings against uploaded ones", live.total(), uploaded.total(), gap, "Within 5%"


def _bytetrack(cameras):
    return peers.call("benchmarks.site.bytetrack", [list(cameras), loop.RUNS_A_SECOND])


def _crossings(paths):
    """Counted by Keepsight's own rule, as the true paths are, with each path as a drawn box."""
    for path in paths:
        tracker = Tracker(lines=LINES, fps=loop.RUNS_A_SECOND, forget_after=3600)
        for run, left, top, right, bottom in path:
            given = Object(
                Box(left, top, right - left, bottom - top), id=1 if tracker.tracks else None
            )
            yield from tracker.update(objects=[given], frame=run, size=footage.SIZE).events


MEASURES = {"cameras": cameras, "writes": writes, "counts": counts}


def main():
    options, rows = parse_options(__doc__, list(MEASURES)), []
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(options.shared / "models")
    os.environ |= peers.ONE_THREAD | {"PYTHONPATH": str(ROOT)}
    warm_up()
    for name in announced(options.only):
        with tempfile.TemporaryDirectory() as folder, Site(options.shared, Path(folder)) as site:
            rows += MEASURES[name](site)
    header = ["Measure", "Keepsight", "Compared with", "Result", "Target"]
    publish(PAGE, "site", f"{table(header, rows)}\n\n{machine()}", options.write)


if __name__ == "__main__":
    main()
