"""Calls for batches and films, which fail the test with the server's own words."""

from tests.support.media import ball, data_url, image_file
from tests.support.waiting import wait_for

# A shot with these fields is a single segment, and takes a moment.
QUICK = {"prompt": "a red ball", "num_frames": 16, "num_inference_steps": 2}


def call(cluster, method, path, **fields):
    reply = cluster.http.request(method, f"/v1{path}", json=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def refusal(cluster, method, path, **fields):
    """Returns the message, and checks that no job was stored."""
    before = cluster.get("/v1/videos", limit=1)["first_id"]
    reply = cluster.http.request(method, f"/v1{path}", json=fields)
    assert (reply.status_code, cluster.get("/v1/videos", limit=1)["first_id"]) == (400, before), reply.text
    return reply.json()["error"]["message"]


def submit(cluster, jobs, **fields):
    return call(cluster, "POST", "/batches", **{"jobs": jobs, "defaults": QUICK} | fields)["id"]


def finished(cluster, jobs, **fields):
    return cluster.batch_ended(submit(cluster, jobs, **fields))


def takes_of(cluster, job_id):
    return cluster.get(f"/v1/videos/{job_id}/takes")["data"]


def manifest_of(cluster, batch_id):
    return cluster.get(f"/v1/batches/{batch_id}/manifest", format="json")["data"]


def upload(cluster, name, data):
    return cluster.http.post("/v1/files", files={"file": (name, data)}).raise_for_status().json()["id"]


def still(x, y=32, **options):
    return data_url(image_file(ball(x, y, **options)))


def waits_for(cluster, job_id, ids):
    wait_for(lambda: cluster.job(job_id)["waits_for"] == ids, "the job to wait for just these")
