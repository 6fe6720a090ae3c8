"""Stills on real workers."""

import io

import numpy as np
from PIL import Image

from tests.support.batches import QUICK, call, refusal, still
from tests.support.pictures import decode


def order(cluster, **fields):
    return call(cluster, "POST", "/stills", **{"prompt": "a quick fox", "model": "tiny-flux", "seed": 1} | fields)["id"]


def picture_of(cluster, job_id):
    cluster.ended(job_id)
    return Image.open(io.BytesIO(cluster.content(job_id)))


def test_a_still_is_a_job_whose_content_is_a_png(cluster):
    job_id = order(cluster, size="70x34", name="fox")
    picture, job = picture_of(cluster, job_id), cluster.job(job_id)
    assert (picture.format, picture.size, picture.text["Comment"]) == (
        "PNG",
        (70, 34),
        "AI-generated with Longtake. Model: tiny-flux",
    )
    assert (job["kind"], job["seconds"], job["segments_done"], job["gpu_seconds"] > 0) == ("still", "0", 1, True)
    reply = cluster.http.get(f"/v1/videos/{job_id}/content")
    assert (reply.headers["content-type"], "fox.png" in reply.headers["content-disposition"]) == ("image/png", True)
    variants = [
        cluster.http.get(f"/v1/videos/{job_id}/content", params={"variant": each}) for each in ("thumbnail", "partial")
    ]
    assert (variants[0].headers["content-type"], variants[1].status_code) == ("image/webp", 400)
    again = call(cluster, "POST", "/stills", **cluster.get(f"/v1/videos/{job_id}/request"))["id"]
    other = call(cluster, "POST", f"/videos/{job_id}/branch", seed=2)["id"]
    assert picture_of(cluster, again).tobytes() == picture.tobytes() != picture_of(cluster, other).tobytes()
    assert "is a still" in refusal(cluster, "POST", "/videos/extensions", video=job_id, seconds=1)


def test_each_reference_counts_whatever_its_shape(cluster):
    cases = [[], [still(20)], [still(40)], [still(20), still(5, 5, size=(900, 12))]]
    assert len({picture_of(cluster, order(cluster, reference_images=each)).tobytes() for each in cases}) == len(cases)


def test_an_unfinished_still_stands_for_any_image(cluster):
    gate = cluster.faults.gate("block", step=1)
    first = order(cluster, model="demo", prompt="a blue ball on a white background")
    gate.reached()
    shot = cluster.submit(
        prompt="a blue ball on a white background", end_image=first, num_frames=17, num_inference_steps=8
    )
    referring = order(cluster, reference_images=[first])
    film = call(cluster, "POST", "/films", clips=[{"id": first, "to_seconds": 1}])["id"]
    assert [cluster.job(each)["waits_for"] for each in (shot, referring, film)] == [[first]] * 3
    gate.lift()
    expected = np.asarray(picture_of(cluster, first), int)
    for job_id in (shot, film):
        assert np.abs(decode(cluster.content(cluster.ended(job_id)["id"]))[-1] - expected).mean() < 6
    cluster.ended(referring)


def test_a_batch_of_12_shots_loads_each_model_once(cluster):
    cluster.ended(cluster.submit(model="tiny-wan", num_frames=5))
    loads = cluster.faults.log("load")
    rows = [{"prompt": f"{{Mara}} {number}"} for number in range(13)]
    fields = {"storyboard": True, "chain_stills": True, "still_model": "tiny-flux", "cast": {"Mara": "a red ball"}}
    batch = cluster.batch_ended(call(cluster, "POST", "/batches", jobs=rows, defaults=QUICK, **fields)["id"])
    assert (batch["counts"]["completed"], batch["still_counts"]["completed"]) == (12, 14)
    assert [hit["model"] for hit in loads.hits] == ["tiny-flux", "demo"]
