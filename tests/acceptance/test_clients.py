"""Requests as other people's clients send them, and the command as people type it."""

import json
import re
import uuid

import openai
import pytest

from tests.support.batches import QUICK, call, finished, refusal, upload
from tests.support.cluster import UNSERVED
from tests.support.media import beep, png, sound_file
from tests.support.waiting import wait_for
from tests.support.workbooks import xlsx


def test_the_openai_sdk_retrieves_a_model_and_a_files_content_and_remixes_for_a_user(cluster):
    user = uuid.uuid4().hex
    with openai.OpenAI(base_url=f"{cluster.url}/v1", api_key="unused", max_retries=0) as client:
        assert client.models.retrieve("demo").owned_by == "longtake"
        assert client.models.retrieve("Wan-AI/Wan2.2-I2V-A14B-Diffusers").id == "wan2.2-a14b"
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("sora")
        content = client.files.content(client.files.create(file=("a.html", png()), purpose="user_data").id)
        assert (content.read(), content.response.headers["content-type"]) == (png(), "application/octet-stream")
        video = client.videos.create_and_poll(prompt="a red ball", seconds="1", extra_body={"user": user})
        remix = client.videos.poll(client.videos.remix(video.id, prompt="a blue ball").id)
        assert (remix.status, remix.user) == ("completed", user)
        assert [each.id for each in client.videos.list(extra_query={"user": user})] == [remix.id, video.id]


def test_the_requests_of_vllm_omni_are_taken_or_told_what_works(cluster):
    def post(extra, **fields):
        form = {"prompt": "a fox", "num_frames": 33, "extra_params": json.dumps(extra)} | fields
        return cluster.http.post("/v1/videos", files={name: (None, str(value)) for name, value in form.items()}).json()

    wan = post({"flow_shift": 12}, model="Wan-AI/Wan2.2-T2V-A14B-Diffusers", fps=16, boundary_ratio=0.875)
    assert [wan[name] for name in ("model", "flow_shift", "boundary_ratio")] == ["wan2.2-t2v-a14b", 12, 0.875]
    pyramid = {"is_enable_stage2": True, "pyramid_num_inference_steps_list": [2, 2, 2], "is_amplify_first_chunk": True}
    helios = {"model": "BestWishYsh/Helios-Distilled", "guidance_scale": 1}
    assert post(pyramid, **helios)["model"] == "helios-distilled"
    assert post({}, model="BestWishYsh/Helios-Base")["model"] == "helios-base"
    cases = {
        "`fps` must be 24": post(pyramid, **helios, fps=16),
        "is always [2, 2, 2]": post(pyramid | {"pyramid_num_inference_steps_list": [1]}, **helios),
        "`zero_steps` is no field": post({"zero_steps": 1}, **helios),
        "`seed` is given twice": post({"seed": 1}, seed=2),
        "`model` must be one of": post({}, model=cluster.services.catalog["demo"].source),
    }
    assert [cause for cause, reply in cases.items() if cause not in reply["error"]["message"]] == []


@pytest.mark.parametrize("variant", ["video", "partial"])
def test_a_link_answers_head_and_a_client_that_has_the_video_gets_304(cluster, variant):
    job_id = cluster.ended(cluster.submit(**QUICK))["id"]
    url = cluster.get(f"/v1/videos/{job_id}/link", variant=variant)["url"]
    whole, head = cluster.http.get(url), cluster.http.head(url)
    tag = whole.headers["etag"]
    assert (head.status_code, head.content, dict(head.headers, date=0)) == (200, b"", dict(whole.headers, date=0))
    cases = [
        ({"If-None-Match": f'"other", W/{tag}'}, 304, b""),
        ({"If-None-Match": '"other"'}, 200, whole.content),
        ({"Range": "bytes=0-9", "If-Range": tag}, 206, whole.content[:10]),
        ({"Range": "bytes=0-9", "If-Range": '"other"'}, 200, whole.content),
        ({"Range": "bytes=-99999999"}, 206, whole.content),
    ]
    for headers, *expected in cases:
        reply = cluster.http.get(url, headers=headers)
        assert [reply.status_code, reply.content] == expected, headers


def test_a_parameter_that_is_nearly_a_real_one_is_refused_and_others_are_ignored(cluster):
    for query, meant in (
        ("videos?staus=failed", "status"),
        ("videos?batchId=1", "batch_id"),
        ("batches?Limit=1", "limit"),
    ):
        assert f"Did you mean `{meant}`?" in cluster.http.get(f"/v1/{query}").json()["error"]["message"]
    assert cluster.http.get("/v1/videos?api-version=1&_=2").status_code == 200


def test_a_sound_in_the_place_of_a_picture_is_pointed_to_its_own_field(cluster):
    sound = upload(cluster, "music.wav", sound_file(beep(1, 0)))
    assert "use `audio_reference`" in refusal(cluster, "POST", "/videos", prompt="a", input_reference=sound)


def test_a_workbook_goes_through_the_api_the_command_and_a_schedule(cluster, tmp_path):
    (tmp_path / "Den.PNG").write_bytes(png())
    rows = [["Shot", "Prompt", "Length", "Seed", "Model"], ["SH010", "a ball", "0:02", 42, UNSERVED]]
    (sheet := tmp_path / "shots.xlsx").write_bytes(xlsx([[*rows[0], "Start Still"], [*rows[1], '"den.png"']]))
    files = {"file": ("shots.xlsx", xlsx(rows))}
    schedule = cluster.http.post(
        "/v1/schedules", data={"name": "nights", "cron": "0 22-2 * * SAT-SUN"}, files=files
    ).json()
    batches = [cluster.http.post("/v1/batches", files=files).json()["id"], cluster.run("submit", sheet).stdout.strip()]
    batches.append(cluster.run("schedule", "run", schedule["id"][:15]).stdout.strip())
    shots = [cluster.job(cluster.shots(batch_id)[0]) for batch_id in batches]
    assert {(shot["name"], shot["seconds"], shot["seed"]) for shot in shots} == {("SH010", "2", 42)}
    assert shots[1]["input_reference"]["type"] == "image"
    assert "on Sunday and Saturday" in cluster.run("schedule", "list").stdout
    (text := tmp_path / "a.txt").write_text("A red\nball.\n\nA fox.")
    assert json.loads(cluster.run("submit", text, "--paragraphs", "--dry-run", "--json").stdout)["total"] == 2
    form = {"paragraphs": "true", "dry_run": "true"}
    assert (
        cluster.http.post("/v1/batches", data=form, files={"file": ("a.txt", text.read_bytes())}).json()["total"] == 2
    )


def test_the_command_takes_a_name_or_the_start_of_an_id_and_lists_the_candidates(cluster):
    name, twin, shot = (f"夜 {uuid.uuid4().hex}" for _ in range(3))
    batch = finished(cluster, [{"name": shot}], name=name, takes=2, film={})
    twins = [cluster.submit(model=UNSERVED, name=twin) for _ in range(2)]
    meant = {name: batch["id"], shot: cluster.shots(batch["id"])[0], twins[0][:14]: twins[0], twins[1][6:14]: twins[1]}
    assert {text: json.loads(cluster.run("show", text, "--json").stdout)["id"] for text in meant} == meant
    assert cluster.run("pick", name, f"{shot}=2").returncode == 0
    several = cluster.run("delete", name, twin)
    assert (several.returncode, re.findall(r"video_\w+", several.stderr)) == (1, twins[::-1])
    assert "no batch with the name or id" in cluster.run("pause", twin).stderr
    assert cluster.run("delete", name, shot, twins[0], "--yes").returncode == 0
    assert [cluster.try_get(path) for path in (f"/v1/batches/{batch['id']}", f"/v1/videos/{twins[0]}")] == [None, None]


def test_the_commands_help_is_whole_and_its_errors_name_flags(cluster, monkeypatch, tmp_path):
    monkeypatch.setitem(cluster.environment, "COLUMNS", "80")
    assert re.fullmatch(r"longtake \d+\.\d+\.\d+\n", cluster.run("--version").stdout)
    shown = cluster.run("render", "--help").stdout
    assert ("…" in shown, "--num-inference-steps" in shown, "--input-reference" in shown) == (False, True, True)
    assert "--from" in cluster.run("redo", "--help").stdout
    job_id = cluster.ended(cluster.submit(**QUICK))["id"]
    (sheet := tmp_path / "shots.txt").write_text("a red ball")
    cases = {
        "Did you mean `size`": ["submit", sheet, "--set", "sizes=64x64"],
        "--steps must be a whole number": ["render", "a", "--steps", "0"],
        "--fps must be 16": ["render", "a", "--fps", "24"],
        "--from ": ["redo", job_id, "--from", "99"],
        "--by must be": ["extend", job_id, "--by", "0"],
    }
    assert [said for said, command in cases.items() if said not in cluster.run(*command).stderr] == []


def test_a_cancel_logs_no_warning(cluster):
    logs = [(process.log, process.log.stat().st_size) for process in (cluster.worker, cluster.control)]
    job_id, gate = cluster.hold("block", segment=1)
    token = cluster.token(job_id)
    call(cluster, "POST", f"/videos/{job_id}/cancel")
    cluster.wait_until_told(token)
    gate.lift()
    wait_for(lambda: not cluster.is_busy(cluster.worker), "the worker to stop")
    cluster.ended(cluster.submit(**QUICK))
    assert [line for log, start in logs for line in log.read_bytes()[start:].splitlines() if b"WARNING" in line] == []
