"""The file of cameras, and how its settings meet a session's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.relay.config import read_site
from service.relay.errors import CameraError
from service.relay.merging import changes

FILE = """
key = "${KEY}"
max_fps = 5
forget_after = 10
webhook = { url = "${HOOK}", events = ["loitering"] }

[cameras.door]
source = "rtsp://admin:${PASSWORD}@door/stream?token=${KEY}"
lines = [{ name = "entrée ${KEY}", start = [0.5, 0], end = [0.5, 1], inside = [1, 0.5] }]

[cameras."back yard"]
source = "clips/yard.mp4"
forget_after = 3
webhook = false
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    for name, value in {"KEY": "a/b", "HOOK": "http://a/?b=c", "PASSWORD": "hunter2/#@%"}.items():
        monkeypatch.setenv(name, value)

    def read(text, encoding="utf-8"):
        (tmp_path / "cameras.toml").write_bytes(text.encode(encoding))
        return read_site(tmp_path / "cameras.toml")

    return read


def test_cameras_take_the_shared_settings_and_secrets_from_the_environment(read, tmp_path):
    site = read(FILE)
    door, yard = site.cameras["door"], site.cameras["back yard"]
    assert (site.key, site.faults) == ("a/b", [])
    assert door.source == "rtsp://admin:hunter2%2F%23%40%25@door/stream?token=a/b"
    assert (door.webhook.url, door.webhook.events) == ("http://a/?b=c", ("loitering",))
    assert (door.settings["forget_after"], door.settings["lines"][0]["name"]) == (
        10,
        "entrée ${KEY}",
    )
    assert (yard.source, yard.max_fps) == (str(tmp_path / "clips/yard.mp4"), 5)
    assert (yard.webhook, yard.settings) == (None, {"forget_after": 3})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    assert read(FILE.replace("\n", "\r\n"), encoding) == read(FILE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("lines =", "line =", "Did you mean `lines`?"),
        ("[0.5, 1]", "[640, 720]", "fractions"),
        ("${PASSWORD}", "${UNSET}", "UNSET is not set"),
        ("rtsp://", "rstp://", "rtsp://"),
        ('source = "rtsp', 'url = "rtsp', "`source`"),
        ('"loitering"', '"loiter"', "'loitering'"),
    ],
)
def test_a_faulty_camera_is_named_and_leaves_the_others(read, old, new, cause):
    site = read(FILE.replace(old, new))
    [fault] = site.faults
    assert list(site.cameras) == ["back yard"]
    assert "'door'" in fault and cause in fault
    assert "hunter2" not in fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILE.replace("max_fps = 5", "max_fps = 5,5"), "line 3"),
        (FILE.replace("= 5", "=\N{NO-BREAK SPACE}5"), "no-break space"),
        (FILE.replace("max_fps", "maxfps"), "`max_fps`"),
        ('[[cameras]]\nsource = "0"', r"\[cameras.door\]"),
        ("[cameras.door]", "source"),
        ("", "Give each camera"),
    ],
)
def test_a_file_without_a_usable_camera_is_refused(read, text, cause):
    with pytest.raises(CameraError, match=cause):
        read(text)


def lines(**places):
    return {"lines": [{"name": name, "at": at} for name, at in places.items()]}


def test_only_what_changed_in_the_file_is_applied():
    applied = lines(kept=0, moved=0, dropped=0, erased=0) | {"ttl": 5, "fps": 5}
    current = lines(kept=1, moved=1, dropped=1, drawn=1) | {"ttl": 9, "fps": 9}
    wanted = lines(kept=0, moved=2, erased=0, new=2) | {"ttl": 5}
    defaults = {"lines": [], "ttl": None, "fps": None}
    expected = lines(kept=1, moved=2, drawn=1, new=2) | {"fps": None}
    assert changes(wanted, applied, current, defaults) == expected
    unknown = lines(kept=1, moved=1, dropped=1, drawn=1, erased=0, new=2) | {"ttl": 5}
    assert changes(wanted, None, current, defaults) == unknown


SHAPES = st.dictionaries(st.sampled_from("abc"), st.integers(0, 2)).map(lambda each: lines(**each))


@given(SHAPES, SHAPES)
def test_an_unchanged_file_undoes_no_edit(wanted, current):
    assert changes(wanted, wanted, current, lines()) == {}
