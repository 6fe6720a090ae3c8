"""Webhooks, from real processes to a receiver on loopback."""

from contextlib import suppress

import openai
import pytest
from sqlalchemy import text

from jobs.tasks.webhook_sender import MOST_PER_RECEIVER
from tests.conftest import on_team_cluster
from tests.support.cluster import REQUEST, UNSERVED
from tests.support.receiver import SECRET, Receiver
from tests.support.team import Member
from tests.support.waiting import wait_for

# No worker serves it, so a job waits until it is cancelled.
WAITING = {"model": UNSERVED}


def webhook_of(cluster, subject_id, status):
    found = wait_for(lambda: cluster.get("/v1/webhooks", subject_id=subject_id, status=status)["data"], status)
    (webhook,) = found
    return webhook


def submit_batch(cluster, jobs, **fields):
    return (
        cluster.http.post("/v1/batches", json={"jobs": jobs, "defaults": REQUEST} | fields)
        .raise_for_status()
        .json()["id"]
    )


def test_the_sdk_verifies_a_delivery_that_was_tried_again_under_its_id(cluster):
    with Receiver(500) as receiver, openai.OpenAI(api_key="unused", webhook_secret=SECRET) as client:
        job_id = cluster.submit(num_frames=17, webhook_url=receiver.url)
        first, second = receiver.wait(2)
        event = client.webhooks.unwrap(second.body, second.headers)
        assert (event.object, event.type, event.data.id) == ("event", "video.completed", job_id)
        assert event.created_at == pytest.approx(cluster.job(job_id)["completed_at"], abs=1)
        assert (first.body, first.headers["webhook-id"]) == (second.body, event.id)
        with pytest.raises(openai.InvalidWebhookSignatureError):
            client.webhooks.unwrap(second.body.replace(b"completed", b"cancelled"), second.headers)
    assert webhook_of(cluster, job_id, "delivered")["tries"] == 2
    assert "answered 500" in cluster.logs()
    assert "private-words" not in cluster.logs()


def test_a_kill_between_the_ending_and_the_delivery_loses_none(cluster):
    with Receiver() as receiver:
        taken, untaken = (cluster.submit(**WAITING, webhook_url=receiver.url) for _ in range(2))
        sending = cluster.faults.gate("webhook.sending")
        cluster.cancel(taken)
        sending.reached()
        cluster.faults.gate("webhook.taking").reached()
        cluster.http.delete(f"/v1/videos/{untaken}").raise_for_status()
        cluster.control.kill()
        cluster.faults.lift_all()
        assert receiver.deliveries == []
        with cluster.services.db.write() as connection:  # As if the dead sender's hold had run out.
            connection.execute(text("UPDATE webhooks SET next_try_at = next_try_at - 120"))
        cluster.control.start()
        assert receiver.told(2) == sorted(("video.cancelled", job_id) for job_id in (taken, untaken))


def test_a_receiver_that_hangs_holds_up_only_its_own_webhooks(cluster):
    with Receiver(*["hang"] * 300) as slow, Receiver(410) as quick:
        cluster.steer(submit_batch(cluster, [WAITING | {"webhook_url": slow.url}] * 300), "cancel")
        slow.wait(MOST_PER_RECEIVER)
        job_id = cluster.submit(num_frames=17, webhook_url=quick.url)
        assert quick.told(1) == [("video.completed", job_id)]
        assert len(slow.deliveries) == MOST_PER_RECEIVER
        assert webhook_of(cluster, job_id, "failed")["last_error"] == "The receiver answered 410."
        with cluster.services.db.write() as connection:  # Its port may be another server's next.
            connection.execute(text("DELETE FROM webhooks"))


def test_a_batch_tells_of_each_of_its_endings_once(cluster):
    with Receiver() as receiver:
        cluster.faults.add("computed", "fill", "nan")
        batch_id = submit_batch(cluster, [{"num_frames": 17, "webhook_url": receiver.url}], webhook_url=receiver.url)
        (failed,) = cluster.shots(batch_id)
        told = [("batch.completed", batch_id), ("video.failed", failed)]
        assert receiver.told(2) == told
        gate = cluster.faults.gate("block")
        cluster.steer(batch_id, "retry")
        told += [("batch.cancelled", batch_id), ("video.cancelled", gate.reached()["job"])]
        for _ in range(2):
            cluster.steer(batch_id, "cancel")
        assert receiver.told(4) == sorted(told)
    assert len(cluster.get("/v1/webhooks", subject_id=batch_id)["data"]) == 2


@pytest.mark.parametrize(
    "url", ["http://127.0.0.2/", "http://[::1]/", "ftp://hooks.invalid/", "http://a b/", "http://:1"]
)
def test_a_url_that_could_never_be_called_is_refused(cluster, url):
    for route, body in (("videos", REQUEST | WAITING), ("batches", {"jobs": [REQUEST | WAITING]})):
        reply = cluster.http.post(f"/v1/{route}", json=body | {"webhook_url": url})
        assert (reply.status_code, reply.json()["error"]["param"]) == (400, "webhook_url")


@on_team_cluster
def test_each_owner_has_its_own_secret_which_changes_without_a_gap(cluster):
    member, other = Member(cluster.http), Member(cluster.http)

    def verified_by(*secrets):
        with Receiver() as receiver, openai.OpenAI(api_key="unused") as client:
            cluster.cancel(member.make("videos", **REQUEST | WAITING, webhook_url=receiver.url))
            (delivery,) = receiver.wait()
            for secret in secrets:
                with suppress(openai.InvalidWebhookSignatureError):
                    client.webhooks.unwrap(delivery.body, delivery.headers, secret=secret)
                    yield secret

    assert list(verified_by(SECRET)) == []
    first, theirs = (each.read("me")["webhook_secret"] for each in (member, other))
    assert list(verified_by(theirs, first)) == [first]
    second = cluster.run("owners", "secret", "--new", api_key=member.key["key"]).stdout.strip()
    assert (list(verified_by(first, second)), first != second) == ([first, second], True)
    assert cluster.get("/v1/me")["webhook_secret"] == SECRET
    assert cluster.http.post("/v1/me/webhook_secret").status_code == 409
