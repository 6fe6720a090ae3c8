"""What is deleted unasked: by default only what nothing needs."""

import io

from PIL import Image
from sqlalchemy import text

from jobs.runtime.collect import abort_abandoned_uploads, delete_expired
from jobs.storage.keys import object_key
from jobs.stored import Kind
from tests.support.cluster import REQUEST, UNSERVED
from tests.support.servers import free_port
from tests.support.waiting import wait_for

DAY = 86_400


def age(cluster, *job_ids, days):
    with cluster.services.db.write() as connection:
        for job_id in job_ids:
            statement = text("UPDATE jobs SET completed_at = completed_at - :seconds WHERE id = :id")
            connection.execute(statement, {"id": job_id, "seconds": days * DAY})


def exists(cluster, path):
    return cluster.http.get(f"/v1/{path}").is_success


def test_a_job_expires_only_once_the_operator_has_set_a_time(cluster):
    Image.new("RGB", (64, 64)).save(image := io.BytesIO(), "PNG")
    file_id = cluster.http.post("/v1/files", files={"file": image.getvalue()}).json()["id"]
    old, young = cluster.submit(input_reference=file_id), cluster.submit(num_frames=17)
    video, _ = cluster.output(old)
    branch = cluster.http.post(f"/v1/videos/{old}/branch").json()["id"]
    batch_id = cluster.submit_batch([{"num_frames": 17}, {"model": UNSERVED}])
    first_shot, last_shot = cluster.shots(batch_id)
    for job_id in (young, branch, first_shot):
        cluster.ended(job_id)
    age(cluster, old, first_shot, days=31)
    age(cluster, young, days=29)
    delete_expired(cluster.services)
    assert cluster.job(old)["expires_at"] is None

    port = free_port()
    cluster.role("api", "--port", port, retention_days=30).start()
    cluster.role("worker", "--control", retention_days=30).start()
    wait_for(lambda: not exists(cluster, f"videos/{old}"), "the job to expire")
    wait_for(lambda: not any("/video." in key for key in cluster.stored_keys(old)), "its own objects to go")
    job = wait_for(lambda: cluster.try_get(f"http://127.0.0.1:{port}/v1/videos/{young}"))
    assert job["expires_at"] == job["completed_at"] + 30 * DAY
    assert cluster.content(branch, "partial") == video
    assert exists(cluster, f"videos/{first_shot}")

    cluster.steer(batch_id, "cancel")
    age(cluster, last_shot, branch, days=31)
    with cluster.services.db.write() as connection:
        connection.execute(text("UPDATE batches SET closed_at = 1 WHERE id = :id"), {"id": batch_id})
    wait_for(lambda: not exists(cluster, f"batches/{batch_id}") and not cluster.stored_keys(old), "the rest to expire")
    cluster.ended(cluster.submit(**REQUEST | {"num_frames": 17}, input_reference=file_id))


def test_an_abandoned_upload_is_aborted_and_a_live_one_is_not(cluster):
    job_id, _ = cluster.hold("block")
    services, s3 = cluster.services, cluster.s3.client
    live, dead = (
        object_key(services.installation, job_id, token, Kind.VIDEO) for token in (cluster.token(job_id), "void")
    )
    for key in (live, dead):
        place = {"Bucket": cluster.s3.bucket, "Key": services.store.prefix + key}
        s3.upload_part(**place, UploadId=s3.create_multipart_upload(**place)["UploadId"], PartNumber=1, Body=b"part")

    def unfinished():
        uploads = s3.list_multipart_uploads(Bucket=cluster.s3.bucket).get("Uploads", [])
        return {upload["Key"].removeprefix(services.store.prefix) for upload in uploads} & {live, dead}

    assert unfinished() == {live, dead}
    abort_abandoned_uploads(services)
    assert unfinished() == {live}
    cluster.cancel(job_id)
    cluster.run_collection()
    wait_for(lambda: not unfinished(), "the control worker to abort it")
