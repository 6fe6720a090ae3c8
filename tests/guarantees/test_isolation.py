"""An owner sees only its own. This walks the OpenAPI document, and fails for a route or a field that has no rule."""

import re
import uuid

import pytest

from tests.conftest import on_team_cluster
from tests.support.cluster import SHORT, UNSERVED
from tests.support.media import ball, image_file
from tests.support.receiver import Receiver
from tests.support.team import Member, streamed

pytestmark = on_team_cluster

SECRET = "classified"
WAITING = {"prompt": "a ball", "model": UNSERVED}

ADMIN_ONLY = {
    *("GET /metrics", "POST /v1/keys", "GET /v1/keys", "DELETE /v1/keys/{key_id}", "GET /v1/owners"),
    "GET /v1/demand",
    *("PATCH /v1/owners/{name}", "POST /v1/workers/{worker_id}/drain", "POST /v1/workers/{worker_id}/resume"),
}
# These show nothing of any owner but the caller, whatever they are asked.
WITHOUT_IDS = {"GET /healthz", "GET /readyz", "GET /v1/models", "GET /v1/models/{model_id}", "GET /v1/me"}
WITHOUT_IDS |= {"GET /v1/workers", "POST /v1/files", "POST /v1/me/webhook_secret"}
# Each of the other routes has the least that a good request to it holds.
OWNED = {
    "POST /v1/videos": WAITING,
    # The size is refused after the inputs have been found, so that this request never waits.
    "POST /v1/videos/sync": WAITING | {"size": "3x3"},
    "POST /v1/videos/extensions": {"prompt": "a ball", "seconds": 1, "model": UNSERVED, "video": "{own_video}"},
    "POST /v1/videos/edits": WAITING | {"video": "{own_video}"},
    "POST /v1/videos/{video_id}/remix": {"prompt": "a ball"},
    "POST /v1/stills": {"prompt": "a ball", "model": UNSERVED},
    "POST /v1/films": {"clips": ["{own_video}"]},
    "POST /v1/batches": {"jobs": [WAITING]},
    "PUT /v1/batches/{batch_id}": {"jobs": [WAITING]},
    "POST /v1/schedules": {"name": "another", "cron": "@yearly", "batch": {"jobs": [WAITING]}},
    "POST /v1/storage/prune": {"older_than_days": 0, "dry_run": True},
    "GET /v1/lookup": {"q": SECRET},
    "GET /v1/schedules/times": {"cron": "@yearly"},
} | {
    f"{method} /v1/{path}": {}
    for path, methods in {
        "videos": "GET",
        "videos/{video_id}": "GET PATCH DELETE",
        **{f"videos/{{video_id}}/{part}": "GET" for part in ("events", "takes", "content", "link", "segments")},
        **{f"videos/{{video_id}}/{action}": "POST" for action in ("cancel", "branch", "pick")},
        "videos/{video_id}/request": "GET",
        "batches": "GET",
        "batches/{batch_id}": "GET PATCH DELETE",
        **{f"batches/{{batch_id}}/{part}": "GET" for part in ("manifest", "content", "link", "shots", "history")},
        **{f"batches/{{batch_id}}/{action}": "POST" for action in ("cancel", "pause", "resume", "retry", "redo")},
        "batches/{batch_id}/undo": "POST",
        "batches/{batch_id}/cut": "GET",
        "files/{file_id}": "GET DELETE",
        "files/{file_id}/content": "GET",
        "schedules/{schedule_id}": "GET PATCH DELETE",
        "schedules/{schedule_id}/run": "POST",
        **dict.fromkeys(("files", "schedules", "webhooks", "events", "usage", "storage"), "GET"),
    }.items()
    for method in methods.split()
}

INPUTS = ("{video}", "{file}", "{input}", "{of_cut}")
ROWS = [WAITING | {"input_reference": given} for given in INPUTS] + [WAITING | {"voice": "{of_cut}"}]
# These fields and parameters can name something, in each of these ways.
NAMING = {
    **dict.fromkeys(("input_reference", "video_reference", "end_image", "audio_reference"), INPUTS),
    **dict.fromkeys(("video", "soundtrack", "subtitles"), INPUTS),
    "reference_images": [[given] for given in INPUTS],
    "keyframes": [[{"at": 1, "image": given}] for given in INPUTS],
    "clips": [["{video}"], [{"id": "{file}"}], ["{of_cut}"], [{"id": "{own_video}", "voice": "{video}"}]],
    "film": [{"soundtrack": given} for given in INPUTS],
    "jobs": [[row] for row in ROWS],
    "batch": [{"jobs": [row]} for row in ROWS],
    **{name: [{"input_reference": given} for given in INPUTS] for name in ("defaults", "set")},
    "sweep": [{"input_reference": [given]} for given in INPUTS],
    "cast": [{"Mara": {"description": "a ball", "images": [given]}} for given in INPUTS],
    "ids": [["{video}"], ["{batch}"]],
    "batch_id": ["{batch}"],
    "subject_id": ["{video}"],
    "owner": ["{owner}"],
    "q": ["{video}", "{batch}"],
    **dict.fromkeys(("after", "before"), ("{video}", "{batch}", "{file}", "{schedule}", "{webhook}")),
}
NAMING_NOTHING = {
    *("name", "seconds", "num_frames", "seed", "webhook_url", "user", "max_gpu_seconds", "prompt", "model", "size"),
    *("width", "height", "fps", "negative_prompt", "num_inference_steps", "guidance_scale", "guidance_scale_2"),
    *("flow_shift", "boundary_ratio", "timeline", "generate_sound", "strength", "lora", "loras", "color_anchor"),
    *("priority", "metadata", "from_seconds", "replace", "crossfade", "format", "dry_run", "takes", "storyboard"),
    *("origin", "shots", "cron", "timezone", "catch_up", "overlap", "enabled", "older_than_days", "limit", "order"),
    *("status", "kind", "created_after", "created_before", "metadata.KEY", "wait", "variant", "segments", "segment"),
    *("expires_in", "cancelled", "runs", "from", "to", "group_by", "finals", "revision", "version", "fit", "motion"),
    *(
        "soundtrack_gain_db",
        "loudness",
        "part",
        "with_total",
        "still_model",
        "still_takes",
        "chain_stills",
        "stills_only",
    ),
}


def things_of(cluster, member, word, receiver):
    file_id = member.post("/v1/files", files={"file": (f"{word}.png", image_file(ball(20, 20)))}).json()["id"]
    fields = SHORT | {"prompt": word, "name": word, "user": word, "webhook_url": receiver.url}
    video_id = cluster.ended(member.make("videos", **fields, input_reference=file_id))["id"]
    batch_id = member.make("batches", name=word, jobs=[WAITING | {"prompt": word}, {"clip": file_id, "seconds": 1}])
    return {
        "of_cut": member.read(f"batches/{batch_id}/manifest", format="json")["data"][1]["clip"],
        "owner": member.name,
        "video": video_id,
        "file": file_id,
        "input": f"input_{video_id.removeprefix('video_')}_0",
        "batch": batch_id,
        "schedule": member.make("schedules", name=word, cron="@yearly", batch={"jobs": [WAITING]}),
        "webhook": member.read("webhooks")["first_id"],
    }


def filled(template, things):
    if isinstance(template, dict):
        return {name: filled(value, things) for name, value in template.items()}
    if isinstance(template, list):
        return [filled(value, things) for value in template]
    return template.format(**things) if isinstance(template, str) else template


def send(member, route, fields, *, in_path, named, own):
    """Returns the reply, with what the request named taken out of it."""
    method, path = route.split()
    path = path.format(**{f"{kind}_id": value for kind, value in in_path.items()})
    given = filled(OWNED[route] | fields, named | {"own_video": own["video"]})
    if "batch_id" in fields:
        given.pop("clips", None)
    with member.stream(method, path, **{"params" if method == "GET" else "json": given}) as reply:
        is_endless = reply.headers.get("content-type", "").startswith("text/event-stream")
        text = "" if is_endless else reply.read().decode(errors="replace")
    for value in (*in_path.values(), *named.values()):
        text = text.replace(value, "<named>")
    return reply.status_code, text


def fields_of(operation):
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    parameters = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
    return {*parameters, *body.get("schema", {}).get("properties", ())}


@pytest.fixture
def operations(cluster):
    paths = cluster.get("/openapi.json")["paths"]
    return {f"{method.upper()} {path}": each for path, methods in paths.items() for method, each in methods.items()}


def test_every_route_and_every_field_has_a_rule(operations):
    assert operations.keys() == ADMIN_ONLY | WITHOUT_IDS | OWNED.keys()
    assert {name for route in OWNED for name in fields_of(operations[route])} - NAMING.keys() - NAMING_NOTHING == set()
    assert not any(fields_of(operations[route]) for route in WITHOUT_IDS)


def test_an_admins_route_refuses_a_member(cluster):
    member, deputy = Member(cluster.http), Member(cluster.http, role="admin")
    for method, path in map(str.split, ADMIN_ONLY):
        assert member.request(method, path).status_code == 403, path
        assert deputy.request(method, path).status_code in (200, 400, 404), path


def test_guarantee_16_another_members_id_gets_the_reply_of_one_that_does_not_exist(cluster, operations):
    holder, other = Member(cluster.http), Member(cluster.http)
    with Receiver() as receiver:
        theirs, own = things_of(cluster, holder, SECRET, receiver), things_of(cluster, other, "ordinary", receiver)
    nothing = uuid.uuid4().hex
    missing = {kind: re.sub("[0-9a-f]{32}", nothing, value) for kind, value in theirs.items()} | {"owner": "nobody"}
    stored = [f"videos/{theirs['video']}", f"batches/{theirs['batch']}", "schedules", "files", "storage"]
    before = [holder.read(route) for route in stored]

    for route in (route for route in (*OWNED, *WITHOUT_IDS) if route.startswith("GET") and "{" not in route):
        if route != "GET /v1/events":
            text = other.get(route.split()[1], params=OWNED.get(route)).text
            assert not any(value in text for value in (SECRET, *theirs.values())), route

    with_id_in_path = sorted((route for route in OWNED if "{" in route), key=lambda route: route.startswith("DELETE"))
    for route in with_id_in_path:
        foreign, absent = (send(other, route, {}, in_path=each, named=own, own=own) for each in (theirs, missing))
        assert (foreign, foreign[0]) == (absent, 404), route

    cases = [
        (route, name, value)
        for route in OWNED
        for name in sorted(fields_of(operations[route]) & NAMING.keys())
        for value in NAMING[name]
    ]
    for route, name, value in cases:
        foreign, absent = (
            send(other, route, {name: value}, in_path=own, named=each, own=own) for each in (theirs, missing)
        )
        assert foreign == absent, (route, name, value)
    assert [holder.read(route) for route in stored] == before

    # The same requests get further with the holder's key, so they did reach the places where ids are looked up.
    def gets_further(route, name, value):
        found, absent = (
            send(holder, route, {name: value}, in_path=theirs, named=each, own=theirs) for each in (theirs, missing)
        )
        return found != absent

    reached = {(route, name) for route, name, value in cases if gets_further(route, name, value)}
    unreached = {(route, name) for route, name, _ in cases} - reached
    # These count in whole numbers, and an extension takes no other input.
    assert {(route, name) for route, name in unreached if not route.endswith("/extensions")} == {
        ("GET /v1/batches/{batch_id}/history", "after"),
        ("GET /v1/videos/{video_id}/events", "after"),
        ("GET /v1/videos/{video_id}/segments", "after"),
    }
    for route in with_id_in_path:
        assert send(holder, route, {}, in_path=theirs, named=theirs, own=theirs)[0] != 404, route


def test_workers_streams_and_links_show_a_member_only_its_own(cluster):
    holder, other = Member(cluster.http), Member(cluster.http)
    gate = cluster.faults.gate("block")
    with streamed(other, "/v1/events", last_id=0) as events:
        theirs = holder.make("videos", prompt=SECRET, **SHORT)
        gate.reached()
        for member, shown in ((holder, [theirs]), (other, [])):
            (worker,) = (each for each in member.read("workers")["data"] if each["role"] == "gpu")
            assert (worker["running"], worker["video_ids"]) == (1, shown)
        own = other.make("videos", prompt="a ball", **SHORT)
        cluster.faults.lift_all()
        for event in events:
            assert event["video_id"] == own
            if event["type"] == "video.completed":
                break
    cluster.ended(theirs)
    link, own_link = (member.read(f"videos/{job}/link")["url"] for member, job in ((holder, theirs), (other, own)))
    with cluster.client_with(None) as stranger:
        assert stranger.get(link).content == cluster.content(theirs)
        for changed in (own_link.replace(own, theirs), link.replace(holder.key["id"], other.key["id"])):
            assert stranger.get(changed).status_code == 401
        assert stranger.get(re.sub("key_id=[^&]*&", "", link)).status_code == 401
        cluster.http.delete(f"/v1/keys/{holder.key['id']}").raise_for_status()
        assert [stranger.get(each).status_code for each in (link, own_link)] == [401, 200]


def test_one_members_job_without_a_worker_troubles_nobody_else(cluster):
    holder, other = Member(cluster.http), Member(cluster.http)
    holder.make("videos", **WAITING)
    assert other.get("/readyz").status_code == 200
    assert [each.read("workers")["unserved_models"] for each in (holder, other)] == [[UNSERVED], []]
    assert f'longtake_unserved{{model="{UNSERVED}"}} 1.0' in cluster.http.get("/metrics").text
