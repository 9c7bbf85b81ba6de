import io

import av
import pytest

from service.media import scene
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames
from tests.api.support import (
    BOXES,
    OBJECTS,
    box,
    jpeg,
    library_job_results,
    lines,
    ok,
    refused,
    video,
)
from tests.media import samples


def as_matroska(mp4):
    file = io.BytesIO()
    with av.open(io.BytesIO(mp4)) as source, av.open(file, "w", "matroska") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return file.getvalue()


def test_a_job_gives_the_results_of_the_library(api, session):
    response = session.upload(video(), box=BOXES)
    job = api.finished(ok(response, 202))
    assert response.headers["location"] == f"/v1/jobs/{job['id']}"
    assert (job["status"], job["frames_done"], job["frames_total"]) == ("done", 20, 20)
    expected = library_job_results(20)
    assert api.job_results(job) == expected
    assert api.job_results(job, **{"from": 4, "to": 6}) == expected[4:7]
    mot = api.get(f"/v1/jobs/{job['id']}/results?format=mot")
    assert mot.text.startswith("1,1,60.00,200.00,40.00,100.00,")
    assert ok(session.get())["tracks"] == expected[-1]["tracks"]


def test_videos_and_frames_continue_one_session(api, session):
    ok(session.scene_frame(0))
    jobs = [ok(session.upload(video(), start_time=start), 202) for start in (100, 100.8)]
    jobs = [api.finished(job) for job in jobs]
    assert [job["first_frame"] for job in jobs] == [1, 21]
    second = api.job_results(jobs[1])
    assert (second[0]["frame"], second[0]["timestamp"]) == (0, 100.8)
    assert [track["id"] for track in second[-1]["tracks"]] == [1, 2, 3]
    assert ok(session.frame(jpeg(20)))["frame"] == 41
    merged = lines(session.get("/results"))
    assert [result["frame"] for result in merged] == list(range(42))
    assert lines(session.get("/results", **{"from": 20, "to": 22})) == merged[20:23]
    first = ok(session.get("/jobs", limit=1))
    assert first["items"] + ok(session.get("/jobs", cursor=first["next_cursor"]))["items"] == jobs


def test_a_form_brings_late_objects_and_detections(api, session):
    rows = [
        f"{n + 1},-1,{b.x},{b.y},{b.width},{b.height},0.9"
        for n in range(20)
        for b in scene.boxes(n)[1:2]
    ]
    late = {"box": box(20, 10, 30, 30), "frame": 10, "label": "sign"}
    meta = {"objects": [late], "width": scene.WIDTH // 2, "height": scene.HEIGHT // 2}
    job = api.finished(ok(session.upload_form(video(), meta, detections="\r\n".join(rows)), 202))
    results = api.job_results(job)
    assert [track["detection_index"] for track in results[9]["tracks"]] == [0]
    assert (results[10]["tracks"][1]["label"], results[10]["tracks"][1]["box"]) == (
        "sign",
        box(40, 20, 60, 60),
    )


def test_the_motion_detector_needs_no_boxes(api):
    session = api.session(detector="motion")
    job = api.finished(ok(session.upload(video(60)), 202))
    assert {track["label"] for track in api.job_results(job)[-1]["tracks"]} == {"motion"}


@pytest.mark.parametrize(
    ("meta", "files", "code", "cause"),
    [
        (None, {}, "nothing_to_track", "nothing"),
        ({"objects": [{"box": box(5000)}]}, {}, "invalid_box", "5000"),
        ({"object": []}, {}, "invalid_request", "object"),
        (None, {"detections": "1,-1,5,5,9,9,1\n2,-1,5,5,9,9,88"}, "invalid_detections", "ine 2"),
    ],
)
def test_a_bad_upload_is_refused(session, meta, files, code, cause):
    assert cause in refused(session.upload_form(video(), meta, **files), 422, code)["detail"]
    assert ok(session.get("/jobs"))["items"] == []


def test_an_idempotency_key_makes_one_job(api, session):
    job = ok(session.upload(video(), key="clip", box=BOXES), 202)
    assert ok(session.upload(video(), key="clip", box=BOXES), 202)["id"] == job["id"]
    refused(session.upload(video(), key="clip", box=BOXES[0]), 409, "idempotency_conflict")
    api.finished(job)
    assert ok(session.get())["last_frame"] == 19


def test_a_cut_video_fails_and_keeps_its_results(api, session):
    whole = as_matroska(video())
    job = api.finished(ok(session.upload(whole[: len(whole) * 4 // 5], box=BOXES), 202))
    assert (job["status"], job["error"]["code"]) == ("failed", "damaged_video")
    assert 0 < len(api.job_results(job)) == job["frames_done"] < 20
    assert api.get(f"/v1/jobs/{job['id']}/video").status_code == 200
    assert ok(session.frame(jpeg(0)))["frame"] == job["frames_done"]


def test_the_video_comes_drawn_or_plain_and_in_ranges(api, session):
    job = api.finished(ok(session.upload_form(video(), {"objects": OBJECTS}), 202))
    url = f"/v1/jobs/{job['id']}/video"
    assert api.get(url, params={"wait": False}).status_code == 202
    drawn, plain = api.get(url).content, api.get(url, params={"tracks": False}).content
    marked, clean = (list(read_frames(io.BytesIO(data), MAX_PIXELS)) for data in (drawn, plain))
    assert len(marked) == len(clean) == 20
    errors = [abs(p[5].image.astype(int) - scene.image(5)).mean() for p in (marked, clean)]
    assert errors[0] > errors[1] < 5
    for wanted, piece in (("10-19", drawn[10:20]), ("99-", drawn[99:]), ("-7", drawn[-7:])):
        response = api.get(url, headers={"Range": f"bytes={wanted}"})
        assert (response.status_code, response.content) == (206, piece)
    assert api.get(url, headers={"Range": f"bytes={len(drawn)}-"}).status_code == 416


def test_a_preview_is_the_first_picture(api):
    picture = decode_image(api.post("/v1/previews", content=video()).content, MAX_PIXELS)
    assert abs(picture.astype(int) - scene.image(0)).mean() < 5
    refused(api.post("/v1/previews", content=b"text"), 422, "invalid_video")


def test_a_damaged_video_is_finished_with_warnings(api, session):
    data = samples.video("mjpeg", "avi", pixels="yuvj420p")
    damaged = samples.zeroed(data, *samples.packets(data)[10])
    files = {"video": damaged, "detections": "frame,x,y,w,h\r\n".encode("utf-16")}
    job = api.finished(ok(api.post(f"{session.path}/videos", files=files), 202))
    assert (job["status"], job["frames_done"], job["frames_skipped"]) == ("done", 24, 1)
    assert [warning["code"] for warning in job["warnings"]] == ["no_detections", "frames_skipped"]
    assert len(samples.read(api.get(f"/v1/jobs/{job['id']}/video").content)) == 24
