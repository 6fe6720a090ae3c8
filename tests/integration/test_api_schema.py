"""Runs Schemathesis on every route of the OpenAPI schema."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.support.lone_api import lone_api
from tests.support.receiver import SECRET

GOOD = {"model": "demo", "prompt": "a red ball"}
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "8")


def existing_ids(api):
    """Makes one of each resource, so that the generated requests get further than a 404."""
    Image.new("RGB", (64, 64)).save(image := io.BytesIO(), "PNG")
    schedule = {"name": "nightly", "cron": "@daily", "batch": {"jobs": [GOOD]}}
    return {
        "video_id": api.post("/v1/videos", json=GOOD).json()["id"],
        "batch_id": api.post("/v1/batches", json={"jobs": [GOOD]}).json()["id"],
        "schedule_id": api.post("/v1/schedules", json=schedule).json()["id"],
        "file_id": api.post("/v1/files", files={"file": image.getvalue()}).json()["id"],
    }


@pytest.mark.slow
def test_no_request_gets_a_server_error(tmp_path):
    # No control worker runs, so no webhook is ever sent.
    with lone_api(tmp_path, default_model="demo", webhook_secret=SECRET) as api:
        parameters = "".join(f'"path.{name}" = "{value}"\n' for name, value in existing_ids(api).items())
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n{parameters}"query.wait" = 0\n')
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}/openapi.json"]
        command += ["--header=Authorization: Bearer two", "--checks=not_a_server_error", "--phases=fuzzing"]
        command += [f"--max-examples={EXAMPLES}", "--generation-deterministic", "--suppress-health-check=all"]
        # /readyz rightly says 503 without workers, and /sync would wait for one; it reads its body as /v1/videos does.
        command += ["--exclude-path=/readyz", "--exclude-path=/v1/videos/sync"]
        # The DELETE routes run last and on their own, so that the other routes find the resources that they name.
        for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
            result = subprocess.run([*command, methods], cwd=tmp_path, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + (tmp_path / "log").read_text()[-5000:]
    assert "Traceback" not in (tmp_path / "log").read_text()
