"""The compose files. No container runs here: `LocalCompose` says what stands in for one."""

import json
import re

import httpx
import pytest

from tests.conftest import needing_programs
from tests.support.compose import LocalCompose, config, copy_files, make_env, services_of
from tests.support.pictures import decode
from tests.support.programs import ROOT, find_program
from tests.support.waiting import wait_for

BASE = ("--file=docker-compose.yml", "--profile=gpu")


@pytest.fixture
def folder(tmp_path):
    with needing_programs():
        for program in ("docker-compose", "redis-server", "initdb", "weed"):
            find_program(program)
    copy_files(tmp_path)
    return tmp_path


def add_to_env(folder, **variables):
    with (folder / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in variables.items())


def published(services):
    return {name: service["ports"][0]["host_ip"] for name, service in services.items() if "ports" in service}


def test_there_is_no_built_in_password(folder):
    secrets = make_env(folder)
    assert make_env(folder) == secrets
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    for missing in secrets.keys() - {"LONGTAKE_WEBHOOK_SECRET"}:
        (folder / ".env").write_text("".join(f"{name}={secrets[name]}\n" for name in secrets if name != missing))
        assert f"{missing} is missing a value: run `make env`" in config(folder).stderr


def test_images_are_pinned_and_only_the_api_and_flower_are_published_on_loopback(folder):
    make_env(folder)
    services = services_of(folder, *BASE)
    assert published(services) == {"api": "127.0.0.1", "flower": "127.0.0.1"}
    assert all("build" in service or re.search(r":\d+\.\d+", service["image"]) for service in services.values())
    assert [name for name, service in services.items() if "test" not in service["healthcheck"]] == ["migrate"]
    assert services["gpu-worker"]["stop_grace_period"] == "1m15s"
    assert re.search(r"^FROM python:\d+\.\d+\.\d+.*^USER [1-9]", (ROOT / "Dockerfile").read_text(), re.M | re.S)


def test_a_rented_gpu_gets_the_main_machines_servers_or_the_real_bucket(folder):
    make_env(folder)
    add_to_env(folder, PRIVATE_IP="10.0.0.1")
    main = (*BASE, "--file=deploy/private-network.yml")
    rented = ("--env-file=.env", "--file=deploy/rented-gpu.yml")
    services = services_of(folder, *main)
    assert {name for name, ip in published(services).items() if ip == "10.0.0.1"} == {"postgres", "redis", "seaweedfs"}

    def seen_from_afar(worker):
        text = json.dumps(
            [worker["command"][:3], worker["environment"], worker["healthcheck"]["test"], worker["volumes"][0]]
        )
        return re.sub(r"(postgres|redis|seaweedfs)(?=:\d)", "10.0.0.1", text)

    assert seen_from_afar(services_of(folder, *rented)["gpu-worker"]) == seen_from_afar(services["gpu-worker"])
    leaving = services_of(folder, *rented)["gpu-worker"]
    assert (leaving["command"][3], leaving["restart"]) == ("--exit-when-idle=600", "on-failure:3")
    add_to_env(folder, S3_URL="s3://films/a", S3_ENDPOINT="https://s3.invalid", S3_REGION="north", S3_ACCESS_KEY="id")
    services = services_of(folder, *main, "--file=deploy/real-s3.yml")
    assert "seaweedfs" not in json.dumps(services)
    assert seen_from_afar(services_of(folder, *rented)["gpu-worker"]) == seen_from_afar(services["gpu-worker"])


@pytest.mark.slow
def test_the_services_own_commands_and_variables_render_a_video(folder):
    secrets = make_env(folder)
    add_to_env(folder, LONGTAKE_LOG_FORMAT="json")
    (folder / "catalog/catalog.toml").write_text("[demo]\nseconds = 2\n")
    with LocalCompose(folder) as compose:
        compose.up()
        compose.wait_until_healthy("api")
        key = {"Authorization": f"Bearer {secrets['LONGTAKE_API_KEYS']}"}
        with httpx.Client(base_url=compose.url("api"), headers=key, trust_env=False, timeout=120) as api:
            reply = api.post("/v1/videos/sync", json={"model": "demo", "prompt": "a red ball"})
            assert len(decode(reply.raise_for_status().content)) == 32
            wait_for(lambda: api.get("/readyz").is_success)
        for name in compose.services.keys() - {"migrate"}:
            compose.wait_until_healthy(name)
        assert list((folder / "redis/appendonlydir").glob("*.aof"))

        with httpx.Client(base_url=compose.url("flower"), trust_env=False) as flower:
            assert [flower.get(path).status_code for path in ("/", "/api/workers", "/metrics")] == [401] * 3
            flower.auth = ("longtake", secrets["LONGTAKE_FLOWER_PASSWORD"])
            shown = flower.get("/api/workers?refresh=1").raise_for_status().text + flower.get("/broker").text
        compose.processes["worker"].popen.terminate()
        assert compose.processes["worker"].popen.wait(60) == 0

        assert [name for name, secret in secrets.items() if secret in compose.logs() + shown] == []
        for name in ("api", "control", "worker"):
            lines = [json.loads(line) for line in compose.processes[name].log.read_text().splitlines()]
            assert name == "api" or reply.headers["x-video-id"] in {line.get("job_id") for line in lines}
