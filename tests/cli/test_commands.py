import re
import subprocess
import sys
from contextlib import suppress

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from service.cli import app
from service.cli.arguments import parse_line, parse_object, parse_zone
from service.media import scene
from tests.docs import ROOT, run_examples
from tests.media.samples import read, video
from tracker_core import Box, Object


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "service", "track", "--help"]
    imports = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", imports))
    assert "typer" in loaded
    assert not loaded & {"av", "cv2", "fastapi", "httpx", "numba", "numpy", "rich"}


@pytest.mark.parametrize(
    "name",
    [*(one.name or one.callback.__name__ for one in app.registered_commands), "models install"],
)
def test_each_commands_help_has_an_example(keepsight, name):
    done = keepsight(*name.split(), "-h")
    assert done.code == 0
    assert re.search(rf"Examples?:\n +keepsight {name}", done.out)


def test_no_command_lists_them_and_a_wrong_one_is_one_line(keepsight):
    assert "Commands:" in keepsight().err
    done = keepsight("trak")
    assert (done.code, done.err.count("\n")) == (2, 1)


def test_a_faulty_variable_is_named_without_its_value(keepsight, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_API_KEYS", "a-secret-without-a-name")
    done = keepsight("worker")
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert "KEEPSIGHT_API_KEYS" in done.err
    assert "a-secret" not in done.err


def test_weights_are_installed_from_a_folder(keepsight, shared, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path / "models"))
    (tmp_path / "clip.mp4").write_bytes(video())
    track = "track", "clip.mp4", "--box=8,8,16,16", "--engine=neural"
    for arguments, cure in (
        (track, "models install"),
        (("models", "install", "--from=."), "no published weights"),
    ):
        done = keepsight(*arguments)
        assert (done.code, done.err.count("\n")) == (1, 1)
        assert cure in done.err

    done = keepsight("models", "install", "--from", shared / "models" / "nanotrack")
    assert "still missing: people-vehicles, person-embedder" in done.err
    assert done[:2] == (0, f"The weights are in {tmp_path}/models/nanotrack\n")
    assert keepsight(*track).code == 0


@given(st.text(min_size=1), st.tuples(*[st.floats(allow_nan=False)] * 4))
def test_a_typed_box_reads_back(label, values):
    assert parse_object(f"{label}={','.join(map(repr, values))}") == Object(Box(*values), label)


@given(st.text("01.,= -enaif"))
def test_any_text_is_a_region_or_a_usage_error(text):
    for parse in (parse_line, parse_zone):
        with suppress(typer.BadParameter):
            assert parse(text, 1)["name"]


def test_the_examples_of_the_docs(tmp_path):
    """They run the demo in a shell that is set up for a real service, which it must not touch."""
    env = {
        "KEEPSIGHT_API_KEYS": "ann:a-long-enough-secret",
        "KEEPSIGHT_REDIS_URL": f"unix://{tmp_path}/real.sock",
        "KEEPSIGHT_MEDIA_URL": str(tmp_path / "real"),
        "KEEPSIGHT_JOB_NICENESS": "0",
    }
    output = run_examples("docs/cli.md", "sh", tmp_path, env=env)
    assert "60,200,40,100\n" in output
    assert "Line 'square': 1 in, 2 out." in output
    assert len(read((tmp_path / "demo.mp4").read_bytes())) == scene.FRAMES
    assert "person,tracking" in (tmp_path / "tracks.csv").read_text()
    assert not (tmp_path / "real").exists()


def test_the_examples_of_the_formats(tmp_path):
    output = run_examples("docs/formats.md", "sh", tmp_path)
    assert "frame,timestamp,track_id,label,status" in output
    assert ",person,tracking," in output
