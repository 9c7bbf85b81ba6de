import re

from tests.api.support import ok
from tests.docs import ROOT, run_examples

PAGE = "docs/api.md"


def test_the_examples_run_as_typed(api, server, tmp_path):
    printed = run_examples(PAGE, "sh", tmp_path, server.url)
    assert '"status":"done"' in printed
    assert "event: line_crossed" in printed
    assert b"ftyp" in (tmp_path / "tracked.mp4").read_bytes()[:16]
    assert "'id': 1" in run_examples(PAGE, "python", tmp_path, server.url, {"no_proxy": "*"})
    ok(api.delete("/v1/sessions/hall"), 204)


def test_the_page_lists_every_code_that_a_problem_can_have():
    source = "".join(path.read_text() for path in (ROOT / "service").rglob("*.py"))
    codes = set(re.findall(r'\bProblem\(\s*\d+,\s*"(\w+)"', source))
    assert len(codes) > 20
    assert codes <= set(re.findall(r"`(\w+)`", (ROOT / PAGE).read_text(encoding="utf-8")))
