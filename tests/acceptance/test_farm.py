"""A farm that several owners share, with real workers, through the API and the command."""

import csv
import io
import json

import httpx
import numpy as np
import pytest
from PIL import Image

from jobs.attempt.writer import FLUSH_SECONDS
from jobs.stored import Kind
from tests.conftest import on_team_cluster
from tests.support.cluster import REQUEST, SHORT, UNSERVED
from tests.support.pictures import decode
from tests.support.servers import free_port
from tests.support.team import Member, streamed
from tests.support.waiting import wait_for

pytestmark = on_team_cluster

QUICK = REQUEST | SHORT


def output_of(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def started_at(cluster, job_id):
    return cluster.events(job_id, "attempt.started")[0]["created_at"]


@pytest.mark.slow
def test_a_newcomers_job_starts_on_the_next_free_worker_behind_ten_thousand(cluster):
    busy, newcomer = Member(cluster.http), Member(cluster.http)
    gate = cluster.faults.gate("block")
    batch_id = busy.make("batches", jobs=[{}] * 10_000, defaults=QUICK)
    running, second, *_ = cluster.shots(batch_id)
    assert gate.reached()["job"] == running
    job_id = newcomer.make("videos", **QUICK)
    wait_for(lambda: [cluster.job(each)["queue_position"] for each in (job_id, second)] == [1, 2], "the positions")
    cluster.faults.lift_all()
    for each in (job_id, second):
        cluster.ended(each)
    assert started_at(cluster, running) < started_at(cluster, job_id) < started_at(cluster, second)
    busy.delete(f"/v1/batches/{batch_id}").raise_for_status()


def test_a_capped_job_says_why_it_waits_and_starts_when_the_cap_allows(cluster):
    cluster.add_worker()
    capped = Member(cluster.http, max_running=1)
    gate = cluster.faults.gate("block")
    first, second = (capped.make("videos", **QUICK) for _ in range(2))
    assert gate.reached()["job"] == first
    cluster.wait_job(second, lambda job: "`max_running` of 1" in (job["wait_reason"] or ""))
    cluster.ended(cluster.submit(**SHORT))
    assert cluster.job(second)["status"] == "queued"
    output_of(cluster.run("owners", "set", capped.name, "--max-running", "none", "--gpu-hours-per-month", "0"))
    cluster.wait_job(second, lambda job: "`gpu_hours_per_month` of 0" in (job["wait_reason"] or ""))
    # The API keeps the caps for a second, so the reply that first names this one may still have an older place.
    job = cluster.job(second)
    assert (job["queue_position"], job["eta_seconds"]) == (None, None)
    refused = capped.post("/v1/videos", json=QUICK)
    assert (refused.status_code, refused.headers["x-should-retry"]) == (429, "false")
    output_of(cluster.run("owners", "set", capped.name, "--gpu-hours-per-month", "5"))
    cluster.ended(second)


def test_max_gpu_seconds_stops_a_job_whose_time_still_counts_after_it_is_deleted(cluster):
    key = output_of(cluster.run("keys", "create", "effects", "--name", "laptop")).strip()
    flags = ("--seconds", 3000, "--max-gpu-seconds", 1.5, "--steps", 2, "--user", "=1+1", "--detach")
    job_id = output_of(cluster.run("render", "a red ball", *flags, api_key=key)).strip()
    job = cluster.ended(job_id, "failed")
    assert (job["owner"], job["error"]["code"], job["max_gpu_seconds"]) == ("effects", "time_limit", 1.5)
    assert job["gpu_seconds"] >= 1.5
    output_of(cluster.run("delete", job_id, api_key=key))
    text = output_of(cluster.run("usage", "--group-by", "owner,user", "--group-by", "model", "--csv", api_key=key))
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert [row[name] for name in ("owner", "user", "model", "jobs")] == ["effects", "'=1+1", "demo", "1"]
    assert abs(float(row["gpu_seconds"]) - job["gpu_seconds"]) < 0.01
    assert "effects" in output_of(cluster.run("usage")) and "laptop" in output_of(cluster.run("keys", "list"))
    assert [each["name"] for each in json.loads(output_of(cluster.run("owners", "--json", api_key=key)))] == ["effects"]
    output_of(cluster.run("keys", "delete", "laptop"))
    assert "withdrawn" in cluster.run("list", api_key=key).stderr


@pytest.mark.slow
def test_the_time_limit_keeps_a_segment_that_is_slow_to_be_written(cluster):
    gate = cluster.faults.gate("segment.write", segment=0)
    job_id = cluster.submit(max_gpu_seconds=0.001, num_inference_steps=1)
    gate.reached()
    assert cluster.get(f"/v1/videos/{job_id}", wait=FLUSH_SECONDS + 3)["status"] == "in_progress"
    gate.lift()
    job = cluster.ended(job_id, "failed")
    assert (job["error"]["code"], job["segments_done"]) == ("time_limit", 1)


def test_a_new_take_counts_the_shots_that_continue_it_against_max_queued(cluster):
    member = Member(cluster.http)
    batch_id = member.make("batches", jobs=[{}, {"continues": "previous"}], defaults=QUICK)
    cluster.batch_ended(batch_id)
    cluster.http.patch(f"/v1/owners/{member.name}", json={"max_queued": 1}).raise_for_status()
    reply = member.post(f"/v1/videos/{cluster.shots(batch_id)[0]}/branch", json={"from_seconds": 0, "replace": True})
    assert (reply.status_code, "These are 2 jobs" in reply.text) == (429, True)


def test_a_drained_worker_finishes_its_job_and_takes_no_other_until_it_is_resumed(cluster):
    running, _ = cluster.hold("block")
    waiting, name = cluster.submit(**SHORT), cluster.view_of(cluster.worker)["id"]
    assert "draining" in output_of(cluster.run("workers", "drain", name[:10]))
    cluster.faults.lift_all()
    assert "drained" in output_of(cluster.run("workers", "drain", name.partition("@")[2], "--wait"))
    assert cluster.ended(running)["attempts"] == 1
    cluster.dispatcher.dispatch()
    job = cluster.wait_job(waiting, lambda job: "drained" in (job["wait_reason"] or ""))
    assert (job["status"], cluster.token(waiting)) == ("queued", None)
    metric = next(
        line for line in cluster.http.get("/metrics").text.splitlines() if 'gpu_seconds{model="demo"}' in line
    )
    assert float(metric.split()[-1]) > 0
    output_of(cluster.run("workers", "resume", name))
    cluster.ended(waiting)
    assert name in output_of(cluster.run("workers"))


def test_a_worker_exits_when_it_is_idle_and_not_before(cluster):
    gate = cluster.faults.gate("block")
    job_ids = [cluster.submit(model=UNSERVED, **SHORT) for _ in range(2)]
    worker = cluster.role("worker", "--model", UNSERVED, "--exit-when-idle", 3).start()
    gate.reached()
    began = cluster.view_of(worker)["seen_at"]
    wait_for(lambda: cluster.view_of(worker)["seen_at"] > began + 4, "the worker to outlast its limit")
    cluster.faults.lift_all()
    assert worker.popen.wait(60) == 0
    assert [cluster.ended(each)["attempts"] for each in job_ids] == [1, 1]
    assert cluster.view_of(worker) is None


def test_a_jobs_stream_has_its_progress_and_all_of_its_events(cluster):
    job_id, _ = cluster.hold("block", segment=1)
    with streamed(cluster.http, f"/v1/videos/{job_id}/events") as events:
        seen = []
        for event in events:
            seen.append(event)
            if event["type"] == "video.progress" and event["data"]["progress"]:
                cluster.faults.lift_all()
    logged = [{name: event[name] for name in ("seq", "type", "created_at", "data")} for event in seen if event["id"]]
    assert (logged, seen[-1]["type"]) == (cluster.events(job_id), "video.completed")


def test_the_command_finds_and_changes_a_job(cluster):
    job_id = cluster.submit(model=UNSERVED, prompt="A heron at dusk")
    output_of(cluster.run("change", job_id, "--name", "Marsh", "--priority", "low", "--metadata", '{"scene": "4b"}'))
    flags = ("-q", "marsh heron", "--metadata", "scene=4b", "--model", UNSERVED, "--created-after", "2020-01-01")
    assert [(job["id"], job["priority"]) for job in json.loads(output_of(cluster.run("list", *flags, "--json")))] == [
        (job_id, "low")
    ]
    assert output_of(cluster.run("list", *flags, "--created-before", "2020-01-02")) == ""


def test_pruning_frees_what_du_shows_and_keeps_the_video_its_previews_and_its_branches(cluster):
    member = Member(cluster.http)
    job_id = cluster.ended(member.make("videos", **REQUEST))["id"]
    branch_id = cluster.ended(member.make(f"videos/{job_id}/branch", from_seconds=1, seed=2))["id"]
    film_id = cluster.ended(member.make("films", clips=[job_id, branch_id], format="mov"))["id"]

    def command(*arguments):
        return json.loads(output_of(cluster.run(*arguments, "--json", api_key=member.key["key"])))

    def stored_bytes():
        ids = (job_id, branch_id, film_id)
        listing = cluster.services.store.list(f"{cluster.services.installation}/v1/")
        return sum(entry.size for entry in listing if any(each in entry.key for each in ids))

    def previews(of):
        choices = ("thumbnail", "thumbnail&segment=0", "spritesheet", "partial", "partial&segments=1", "video")
        choices += ("thumbnail&segment=2", "spritesheet&segments=2", "partial&segments=3") * (of == job_id)
        replies = {each: member.get(f"/v1/videos/{of}/content?variant={each}").raise_for_status() for each in choices}
        return {
            each: decode(reply.content)
            if "video" in reply.headers["content-type"]
            else np.asarray(Image.open(io.BytesIO(reply.content)))
            for each, reply in replies.items()
        }

    before, size = {each: previews(each) for each in (job_id, film_id)}, stored_bytes()
    assert sum(row["bytes"] for row in command("du")) == size
    assert command("prune")["jobs"] == 0
    planned = command("prune", job_id, film_id, "--dry-run")
    assert (stored_bytes(), command("prune", job_id, film_id)) == (size, planned)
    assert sum(row["bytes"] for row in command("du")) == stored_bytes() == size - planned["bytes"] < size
    assert (cluster.objects(job_id, Kind.CARRY), cluster.job(job_id)["pruned"]) == ([], True)
    for each, expected in before.items():
        for choice, picture in previews(each).items():
            assert np.array_equal(picture, expected[choice]), (each, choice)
    assert member.get(f"/v1/videos/{job_id}/content?variant=thumbnail&segment=4").status_code == 409
    for fields in ({"seconds": 9}, {"from_seconds": 1}):
        refused = member.post(f"/v1/videos/{job_id}/branch", json=fields)
        assert (refused.status_code, "`input_reference`" in refused.text) == (409, True)
    still_work = [
        member.make(f"videos/{job_id}/branch", from_seconds=0),
        member.make("videos", **QUICK, input_reference=job_id),
        member.make(f"videos/{branch_id}/branch", seconds=4),
    ]
    assert [len(cluster.events(cluster.ended(each)["id"], "segments.rewound")) for each in still_work] == [0] * 3


def test_content_can_be_a_redirect_to_the_storage(cluster, tmp_path):
    job_id = cluster.ended(cluster.submit(name="Café"))["id"]
    url = f"http://127.0.0.1:{(port := free_port())}"
    cluster.role("api", "--port", port, redirect_to_storage=True).start()
    wait_for(lambda: cluster.try_get(f"{url}/v1/me"))
    reply = cluster.http.get(f"{url}/v1/videos/{job_id}/content")
    assert (reply.status_code, reply.content) == (307, b"")
    direct = httpx.get(location := reply.headers["Location"], trust_env=False)
    assert (direct.content, direct.headers["Content-Type"]) == (cluster.content(job_id), "video/mp4")
    assert "Caf%C3%A9.mp4" in direct.headers["Content-Disposition"]
    assert httpx.get(location.partition("?")[0], trust_env=False).status_code == 403
    assert (
        f"media-src 'self' http://{direct.url.netloc.decode()}"
        in cluster.http.get(url).headers["Content-Security-Policy"]
    )
    output_of(cluster.run("download", job_id, "-o", tmp_path / "a.mp4", server=url))
    assert (tmp_path / "a.mp4").read_bytes() == direct.content
    assert cluster.http.post(f"{url}/v1/videos/sync", json=QUICK).status_code == 200


def test_a_monitor_reads_the_demand_and_the_metrics_and_nothing_else(cluster):
    monitor = Member(cluster.http, role="monitor")
    cluster.submit(model=UNSERVED)
    (row,) = monitor.read("demand", model=UNSERVED)["data"]
    assert (row["workers_wanted"], row["workers_live"], row["waiting_gpu_seconds"] > 0) == (1, 0, True)
    assert f'longtake_workers_wanted{{model="{UNSERVED}"}} 1.0' in monitor.get("/metrics").text
    assert row in json.loads(output_of(cluster.run("demand", "--json", api_key=monitor.key["key"])))
    paths = cluster.get("/openapi.json")["paths"]
    others = [(method, path) for path in paths.keys() - {"/v1/demand"} for method in paths[path] if "/v1/" in path]
    assert {monitor.request(*route).json()["error"]["code"] for route in others if route[0] != "head"} == {
        "monitor_only"
    }
