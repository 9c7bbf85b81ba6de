import io
import json
import re
import secrets
import threading
from itertools import chain
from types import SimpleNamespace

import pytest
import redis

from service.client import ApiError, Client
from service.media.encoding import write_video
from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS, Picture
from service.media.videos import read_frames
from service.relay.forwarding import Forwarder
from service.settings import ServiceSettings
from service.store import Store
from service.store.journal import Journal
from service.store.keys import SessionKey
from tests.api.support import Api, ok, refused
from tests.people.stage import DOOR, FPS, SETTINGS, car, walk
from tests.servers import Stack, wait_for

KEY, OTHER_KEY = secrets.token_hex(24), secrets.token_hex(24)


@pytest.fixture(scope="module")
def service(tmp_path_factory, shared):
    keys = f"ours:{KEY},theirs:{OTHER_KEY}"
    env = {"KEEPSIGHT_MODEL_DIR": str(shared / "models"), "KEEPSIGHT_API_KEYS": keys}
    with Stack(tmp_path_factory.mktemp("people"), env) as stack:
        stack.only_worker, api = stack.worker(), stack.api()
        stack.wait_until_ready(api)
        stack.url = api.url
        yield stack


@pytest.fixture
def client(service):
    with Client(service.url, KEY) as client:
        yield client
        for session in list(client.sessions()):
            session.delete()


@pytest.fixture
def api(service):
    with Api(service.url, KEY) as api:
        yield api


def camera(client, *scenes, **settings):
    session = client.create_session(**SETTINGS | {"site": "shop", "lines": [DOOR]} | settings)
    send(session, *scenes)
    return session


def send(session, *scenes):
    for image, found in chain(*scenes):
        session.track(image, detections=found)


def people_in(session):
    return [row.person for row in session.tracks()]


def pictures_on_disk(service):
    return list(service.data_dir.rglob("pictures/*"))


def signatures_in_redis(service):
    """The keys of visits, names and pictures, and the stored parts that hold a signature."""
    with redis.Redis.from_url(service.state.url) as state:
        kinds = "visits", "names", "event-pictures"
        keys = [key for kind in kinds for key in state.keys(f"keepsight:*:{kind}:*")]
        parts = [name.decode() for key in state.keys("*:state:*") for name in state.hkeys(key)]
        for key in state.keys("*:journal:*"):
            parts += Journal(state.lrange(key, 0, -1)).changes
        return keys + [name for name in parts if re.fullmatch(r"(signatures|figures)/.+", name)]


def code_of(call, *arguments, **options):
    with pytest.raises(ApiError) as refusal:
        call(*arguments, **options)
    return refusal.value.code


def test_a_site_shares_its_people_and_nobody_else_sees_them(service, client, walkers):
    ann, bob, _ = walkers
    door = camera(client, walk(ann[:7]), walk(bob))
    till = camera(client, walk(ann[7:]))
    elsewhere = camera(client, walk(ann), site="depot")
    first, second = people_in(door)
    assert people_in(till) == [first]
    assert len({first, second, *people_in(elsewhere)} - {None}) == 3

    listed = {person.id: person for person in client.people("shop")}
    assert listed.keys() == {first, second}
    visits = {(visit.session_id, visit.track_id) for visit in listed[first].visits}
    assert visits == {(door.id, 1), (till.id, 1)}
    assert listed[second].visits[0].last_timestamp == pytest.approx(31 / FPS)
    counts = door.counts("hour")
    assert (counts["people"], counts["periods"][0]["people"]) == (2, 2)

    with Client(service.url, OTHER_KEY) as stranger:
        assert list(stranger.people()) == stranger.search(ann[0]) == []
        assert code_of(stranger.person, first) == "person_not_found"
        theirs = camera(stranger, walk(ann))
        assert people_in(theirs) != [first]
        theirs.delete()

    listed[first].rename("=Ann <b>")
    yard = camera(client, walk(ann))
    door.delete()
    till.delete()
    person = client.person(first)
    assert (person.name, [visit.session_id for visit in person.visits]) == ("=Ann <b>", [yard.id])
    assert code_of(client.person, second) == "person_not_found"


def test_search_ranks_visits_by_a_track_or_a_picture(client, api, walkers):
    ann, bob, cy = walkers
    red, blue = car((20, 20, 200)), car((200, 60, 20))
    door = camera(client, walk(bob), walk(ann[:7]), walk(blue, red, label="vehicle"))
    till = camera(client, walk(ann[7:]), walk(red, label="vehicle"), site="depot")

    best, other = client.search(session_id=till.id, track_id=1)
    assert (best.session_id, best.track_id, best.person) == (door.id, 2, people_in(door)[1])
    assert best.score > 0.9 > 0.1 > other.score
    image, (found,) = next(walk(bob[5:]))
    assert client.search(image, found.box, limit=1)[0].track_id == 1
    assert [match.track_id for match in client.search(bob[0], site="shop", first=3)] == [2]
    assert all(match.score < 0.5 for match in client.search(cy[0]))

    cars = ok(api.post("/v1/search", json={"session_id": till.id, "track_id": 2}))
    assert cars["method"] == "hogc"
    assert [(item["track_id"], item["person"]) for item in cars["items"]] == [(4, None), (3, None)]
    by_file = api.post("/v1/search?label=vehicle&site=shop", content=encode_jpeg(blue[0]))
    assert ok(by_file)["items"][0]["track_id"] == 3

    refused(api.post("/v1/search", json={"session_id": door.id}), 422, "invalid_request")
    refused(api.post("/v1/search?box=900,1,9,9", content=encode_jpeg(image)), 422, "invalid_box")
    assert code_of(client.search, session_id=door.id, track_id=9) == "no_signature"


def test_forgetting_a_person_erases_their_pictures_even_in_view(service, client, api, walkers):
    ann, bob, _ = walkers
    frames = list(walk(ann, frames=18, gap=0))
    door = camera(client, walk(bob), walk(ann), frames[:5])
    crossings = [event for event in door.raw_events() if event["type"] == "line_crossed"]
    linked = api.get(crossings[1]["picture"])
    assert decode_image(linked.content, MAX_PIXELS).shape == (240, 320, 3)
    assert linked.content == door.event_picture(crossings[1]["id"])
    assert decode_image(door.track_picture(3), MAX_PIXELS).shape[0] == pytest.approx(90, abs=3)
    kept, erased, current = people_in(door)
    assert erased == current
    assert len(pictures_on_disk(service)) == 3 + len(crossings)

    client.person(erased).forget()
    send(door, frames[5:])
    assert people_in(door) == [kept, None, None]
    assert len(pictures_on_disk(service)) == 2
    assert code_of(door.track_picture, 3) == "no_picture"
    assert code_of(door.event_picture, crossings[1]["id"]) == "no_picture"
    assert [match.track_id for match in client.search(ann[0])] == [1]
    door.delete()
    assert not pictures_on_disk(service) + signatures_in_redis(service)


def test_nothing_is_kept_by_default_or_past_remember(service, client, walkers):
    plain = camera(client, walk(walkers[0]), remember=0)
    assert people_in(plain) == [None]
    assert not any("picture" in event for event in plain.raw_events())
    plain.configure(snapshot=False)  # An edit makes a checkpoint, as time would.
    assert not pictures_on_disk(service) + signatures_in_redis(service)

    door = camera(client, walk(walkers[0]), walk(walkers[1], gap=0))
    next(client.people()).rename("Ann")
    door.configure(remember=0.5)
    wait_for(lambda: not pictures_on_disk(service) + signatures_in_redis(service))
    assert (people_in(door), list(client.people())) == ([None, None], [])
    send(door, walk(walkers[2], gap=0))
    assert any(event.type == "person_identified" for event in list(door.events())[-4:])


def test_a_repeated_frame_and_a_killed_worker_change_nobody(service, client, walkers):
    ann, bob, _ = walkers
    door = camera(client, walk(ann))
    for number, (image, found) in enumerate(walk(ann, bob), 100):
        result = door.track(image, detections=found, frame=number)
        if number == 102:
            service.only_worker.kill()
            service.only_worker = service.worker(f"worker-{secrets.token_hex(2)}")
        assert door.track(image, detections=found, frame=number) == result
    first, again, other = people_in(door)
    assert first == again != other
    assert sum(event.type == "person_identified" for event in door.events()) == 3
    assert sorted(len(person.visits) for person in client.people()) == [1, 2]


def test_a_job_gives_people_and_a_video_of_one_track(client, api, walkers, tmp_path):
    ann, bob, _ = walkers
    frames = list(chain(walk(ann), walk(bob), walk(ann, frames=3, gap=0)))
    write_video(tmp_path / "a.mp4", (Picture(n, n / FPS, one[0]) for n, one in enumerate(frames)))
    rows = [
        f"{n},{one.box.x},{one.box.y},{one.box.width},{one.box.height},0.95,person\n"
        for n, (_, detections) in enumerate(frames)
        for one in detections
    ]
    door = camera(client)
    detections = "frame,x,y,width,height,score,label\n" + "".join(rows)
    job = door.upload(tmp_path / "a.mp4", detections=detections.encode()).wait(120)
    first, second, third = people_in(door)
    assert first == third != second
    assert door.track_picture(2)

    def cut(**options):
        video = job.save_video(tmp_path / "cut.mp4", **options).read_bytes()
        return list(read_frames(io.BytesIO(video), MAX_PIXELS))

    shown = [
        r.frame for r in job.results() for t in r.tracks if (t.id, t.status) == (2, "tracking")
    ]
    stay = cut(track=2)
    assert (len(stay), stay[0].timestamp) == (shown[-1] - shown[0] + 1, 0)
    assert len(cut(first=5, last=8)) == 4
    refused(api.get(f"/v1/jobs/{job.id}/video?track=2&to=5"), 404, "track_not_found")


def test_the_relay_delivers_a_link_to_an_events_picture(service, client, api, walkers):
    door, delivered = camera(client, walk(walkers[0])), []
    receiver = SimpleNamespace(name="a list", deliver=delivered.append)
    forwarder = Forwarder(receiver, ["line_crossed"], 0, lambda *_: None, print)
    earlier = set(threading.enumerate())
    forwarder.start(lambda: Client(service.url, KEY), door.id)
    assert forwarder.finish(door.read()["last_event_id"], 30)
    (event,) = map(json.loads, delivered)
    assert event["picture"].startswith(service.url)
    assert api.get(event["picture"]).content == door.event_picture(event["id"])
    door.delete()  # This ends the forwarder's stream, so that its thread does not outlive the test.
    wait_for(lambda: set(threading.enumerate()) <= earlier)


def test_people_go_with_a_session_that_is_handed_to_another_key(service, client, walkers):
    door = camera(client, walk(walkers[0]))
    (person,) = client.people()
    person.rename("Ann")
    urls = {"redis_url": service.state.url, "queue_url": service.queue.url}
    store = Store(ServiceSettings(**urls, data_dir=service.data_dir))
    store.hand_over.move(SessionKey("ours", door.id), "theirs")
    assert not list(client.people())
    with Client(service.url, OTHER_KEY) as heir:
        assert heir.person(person.id).name == "Ann"
        assert heir.session(door.id).track_picture(1)
        heir.session(door.id).delete()
