"""Tracking a stored video again."""

import pytest

from service.client import ApiError, Client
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


def test_edits_find_their_track_although_an_added_object_shifts_the_ids(client, job):
    late = job.rerun(keep_objects=False, objects=[boxed(5, 13, 8)]).wait()
    edits = [{"id": 1, "frame": 8, "label": "square"}, {"id": 1, "frame": 20, "end": True}]
    mended = late.rerun(objects=[boxed(0, 70, 44), boxed(15, 40, 30, id=1)], edits=edits)
    result = tracks(mended)
    [moved] = [track for track in result[15] if track.id == 2]
    assert moved.box.overlap(Box(40, 30, 16, 16)) > 0.9
    assert moved.label == "square"
    assert [[track.id for track in result[frame]] for frame in (19, 20)] == [[1, 2], [1]]
    assert [row.id for row in client.session(mended.session_id).tracks()] == [1, 2]
    assert tracks(mended.rerun()) == result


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
