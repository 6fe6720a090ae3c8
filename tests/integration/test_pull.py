"""Downloads by hub id, with the real hub client, from a small stand-in for the hub on loopback."""

import hashlib
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from safetensors.numpy import load

from jobs.catalog.reading import load_catalog
from tests.support.process import LONGTAKE, clean_environment

DEMO = load_catalog()["demo"].source
NEEDED = {path.relative_to(DEMO).as_posix(): path.read_bytes() for path in DEMO.rglob("*") if path.is_file()}
# The transformer is sharded, and the repository also still has it in one file and in other shards.
WHOLE, SHARD = (f"diffusion_pytorch_model{part}.safetensors" for part in ("", "-00001-of-00001"))
NEEDED[f"transformer/{SHARD}"] = NEEDED.pop(f"transformer/{WHOLE}")
INDEX = {"metadata": {}, "weight_map": dict.fromkeys(load(NEEDED[f"transformer/{SHARD}"]), SHARD)}
NEEDED[f"transformer/{WHOLE}.index.json"] = json.dumps(INDEX).encode()
STALE = [f"transformer/{name}" for name in (WHOLE, SHARD.replace("00001.", "00002."))]
UNNEEDED = dict.fromkeys([*STALE, "all-in-one.safetensors", "transformer_ode/w.safetensors", "vae/w.bin"], b"x")
COMMIT = "c0" * 20
CATALOG = """
[remote]
base = "demo"
source = "us/demo"
licence = "Free on Sundays"

[large]
base = "remote"
memory_gb = 1

[one-file]
base = "remote"
transformer = { source = "us/demo", file = "all-in-one.safetensors" }
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files, path = NEEDED | UNNEEDED, self.path.partition("?")[0]
        if "/resolve/" in path:
            body = files[path.split("/", 5)[5]]
        elif "/tree/" in path:
            body = json.dumps([self.entry(name, data) for name, data in files.items()]).encode()
        else:
            body = json.dumps({"id": "us/demo", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body) + (self.padding_of(path) if "/resolve/" in path else 0)))
        self.end_headers()
        return body

    def padding_of(self, name):
        return self.server.padding * name.endswith(".safetensors")

    def entry(self, name, data):
        return {
            "type": "file",
            "path": name,
            "size": len(data) + self.padding_of(name),
            "oid": hashlib.sha1(data).hexdigest(),
        }

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.padding = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def longtake(hub, folder, *arguments, offline=False):
    (folder / "models.toml").write_text(CATALOG)
    environment = {name: value for name, value in clean_environment().items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder / "hf"),
        "HF_HUB_OFFLINE": str(int(offline)),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "LONGTAKE_MODELS": "models.toml",
        "LONGTAKE_DATA_DIR": "data",
        "LONGTAKE_DEVICE": "",
    }
    return subprocess.run([LONGTAKE, *arguments], env=environment, cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
def test_pull_takes_only_the_needed_files_and_they_then_render_offline(hub, tmp_path):
    assert "Cannot download remote" in longtake(hub, tmp_path, "pull", "remote", offline=True).stderr
    pulled = longtake(hub, tmp_path, "pull", "remote")
    assert pulled.returncode == 0, pulled.stderr
    folder = Path(pulled.stdout.strip())
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()} == set(NEEDED)
    rendered = longtake(
        hub, tmp_path, "render", "a ball", "--model=remote", "--seconds=1", "--output=out.mp4", "--json", offline=True
    )
    assert rendered.returncode == 0, rendered.stderr
    assert ((tmp_path / "out.mp4").exists(), json.loads(rendered.stdout)["model_commits"]) == (True, {"remote": COMMIT})


def test_pull_checks_the_disk_first(hub, tmp_path):
    hub.padding = 10**15
    refused = longtake(hub, tmp_path, "pull", "remote")
    assert refused.returncode == 1
    assert "set HF_HOME to a larger disk" in refused.stderr
    assert refused.stderr.startswith("The licence of remote: Free on Sundays")


def test_pull_leaves_out_the_transformer_that_a_file_replaces(hub, tmp_path):
    pulled = longtake(hub, tmp_path, "pull", "one-file")
    assert pulled.returncode == 0, pulled.stderr
    folder = Path(pulled.stdout.strip())
    fetched = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert fetched ^ set(NEEDED) == {
        "all-in-one.safetensors",
        f"transformer/{SHARD}",
        f"transformer/{WHOLE}.index.json",
    }


@pytest.fixture
def old_driver(tmp_path, monkeypatch):
    """No build of torch that Longtake supports can use a card with this driver."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvidia-smi").write_text('#!/bin/sh\ncase "$1" in *driver*) echo 440.33;; *cap) echo 7.5;; esac')
    (tmp_path / "bin/nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.mark.usefixtures("old_driver")
@pytest.mark.slow
def test_a_card_that_torch_cannot_use_stops_pull_a_worker_and_doctor_before_the_download(hub, tmp_path):
    assert longtake(hub, tmp_path, "migrate").returncode == 0
    for command in ("pull large", "worker --model=large", "doctor --model=large"):
        refused = longtake(hub, tmp_path, *command.split())
        assert refused.returncode == 1
        assert "Update the driver to 580 or later" in refused.stdout + refused.stderr
    assert not list((tmp_path / "hf").rglob("*.safetensors"))
    assert longtake(hub, tmp_path, "pull", "large", "--anyway").returncode == 0
