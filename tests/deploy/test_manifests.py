"""The container files, checked by the tools that read them. docker/check-image runs the image."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import kubernetes_validate
import pytest
import redis
import yaml

from service.settings import ServiceSettings
from tests.docs import ROOT
from tests.servers import is_listening, program, usable_port

SECRETS = {
    "KEEPSIGHT_API_KEYS": "ops:the-first-long-secret",
    "KEEPSIGHT_REDIS_PASSWORD": "second-secret",
}
KUBERNETES = ROOT / "docker" / "kubernetes"


def compose_config(secrets):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "cameras",
        "config",
        "--format",
        "json",
    ]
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


def test_the_relay_of_compose_reaches_the_api_and_not_redis(services):
    relay = services["cameras"]
    assert list(relay["networks"]) == ["default"]
    assert "second-secret" not in json.dumps(relay)
    assert relay["command"][-1] in {volume["target"] for volume in relay["volumes"]}


def test_the_systemd_unit_passes_its_own_check(tmp_path):
    text = (ROOT / "docker/systemd/keepsight.service").read_text(encoding="utf-8")
    unit = tmp_path / "keepsight.service"
    unit.write_text(text.replace("/opt/keepsight/bin", str(Path(sys.executable).parent)))
    command = [program("systemd-analyze"), "verify", unit]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "keepsight" not in done.stderr, done.stderr


def test_kubernetes_resources_follow_the_schemas(resources):
    for resource in resources:
        assert kubernetes_validate.validate(resource, "1.34", strict=True)


@pytest.mark.parametrize(("name", "durable"), [("state", "yes"), ("queue", "no")])
@pytest.mark.parametrize("file", ["compose", "kubernetes"])
def test_each_redis_command_starts_a_protected_server(
    services, resources, processes, file, name, durable
):
    password, port = SECRETS["KEEPSIGHT_REDIS_PASSWORD"], usable_port()
    command = services[name]["command"]
    if file == "kubernetes":
        workload = next(r for r in resources if r["metadata"]["name"] == f"keepsight-{name}")
        [container] = workload["spec"]["template"]["spec"]["containers"]
        words = container["command"] + container.get("args", [])
        command = [word.replace("$(REDISCLI_AUTH)", password) for word in words]
        command = [str(processes.folder) if word == "/data" else word for word in command]
    here = "--bind", "127.0.0.1", "--port", port, "--dir", processes.folder
    valkey = processes.start(name, program(command[0]), *command[1:], *here)
    processes.wait_for(valkey, lambda: is_listening(port))

    with redis.Redis("127.0.0.1", port, password=password, decode_responses=True) as client:
        settings = client.config_get("*")
    assert (settings["requirepass"], settings["save"]) == (password, "")
    assert settings["appendonly"] == durable
    assert durable == "no" or settings["appendfsync"] == "always"
    assert int(settings["maxmemory"]) > 0
    assert settings["maxmemory-policy"] == "noeviction"


def test_a_service_monitor_can_select_the_api_alone(resources):
    services = [resource for resource in resources if resource["kind"] == "Service"]
    for service in services:
        assert service["metadata"]["labels"] == service["spec"]["selector"]
    [api] = [service for service in services if service["metadata"]["labels"]["role"] == "api"]
    assert api["spec"]["ports"][0]["name"] == "http"


def test_the_autoscaler_and_the_page_name_metrics_that_exist(resources, server):
    httpx.get(f"{server.url}/healthz")
    exposed = httpx.get(f"{server.url}/metrics").text
    [autoscaler] = [r for r in resources if r["kind"] == "HorizontalPodAutoscaler"]
    for metric in (entry["external"]["metric"] for entry in autoscaler["spec"]["metrics"]):
        assert f'{metric["name"]}{{lane="{metric["selector"]["matchLabels"]["lane"]}"}}' in exposed
    page = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    for name in re.findall(r"`(keepsight_\w+)`", page):
        assert f"# TYPE {name} " in exposed


def test_the_files_set_only_settings_that_exist(services, resources):
    text = json.dumps([resources, [service["environment"] for service in services.values()]])
    names = {name.lower() for name in re.findall(r"KEEPSIGHT_(\w+)", text)}
    assert {"redis_url", "heartbeat_file"} <= names - {"url"} <= ServiceSettings.model_fields.keys()
