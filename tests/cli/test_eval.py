import json
import sys

import cv2
import pytest

from tests.evaluation.folders import write_clip


@pytest.fixture
def clips(tmp_path):
    write_clip(tmp_path / "clips" / "near", 8)
    # The truth leaves for a far corner after the first frame.
    write_clip(tmp_path / "clips" / "far", 4, lines=["10,20,24,24"] + ["100,0,24,24"] * 3)
    return tmp_path / "clips"


def test_prints_a_table_and_writes_json_and_plots(keepsight, clips, tmp_path):
    arguments = "--engine adasr --engine parts -o scores.json --plots plots"
    done = keepsight("eval", clips, *arguments.split())
    assert done.code == 0, done.err
    engines = json.loads((tmp_path / "scores.json").read_text())["engines"]
    assert list(engines) == ["adasr", "parts"]
    for scores in engines.values():
        assert scores["clips"]["near"]["auc"] > 0.8
        assert scores["clips"]["far"]["precision"] == 0.25
        assert scores["overall"]["precision"] == 0.625
        assert f"{scores['overall']['auc']:.3f}" in done.out
    for name in "success", "precision", "errors":
        assert cv2.imread(f"plots/{name}.png").std() > 0


def test_plots_without_matplotlib_are_refused_before_any_work(keepsight, clips, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = keepsight("eval", clips, "--plots", "plots")
    assert (done.code, done.out) == (1, "")
    assert "pip install matplotlib" in done.err


def test_a_broken_clip_does_not_cost_the_others(keepsight, clips):
    (clips / "far" / "00000003.jpg").write_text("not a picture")
    done = keepsight("eval", clips, "--engine", "parts", "--option", "voters=4", "--json")
    document = json.loads(done.out)
    assert done.code == 1
    assert list(document["engines"]["parts"]["clips"]) == ["near"]
    assert "00000003.jpg" in document["failed"]["far"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "nowhere"),
        ("clips --clip other", "no clip named other"),
        ("clips --engine best", "engine"),
        ("clips --engine parts --option voters", "NAME=VALUE"),
        ("clips --engine parts --option voters=0", "voters"),
    ],
)
def test_a_mistake_gets_one_line(keepsight, clips, arguments, cause):
    done = keepsight("eval", *arguments.split())
    assert (done.code, done.out) == (1, "")
    assert cause in done.err
    assert done.err.count("\n") == 1
