import subprocess
import sys

from tests.api.support import BOXES, LINE, ZONE, ok, video

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"
CONFIG = """
[parameters]
session_id = "{session}"
job_id = "{job}"
follow = "false"
"""


def test_generated_requests_get_documented_answers_and_no_server_error(api, server, tmp_path):
    session = api.session(lines=[LINE], zones=[ZONE])
    job = api.finished(ok(session.upload(video(3), box=BOXES), 202))
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(session=session.id, job=job["id"]))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "8"]
    command += ["--seed", "1", "--suppress-health-check", "all", "--request-timeout", "60"]
    # These two would take away what the others are aimed at.
    command += ["--exclude-operation-id-regex", "delete_(session|job)"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
