"""Tracking a stored video again."""

from itertools import islice

import httpx
import pytest

from service.client import ApiError, Client
from service.media.encoding import write_video
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames
from tests.media.samples import video
from tracker_core import Box

SQUARE = Box(8, 8, 16, 16)


def boxed(frame, x, y, **more):
    return {"frame": frame, "box": {"x": x, "y": y, "width": 16, "height": 16}, **more}


def tracks(job):
    return [result.tracks for result in job.wait().results()]


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


@pytest.fixture
def job(client):
    return client.create_session(forget_after=7).upload(video(), [SQUARE]).wait()


def test_a_rerun_keeps_all_else_and_outlives_its_source(client, job):
    before, again = tracks(job), job.rerun(settings={"time_zone": "Asia/Tokyo"})
    client.session(job.session_id).delete()
    assert tracks(again) == before
    settings = client.session(again.session_id).read()
    assert (settings["forget_after"], settings["time_zone"]) == (7, "Asia/Tokyo")


def ids(tracks):
    return [track.id for track in tracks]


def test_an_added_object_leaves_the_ids_as_they_were(client):
    job = client.create_session().upload(video(), {5: [Box(13, 8, 16, 16)]}).wait()
    edits = [{"id": 1, "frame": 8, "label": "square"}, {"id": 1, "frame": 20, "end": True}]
    mended = job.rerun(objects=[boxed(0, 70, 44), boxed(15, 40, 30, id=1)], edits=edits)
    result = tracks(mended)
    moved = result[15][0]
    assert moved.box.overlap(Box(40, 30, 16, 16)) > 0.9
    assert moved.label == "square"
    assert [ids(result[frame]) for frame in (0, 19, 20)] == [[2], [1, 2], [2]]
    assert ids(client.session(mended.session_id).tracks()) == [1, 2]
    assert tracks(mended.rerun()) == result


def test_edits_at_a_drawn_tracks_first_frame_change_its_start(job):
    edits = [{"id": 1, "frame": 0, "label": "corner"}]
    [moved] = tracks(job.rerun(objects=[boxed(0, 70, 44, id=1)], edits=edits))[0]
    assert (moved.id, moved.label, moved.box) == (1, "corner", Box(70, 44, 16, 16))
    ended = job.rerun(objects=[boxed(0, 70, 44)], edits=[{"id": 1, "frame": 0, "end": True}])
    assert {tuple(ids(each)) for each in tracks(ended)} == {(2,)}


def test_detections_start_no_track_on_what_an_ended_one_followed(client):
    rows = [f"{frame + 1},-1,{8 + frame},8,16,16,0.9" for frame in range(25)]
    rows += [f"{frame + 1},-1,70,44,16,16,0.9" for frame in range(12, 25)]
    job = client.create_session().upload(video(), detections="\n".join(rows).encode()).wait()
    assert ids(tracks(job)[-1]) == [1, 2]
    mended = job.rerun(edits=[{"id": 1, "frame": 8, "end": True}])
    for run in mended, mended.wait().rerun():
        assert [ids(tracks(run)[frame]) for frame in (7, 8, 11, 24)] == [[1], [], [], [2]]


def test_a_repeated_request_gives_the_same_job(server, job):
    def post(**body):
        url = f"{server.url}/v1/jobs/{job.id}/rerun"
        return httpx.post(url, json=body, headers={"Idempotency-Key": "once"}).json()

    for named in {}, {"id": f"named-{job.id}"}:
        assert post(**named)["id"] == post(**named)["id"]
        assert post(**named, settings={"forget_after": 3})["code"] == "idempotency_conflict"


def test_people_keep_their_ids_and_names_across_commits(seeing, shared, tmp_path):
    with (shared / "data" / "multi" / "PETS09-S2L1" / "video.mp4").open("rb") as file:
        write_video(tmp_path / "walkers.mp4", islice(read_frames(file, MAX_PIXELS), 20))

    def people(job):
        return {row.id: row.person for row in client.session(job.wait().session_id).tracks()}

    with Client(seeing.url) as client:
        session = client.create_session(detector="people-vehicles", remember=60)
        job = session.upload(tmp_path / "walkers.mp4")
        before = people(job)
        ann = f"{seeing.url}/v1/people/{before[1]}"
        httpx.patch(ann, json={"name": "Ann"}).raise_for_status()
        mended = job.rerun(objects=[boxed(0, 20, 20)])
        assert people(mended) == before | {len(before) + 1: None}
        session.delete()
        assert httpx.get(ann).json()["name"] == "Ann"
        client.session(mended.session_id).delete()


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"edits": [{"id": 9, "frame": 3, "end": True}]}, "track_not_found"),
        ({"objects": [boxed(0, 900, 900)]}, "invalid_box"),
        ({"settings": {"colour": 1}}, "invalid_request"),
        ({"keep_objects": False}, "nothing_to_track"),
    ],
)
def test_a_refused_rerun_leaves_no_session(client, job, changes, code):
    with pytest.raises(ApiError) as refusal:
        job.rerun(id=f"after-{job.id}", **changes)
    assert refusal.value.code == code
    with pytest.raises(ApiError, match="no session"):
        client.session(f"after-{job.id}").read()
