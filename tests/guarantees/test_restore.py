"""A database from the past: it deletes nothing, and `longtake recover` brings it up to date."""

import json
import time
from itertools import pairwise

import pytest
from sqlalchemy import select, text

from jobs.cli.local.prepare import migrate_all
from jobs.errors import DatabaseBehind
from jobs.ledger.db import tables
from jobs.ledger.objects import evidence
from jobs.runtime.collect import KEYS_AT_ONCE, collect, delete_discarded, delete_expired
from jobs.runtime.marker import advance_marker, check_in_step
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.stored import Kind
from tests.support import batches
from tests.support.backups import back_up, restore, wait_for_the_marker
from tests.support.cluster import REQUEST, SHORT, UNSERVED, close_services
from tests.support.media import png
from tests.support.waiting import wait_for

BEHIND = "longtake recover"
# Guarantee 13 and the state machine of revisions also run on SQLite.
on_postgresql = pytest.mark.parametrize("dialect", ["postgresql"])


def backed_up(farm):
    return back_up(farm.services.settings.database, farm.folder / "backup")


def recover(farm, *flags):
    result = farm.run("recover", "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def restore_and_start_the_api(farm, backup):
    farm.stop()
    restore(farm.services.settings.database, backup)
    farm.api.start()
    wait_for(lambda: farm.try_get("/v1/videos"), "the API")


def test_guarantee_13_a_restore_deletes_nothing(farm):
    old, deleted = (farm.ended(farm.submit(**SHORT))["id"] for _ in range(2))
    running, gate = farm.hold("block", segment=2)
    farm.wait_job(running, lambda job: job["segments_done"] == 2)
    waiting = farm.submit(**SHORT, seed=2)
    backup = backed_up(farm)
    gate.lift()

    submission = {"json": REQUEST | {"name": "new", "metadata": {"a": 1}}, "headers": {"Idempotency-Key": "new"}}
    new = farm.http.post("/v1/videos", **submission).json()["id"]
    from_image = farm.http.post("/v1/videos", data=REQUEST | SHORT, files={"input_reference": png()}).json()["id"]
    batch_id = farm.submit_batch([SHORT, {"model": UNSERVED}])
    finished = [running, waiting, new, from_image, farm.shots(batch_id)[0]]
    before = {job_id: (farm.ended(job_id), farm.content(job_id)) for job_id in finished}
    farm.http.delete(f"/v1/videos/{deleted}").raise_for_status()
    farm.http.post("/v1/files", files={"file": png()}).raise_for_status()
    wait_for(lambda: not evidence.first_discarded(farm.services.db, 1), "what is rightly deleted to go")

    restore_and_start_the_api(farm, backup)
    keys = farm.stored_keys()
    # The control worker ends the attempt that ran at the time of the backup, and would take all that it wrote since.
    farm.role("worker", "--control", retention_days=1e-9, collect_seconds=1).start()
    farm.beat.start()
    farm.worker.start()
    for job_id in (running, waiting):
        farm.wait_job(job_id, lambda job: "video is finished" in (job["wait_reason"] or ""), "the job to be held")
    reply = farm.http.get("/readyz")
    assert (reply.status_code, BEHIND in reply.json()["checks"]["storage"]) == (503, True)
    for job_id in (old, waiting):
        reply = farm.http.delete(f"/v1/videos/{job_id}")
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "database_behind")
    with pytest.raises(DatabaseBehind):
        farm.collect()
    assert BEHIND in farm.run("migrate").stderr
    assert (recover(farm, "--dry-run")["adopted"], farm.try_get(f"/v1/videos/{new}")) == (finished, None)
    assert (farm.stored_keys(), farm.job(old)["status"]) == (keys, "completed")

    farm.processes[-1].kill()
    report = recover(farm)
    assert (report["was_behind"], report["adopted"], report["missing_videos"]) == (True, finished, [deleted])
    assert ["/inputs/" in entry["key"] for entry in report["unknown"]] == [True]
    farm.heal()
    farm.collect()
    assert farm.stored_keys() == keys
    for job_id, (job, video) in before.items():
        now = farm.ended(job_id)
        assert abs(now.pop("completed_at") - job.pop("completed_at")) <= 2
        assert (now, farm.content(job_id)) == (job, video)
    assert farm.http.post("/v1/videos", **submission).json()["id"] == new
    assert farm.get(f"/v1/batches/{batch_id}")["counts"]["completed"] == 1
    extended = farm.http.post(f"/v1/videos/{new}/branch", json={"num_frames": 60}).json()["id"]
    assert farm.ended(extended)["attempts"] == 1 and not farm.events(extended, "segments.rewound")

    assert recover(farm, "--delete-unknown")["deleted_unknown"] == 1
    for job_id in (old, deleted, extended, *finished):
        farm.http.delete(f"/v1/videos/{job_id}").raise_for_status()
    assert (farm.stored_keys(), recover(farm)["adopted"]) == (set(), [])


@on_postgresql
def test_guarantee_17_no_edit_loses_a_take(farm):
    rows = [{"name": "1", "prompt": "a red ball"}, {"name": "2", "prompt": "a blue ball", "continues": "previous"}]
    path = f"/batches/{(batch_id := batches.finished(farm, rows, takes=2)['id'])}"
    backup = backed_up(farm)

    def change(method, part="", **fields):
        batches.call(farm, method, path + part, **fields)
        return farm.shots(farm.batch_ended(batch_id)["id"])

    def takes_by_shot():
        return {shot["id"]: shot["takes"] for shot in farm.get(f"/v1{path}/shots")["data"]}

    batches.call(farm, "POST", f"/videos/{batches.takes_of(farm, farm.shots(batch_id)[0])[1]['id']}/pick")
    finals = change("POST", "/redo", set={"num_inference_steps": 4})
    longer = [{"name": "1", "prompt": "a green ball"}, rows[0] | {"name": "2"}, rows[1] | {"name": "3"}]
    approved = change("PUT", jobs=longer)
    assert approved[1:] == finals
    videos = list(map(farm.content, approved))
    change("PUT", jobs=[{"name": "other", "prompt": "a yellow ball"}])
    takes = takes_by_shot()

    restore_and_start_the_api(farm, backup)
    assert recover(farm)["replayed"] == {"revision": 4}
    farm.heal()
    assert (change("POST", "/undo"), change("PUT", jobs=longer), takes_by_shot()) == (approved, approved, takes)
    assert list(map(farm.content, approved)) == videos


@on_postgresql
def test_a_copy_of_the_database_deletes_nothing_of_the_live_one(farm, request):
    shared = farm.ended(farm.submit(**SHORT))["id"]
    url = farm.postgres.new_database()
    restore(url, backed_up(farm))
    later = farm.ended(farm.submit(**SHORT))["id"]
    wait_for_the_marker(farm.services)
    keys = farm.stored_keys()
    copy = farm.services_with(database_url=url, retention_days=1e-9)
    request.addfinalizer(copy.db.close)
    evidence.discard(copy.db, farm.stored_keys(later))
    for deleting in (collect, delete_expired, delete_discarded, advance_marker):
        with pytest.raises(DatabaseBehind):
            deleting(copy)
    assert (farm.stored_keys(), bool(farm.try_get("/readyz")), bool(farm.content(shared))) == (keys, True, True)


def test_an_object_that_cannot_be_deleted_keeps_no_other(tmp_path):
    services = Services(Settings(data_dir=tmp_path))
    migrate_all(services.settings)
    keys = [services.store.write(f"a/{name}", [b"x"]).key for name in ("first/inside", "second")]
    evidence.discard(services.db, ["a/first", *map(str, range(KEYS_AT_ONCE - 2)), keys[1], keys[0]])
    delete_discarded(services)
    services.db.close()
    assert list(services.store.list("a/")) == []


@on_postgresql
def test_a_new_database_takes_over_the_videos_of_a_lost_one(farm):
    job_id = farm.submit(**SHORT)
    video, installation = farm.output(job_id)[0], farm.services.installation
    farm.stop()
    url = farm.postgres.new_database()
    farm.environment["LONGTAKE_DATABASE_URL"] = farm.api.options["env"]["LONGTAKE_DATABASE_URL"] = url
    farm.run("migrate").check_returncode()
    assert recover(farm)["adopted"] == []
    assert "no folder" in farm.run("recover", "--installation", "other").stderr
    assert recover(farm, "--installation", installation)["adopted"] == [job_id]
    farm.api.start()
    assert wait_for(lambda: farm.try_get(f"/v1/videos/{job_id}")) and farm.content(job_id) == video


def test_a_crash_or_a_late_write_of_the_marker_stops_nothing(cluster):
    def reached_by_the_control_worker(rule):
        """Another process may still owe a step for an earlier job."""
        wait_for(lambda: any(hit["pid"] == cluster.control.pid for hit in rule.hits), "the control worker's step")

    reached_by_the_control_worker(late := cluster.faults.add("marker.issued", "gate", times=None))
    for _ in range(3):
        advance_marker(cluster.services, wait=True)
    crash = cluster.faults.add("marker.issued", "fail", "service", times=None)
    late.lift()
    # The control worker's thread gets here again only after its held write has landed.
    reached_by_the_control_worker(crash)
    check_in_step(cluster.services)


def test_only_the_end_of_its_job_takes_a_video_that_has_a_manifest(cluster):
    job_id, gate = cluster.hold("manifest.uploaded")
    cluster.cancel(job_id)
    gate.lift()
    unknown = cluster.services.store.write(f"{cluster.services.installation}/v1/job/token/segment.mp4", [b"x"])
    cluster.collect()
    (video,) = (key for key in cluster.stored_keys(job_id) if key.endswith("/video.mp4"))
    report = recover(cluster, "--dry-run")
    assert (video in report["spare_videos"], report["adopted"]) == (True, [])
    assert unknown.key in [entry["key"] for entry in report["unknown"]]
    assert "longtake_unknown_objects 0" not in cluster.http.get("/metrics").text
    with cluster.services.db.write() as connection:
        connection.execute(text("UPDATE jobs SET completed_at = 1 WHERE id = :id"), {"id": job_id})
    expiring = cluster.services_with(retention_days=1000)
    delete_expired(expiring)
    close_services(expiring)
    assert recover(cluster, "--dry-run")["adopted"] == []
    cluster.collect()
    assert (cluster.stored_keys(job_id), unknown.key in cluster.stored_keys()) == (set(), True)


def test_a_restore_under_a_running_worker_does_not_cancel_its_job(cluster):
    job_id, gate = cluster.hold("segment.uploaded", segment=2)
    with cluster.services.db.write() as connection:
        connection.execute(text("UPDATE jobs SET segments_done = 1 WHERE id = :id"), {"id": job_id})
        connection.execute(text("DELETE FROM objects WHERE job_id = :id AND segment = 1"), {"id": job_id})
    gate.lift()
    assert cluster.output(job_id) == cluster.reference()


def test_a_damaged_manifest_is_reported_and_its_video_kept(cluster):
    job_id = cluster.ended(cluster.submit(**SHORT))["id"]
    (manifest,), keys = cluster.objects(job_id, Kind.MANIFEST), cluster.stored_keys(job_id)
    cluster.damage(manifest, "corrupt")
    with cluster.services.db.write() as connection:
        for table, column in (("jobs", "id"), ("attempts", "job_id")):
            connection.execute(text(f"DELETE FROM {table} WHERE {column} = :id"), {"id": job_id})
    result = cluster.run("recover", "--delete-unknown")
    assert (f"{manifest.key}: It is damaged" in result.stdout, "Nothing was deleted" in result.stderr) == (True, True)
    cluster.collect()
    assert cluster.stored_keys(job_id) == keys
    cluster.services.store.delete(list(keys))


def test_the_marker_is_written_at_most_once_a_second_and_still_follows_the_last_video(cluster):
    stamps = cluster.faults.log("marker.issued")
    cluster.batch_ended(cluster.submit_batch([SHORT] * 10))
    ended_at = time.time()
    wait_for(lambda: stamps.hits and stamps.hits[-1]["at"] > ended_at, "a later stamp")
    with cluster.services.db.read() as connection:
        newest = select(tables.stamps.c.issued_at).order_by(tables.stamps.c.number.desc()).limit(len(stamps.hits) + 1)
        assert min(later - earlier for later, earlier in pairwise(connection.scalars(newest))) > 1
