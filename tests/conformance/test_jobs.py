"""Every entry keeps the guarantees on a real worker, which serves them all in turn."""

import os
import signal

import pytest

from jobs.catalog.traits import Capability
from tests.conformance.conftest import TINY
from tests.support.batches import call
from tests.support.cluster import Cluster
from tests.support.media import ball, data_url, image_file, png, sound_of
from tests.support.pictures import decode
from tests.support.waiting import wait_for
from tests.support.warm import WarmProcess


@pytest.fixture(scope="module")
def farm(tmp_path_factory, redis, tiny_catalog):
    settings = {"models": tiny_catalog, "redis_url": f"redis://127.0.0.1:{redis.port}/4", "lease_seconds": 10}
    settings |= {"checkpoint_seconds": 0.000001, "placement": "model_offload"}
    folder = tmp_path_factory.mktemp("conformance")
    with Cluster(folder, None, redis, None, TINY.values(), launcher=WarmProcess, **settings) as cluster:
        yield cluster


def request_for(model):
    """Two segments, of which the last is trimmed and ends on an image where the model can take one."""
    fields = {"model": model.id, "prompt": "a quick fox", "num_inference_steps": None}
    fields["num_frames"] = model.segment_frames + 2
    if not model.can(Capability.TEXT_TO_VIDEO):
        fields["input_reference"] = data_url(png())
    if model.can(Capability.KEYFRAMES):
        fields["end_image"] = data_url(image_file(ball(20, 40)))
    return fields | {"size": model.size}


def still_survives_a_cancel_and_a_kill(farm, model):
    request = {"model": model.id, "prompt": "a quick fox", "seed": 1, "reference_images": [data_url(png())]}
    expected = farm.content(farm.ended(call(farm, "POST", "/stills", **request)["id"])["id"])
    gate = farm.faults.gate("block", step=1)
    cancelled = call(farm, "POST", "/stills", **request, loras=["a", "b"])["id"]
    gate.reached()
    token = farm.token(cancelled)
    farm.cancel(cancelled)
    farm.wait_until_told(token)
    computed = farm.faults.log("computed", job=cancelled)
    gate.lift()
    farm.ended(cancelled, "cancelled")
    gate = farm.faults.gate("block", step=2)
    killed = call(farm, "POST", "/stills", **request)["id"]
    os.kill(gate.reached()["pid"], signal.SIGKILL)
    assert (farm.ended(killed)["attempts"], farm.content(killed), computed.hits) == (2, expected, [])


def test_length_cancel_kill_branch_and_the_next_job(farm, model):
    farm.heal()
    if model.traits.only_stills:
        still_survives_a_cancel_and_a_kill(farm, model)
        return
    request = request_for(model)
    first_id = farm.submit(**request)
    expected = farm.output(first_id)
    frames = decode(expected[0])
    assert (len(frames), farm.job(first_id)["segments_total"]) == (request["num_frames"], 2)
    if model.can(Capability.SOUND):
        assert sound_of(expected[0]).shape[1] / 48_000 == pytest.approx(len(frames) / model.fps, abs=1 / model.fps)

    # A job with LoRAs is cancelled in the middle of its second segment, and must leave no trace on the next job.
    gate = farm.faults.gate("block", segment=1, step=1)
    cancelled = farm.submit(**request, loras=["a", "b"])
    gate.reached()
    token = farm.token(cancelled)
    farm.cancel(cancelled)
    farm.wait_until_told(token)
    computed = farm.faults.log("computed", job=cancelled)
    gate.lift()
    farm.ended(cancelled, "cancelled")

    # That next job's process is killed. A fresh one replays the steps that it saved, and renders the rest.
    saved, gate = farm.faults.log("checkpoint.committed", segment=1), farm.faults.gate("block", segment=1, step=2)
    before = farm.faults.log("computed", segment=1)
    killed = farm.submit(**request)
    pid = gate.reached()["pid"]
    calls = len([hit for hit in before.hits if hit["job"] == killed])
    outputs_of_a_call = 2 if model.can(Capability.SOUND) else 1
    # The last call's outputs are saved before the next block, which is where the gate stands.
    wait_for(lambda: sum(hit["outputs"] for hit in saved.hits) == (calls - 1) * outputs_of_a_call, "the checkpoints")
    after = farm.faults.log("computed", job=killed)
    os.kill(pid, signal.SIGKILL)
    assert farm.output(killed) == expected
    assert (after.hits[0]["segment"], after.hits[0]["step"], farm.job(killed)["attempts"]) == (1, 1, 2)
    assert computed.hits == []

    longer = {"num_frames": len(frames) + 3}
    branch = farm.http.post(f"/v1/videos/{first_id}/branch", json=longer).raise_for_status().json()
    extended = decode(farm.output(branch["id"])[0])
    assert len(extended) == longer["num_frames"]
    # A model that carries latents renders its trimmed last segment again.
    kept = (2, len(frames)) if model.traits.carries_frames else (1, model.segment_frames)
    assert branch["segments_done"] == kept[0]
    assert (extended[: kept[1]] == frames[: kept[1]]).all()
