"""The media store on an S3 server that refuses, lacks its bucket, or charges for each byte."""

import io
import json
import sys

import numpy as np
import pytest
from fsspec import get_filesystem_class
from hypothesis import given
from hypothesis import strategies as st

from service.media.pictures import MAX_PIXELS
from service.media.videos import probe_video
from service.problems import as_problem
from service.settings import MIB, ServiceSettings
from service.store import Store
from service.store.remote_file import RemoteFile
from tests.api.support import Api
from tests.media import samples
from tests.servers import Stack, is_listening, usable_port
from tests.store.test_state import KEY, add_job, create, wait


def start_s3(stack):
    """A client of a new S3 server with the bucket `clips`, and the environment that leads there."""
    port = usable_port()
    server = stack.start("s3", sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
    stack.wait_for(server, lambda: is_listening(port))
    client = stack.enter_context(Api(f"http://127.0.0.1:{port}"))
    client.put("/clips").raise_for_status()
    return client, {
        "KEEPSIGHT_MEDIA_URL": "s3://clips/keepsight",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("s3")) as stack, pytest.MonkeyPatch.context() as patch:
        stack.s3, env = start_s3(stack)
        urls = {"KEEPSIGHT_REDIS_URL": stack.state.url, "KEEPSIGHT_QUEUE_URL": stack.queue.url}
        for name, value in (env | urls).items():
            patch.setenv(name, value)
        yield stack
        get_filesystem_class("s3").clear_instance_cache()


@pytest.fixture
def store(servers):
    return Store(ServiceSettings())


def test_a_refused_delete_is_logged_and_tried_again(servers, store, monkeypatch, caplog):
    job = add_job(store, create(store))
    refusal = {"Effect": "Deny", "Principal": "*", "Action": "s3:DeleteObject"}
    policy = {"Statement": [refusal | {"Resource": "arn:aws:s3:::clips/*"}]}
    servers.s3.put("/clips?policy", content=json.dumps(policy)).raise_for_status()
    store.sessions.delete(KEY)
    wait(monkeypatch, 61)
    store.files.empty_trash()
    assert caplog.text.count("could not be removed") == 2
    servers.s3.delete("/clips?policy").raise_for_status()
    assert job.folder in servers.s3.get("/clips").text
    wait(monkeypatch, 61)
    store.files.empty_trash()
    assert job.folder not in servers.s3.get("/clips").text


def test_the_parts_of_a_killed_upload_are_removed(servers, store, monkeypatch):
    for name in ("killed", "going"):
        store.files.reserve(KEY.shard, name)
        servers.s3.post(f"/clips/keepsight/{name}/video?uploads").raise_for_status()
        wait(monkeypatch, 13 * 3600)
    store.files.empty_trash()
    uploads = servers.s3.get("/clips?uploads").text
    assert ("killed" in uploads, "going" in uploads) == (False, True)


def test_the_parts_of_an_upload_have_one_size(servers, store, monkeypatch):
    s3, sizes = get_filesystem_class("s3"), []
    call = s3.call_s3

    def record(system, method, *arguments, **options):
        if method == "upload_part":
            sizes.append(len(options["Body"]))
        return call(system, method, *arguments, **options)

    monkeypatch.setattr(s3, "call_s3", record)
    with store.files.create("uneven") as file:
        for megabytes in (5, 4, 3, 7, 1):
            file.write(bytes(megabytes * MIB))
    assert sizes == [8 * MIB, 8 * MIB, 4 * MIB]


def test_a_missing_bucket_is_not_ready(store):
    store.ping()
    with pytest.raises(OSError, match="'missing'") as caught:
        Store(ServiceSettings(media_url="s3://missing/keepsight")).ping()
    assert as_problem(caught.value).status == 503


def test_probing_a_fragmented_video_fetches_little_of_it(store):
    noise = np.random.default_rng(0)
    data = samples.video(
        times=range(0, 8000, 40),
        size=(640, 480),
        options={"g": "10", "crf": "10", "preset": "ultrafast"},
        container_options={"movflags": "frag_keyframe+empty_moov"},
        draw=lambda _: noise.integers(0, 256, (480, 640, 3), np.uint8),
    )
    store.files.write("fragments", data)
    with store.files.open("fragments", most_fetched=len(data) // 3) as file:
        assert probe_video(file, MAX_PIXELS) == probe_video(io.BytesIO(data), MAX_PIXELS)
    # Beyond its limit a probe must not call the video damaged, whichever read it has reached.
    for limit in (1, 100_000, 1_000_000, 3_000_000):
        with pytest.raises(OSError) as caught, store.files.open("fragments", limit) as file:
            probe_video(file, MAX_PIXELS)
        assert as_problem(caught.value).status == 503


@given(st.lists(st.tuples(st.integers(0, 400_000), st.integers(-1, 100_000))))
def test_a_remote_file_reads_as_a_local_one(reads):
    data = np.random.default_rng(0).bytes(300_000)
    local, remote = io.BytesIO(data), RemoteFile(lambda start, end: data[start:end], len(data))
    for position, size in reads:
        if position % 3:
            assert remote.seek(position) == local.seek(position)
        assert (remote.read(size), remote.tell()) == (local.read(size), local.tell())
