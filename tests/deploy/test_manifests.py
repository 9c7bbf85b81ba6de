"""The container files, checked by the tools that read them. docker/check-image runs the image."""

import json
import os
import re
import subprocess

import kubernetes_validate
import pytest
import yaml

from service.settings import ServiceSettings
from tests.docs import ROOT
from tests.servers import program

SECRETS = {"KEEPSIGHT_API_KEYS": "ops:first-secret", "KEEPSIGHT_REDIS_PASSWORD": "second-secret"}
KUBERNETES = ROOT / "docker" / "kubernetes"


def compose_config(secrets):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=secrets, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def resources():
    files = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text())["resources"]
    return [item for name in files for item in yaml.safe_load_all((KUBERNETES / name).read_text())]


def test_the_dockerfile_passes_hadolint():
    done = subprocess.run([program("hadolint"), ROOT / "docker/Dockerfile"], capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("left_out", SECRETS)
def test_compose_does_not_start_without_its_secrets(left_out):
    done = compose_config({name: SECRETS[name] for name in SECRETS.keys() - {left_out}})
    assert done.returncode != 0
    assert left_out in done.stderr


def test_compose_exposes_the_api_alone_and_checks_every_service(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert all(service["healthcheck"]["test"] for service in services.values())
    for name in ("state", "queue"):
        assert "second-secret" in services[name]["command"]
        assert list(services[name]["networks"]) == ["store"]
    assert "volumes" not in services["queue"]


def test_kubernetes_resources_follow_the_schemas(resources):
    for resource in resources:
        assert kubernetes_validate.validate(resource, "1.34", strict=True)


def test_the_files_set_only_settings_that_exist(services, resources):
    text = json.dumps([resources, [service["environment"] for service in services.values()]])
    names = {name.lower() for name in re.findall(r"KEEPSIGHT_(\w+)", text)}
    assert {"redis_url", "heartbeat_file"} <= names <= ServiceSettings.model_fields.keys()
