import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import pytest

from service.formats.exports import decode_result
from service.media import scene
from service.media.encoding import write_video
from tests.docs import ROOT
from tests.media.samples import difference, packets, picture, read, video, zeroed
from tests.servers import wait_for
from tracker_core import Box, Object, Tracker

BOX = "--box=8,8,16,16"
COMMAND = [sys.executable, "-m", "service", "track"]
ENV = {**os.environ, "PYTHONPATH": str(ROOT)}


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "clip.mp4").write_bytes(video())
    rows = (f"{frame + 1},-1,{8 + frame},8,16,16,0.9\n" for frame in range(25))
    (tmp_path / "det.txt").write_text("".join(rows))
    (tmp_path / "frames").mkdir()
    for frame in range(12):
        cv2.imwrite(str(tmp_path / "frames" / f"{frame + 1}.png"), picture(frame))


def results(text):
    return [decode_result(line.encode()) for line in text.splitlines()]


def test_the_results_are_the_librarys(keepsight):
    done = keepsight("track", "clip.mp4", "--box", "a=b=8,8,16,16")
    tracker, objects = Tracker(), [Object(Box(8, 8, 16, 16), "a=b")]
    assert results(done.out) == [
        tracker.update(image, [] if frame else objects, timestamp=timestamp)
        for frame, timestamp, image in read(Path("clip.mp4").read_bytes())
    ]
    assert done.code == 0
    assert done.err.endswith("Frames: 25. Tracks: 1.\n")


def test_a_folder_is_timed_by_fps(keepsight):
    last = results(keepsight("track", "frames", BOX, "--fps", 10, "--engine", "parts").out)[-1]
    assert (last.frame, last.timestamp) == (11, 1.1)
    assert last.tracks[0].box.overlap(Box(19, 8, 16, 16)) > 0.5


def test_detections_lines_zones_and_settings(keepsight):
    zone = {"name": "bay", "points": [[0.3, 0], [1, 0], [1, 1], [0.3, 1]], "loiter_after": 0.1}
    Path("settings.json").write_text("\ufeff" + json.dumps({"zones": [zone]}), encoding="utf-8")
    lines = ["--line", "0.3,0,0.3,1", "--line", "door=0.3,0,0.3,1,1,0.5"]
    done = keepsight(
        "track", "clip.mp4", "--detections=det.txt", "--settings=settings.json", *lines
    )
    assert "Line 'line 1': 0 in, 1 out.\nLine 'door': 1 in, 0 out.\nZone 'bay': 1 ent" in done.err
    assert '"loitering"' in done.out


def test_motion_is_tracked_when_nothing_else_is_given(keepsight):
    write_video(Path("scene.mp4"), (one for one in scene.pictures() if one.frame < 60))
    done = keepsight("track", "scene.mp4")
    tracks = results(done.out)[-1].tracks
    assert {track.label for track in tracks} == {"motion"}
    assert done.err.startswith("Using the motion detector, as people-vehicles is not installed.")
    for box in scene.boxes(59):
        assert max(track.box.overlap(box) for track in tracks) > 0.4


@pytest.mark.parametrize(
    ("options", "start"),
    [
        (["-o", "out.CSV"], "frame,"),
        (["-o", "out.txt"], "1,1,8.00"),
        (["-o", "out.xml"], "<?xml"),
        (["-o", "out"], '{"frame"'),
        (["-o", "out.csv", "--format", "mot"], "1,1,8.00"),
    ],
)
def test_the_suffix_chooses_the_format(keepsight, options, start):
    assert keepsight("track", "frames", BOX, *options)[:2] == (0, "")
    assert Path(options[1]).read_text().startswith(start)


def test_the_video_has_the_tracks_drawn(keepsight):
    assert keepsight("track", "clip.mp4", BOX, "-o", os.devnull, "--video", "drawn.mp4").code == 0
    drawn = read(Path("drawn.mp4").read_bytes())
    assert len(drawn) == 25
    assert difference(drawn[0].image[22:26, 8:24], picture()[22:26, 8:24]) > 30
    assert difference(drawn[0].image[40:], picture()[40:]) < 5


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("clip.mp4 -o clip.mp4", 1, "would overwrite"),
        ("clip.mp4 --video link.mp4", 1, "would overwrite"),
        ("clip.mp4 --detections det.txt -o frames/../det.txt", 1, "would overwrite"),
        ("frames -o frames/3.png", 1, "would overwrite"),
        ("clip.mp4 -o new --video ./new", 1, "would overwrite"),
        ("clip.mp4 -o frames", 1, "is a folder"),
        ("clip.mp4 -o nowhere/out.csv", 1, "Cannot write nowhere/out.csv"),
        ("clip.mp4 --box 500,8,16,16 -o det.txt --video new.mp4", 1, "outside the 96×64"),
        ("clip.mp4 --detections clip.mp4", 1, "Line 1"),
        ("clip.mp4 --settings det.txt", 1, "not JSON"),
        ("clip.mp4 --engine best", 1, "'fused'"),
        ("clip.mp4 --fps 10", 1, "own timestamps"),
        ("clip.mp4 --zone 0,0,1,1", 1, "at least 3"),
        ("missing.mp4", 1, "missing.mp4: No such file"),
        ("rtsp://127.0.0.1/door", 1, "keepsight camera"),
        ("det.txt", 1, "not a video"),
        ("clip.mp4 --box 1,2,3", 2, "x,y,width,height"),
        ("clip.mp4 --line 48,0,48,64", 2, "fractions of the frame"),
        ("clip.mp4 --format yolo", 2, "'jsonl'"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(keepsight, arguments, code, message):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    Path("link.mp4").hardlink_to("clip.mp4")
    before = contents()
    done = keepsight("track", *arguments.split())
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)
    assert message in done.err
    assert contents() == before


def test_a_cut_video_leaves_valid_files_marked_as_partial(keepsight):
    whole = video("mjpeg", "avi", pixels="yuvj420p")
    Path("cut.avi").write_bytes(whole[: len(whole) * 3 // 4])
    for name in ("out.xml", "out.partial.xml"):
        Path(name).write_text("earlier")

    done = keepsight("track", "cut.avi", BOX, "-o", "out.xml", "--video", "drawn.mp4")
    frames = len(read(Path("drawn.partial.mp4").read_bytes()))
    assert done.code == 1
    assert f"cut short after {frames} frames" in done.err
    assert ElementTree.parse("out.partial-2.xml").findtext("meta/task/size") == str(frames)
    assert Path("out.xml").read_text() == Path("out.partial.xml").read_text() == "earlier"
    assert not Path("drawn.mp4").exists()


def test_an_interrupted_run_keeps_its_results_apart(tmp_path):
    (tmp_path / "long.h264").write_bytes(video(container="h264") * 4000)
    command = [*COMMAND, "long.h264", BOX, "-o", "out.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENV) as process:
        wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".keepsight-*")), 240)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert results((tmp_path / "out.partial.jsonl").read_text())[-1].frame > 10
    assert [path.name for path in tmp_path.glob("*out*")] == ["out.partial.jsonl"]
    assert not list(tmp_path.glob(".*"))


def test_damage_is_skipped_and_detections_of_the_whole_recording_stay_aligned(keepsight):
    data = video("mjpeg", "avi", pixels="yuvj420p")
    for start, size in packets(data)[8:14]:
        data = zeroed(data, start, size)
    Path("damaged.avi").write_bytes(data)
    done = keepsight("track", "damaged.avi", "--detections=det.txt")
    last = results(done.out)[-1]
    assert (done.code, last.frame, last.timestamp) == (0, 18, 0.96)
    assert max(track.box.x for track in last.tracks) == pytest.approx(32, abs=1.5)
    assert done.err.count("Warning") == 1
    assert "Warning: 6 frames were damaged or missing, and skipped, from 0.28 s on." in done.err


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "holds no detections"),
        ("1,-1,150,20,40,40,0.9", "outside the 96×64 video, up to 190×60"),
        ("1,-1,2,2,4,4,0.9\n9,-1,40,20,4,4,0.9", "top left 44×24 of the 96×64"),
        ("40,-1,8,8,16,16,0.9", "go on for 15 frames"),
        (
            "frame,x,y,w,h,label\n1,8,8,16,16,Person",
            "that 'door' counts. The file's labels include 'P",
        ),
    ],
)
def test_detections_that_do_not_fit_are_warned_of(keepsight, rows, cause):
    line = {"name": "door", "start": [0.5, 0], "end": [0.5, 1], "inside": [1, 0.5]}
    settings = json.dumps({"lines": [line | {"labels": ["person"]}]})
    Path("settings.json").write_text(settings, encoding="utf-16")
    Path("det.txt").write_text(rows)
    done = keepsight("track", "clip.mp4", "--detections=det.txt", "--settings=settings.json")
    assert done.code == 0
    assert cause in done.err


def test_counts_and_a_heat_map_are_written(keepsight):
    options = "--line=door=0.3,0,0.3,1,1,0.5 --start-time=2026-03-29T01:59:59.9 --interval=hour"
    options += " --time-zone=Europe/Paris --detections=det.txt --counts=counts.csv"
    for name in ("heat.png", "heat.json"):
        assert keepsight("track", "clip.mp4", *options.split(), "--heatmap", name).code == 0
    assert Path("counts.csv").read_text().splitlines()[1:] == [
        "2026-03-29T03:00:00+02:00,2026-03-29T04:00:00+02:00,line,door,,1,0,,,,"
    ]
    assert sum(map(sum, json.loads(Path("heat.json").read_text())["seconds"])) == pytest.approx(1)
    drawn = cv2.imread("heat.png")
    assert difference(drawn[23:25, 18:38], picture()[23:25, 18:38]) > 20
    assert difference(drawn[40:], picture()[40:]) < 5
