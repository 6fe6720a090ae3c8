"""One try at a webhook. Names resolve through a stub, and nothing but a receiver on loopback is ever dialled."""

import socket
import ssl
from ipaddress import ip_address, ip_network

import openai
import pytest
import trustme

from jobs.addresses import may_dial
from jobs.ledger.jobs.webhooks import Webhook
from jobs.settings import Settings
from jobs.tasks import webhook_post
from jobs.tasks.webhook_post import NotDelivered
from tests.support.receiver import SECRET, WEBHOOK_SETTINGS, Receiver


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """What the resolver says, in turn."""
    queued = []

    def resolve(host, port, *_, **__):
        addresses = [host] if host == "127.0.0.1" else queued.pop(0)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return queued


def post(url, **settings):
    webhook = Webhook("evt_1", "video.completed", "video_1", "admin", url, "", "pending", 1, 0, None, 1)
    settings = Settings(**WEBHOOK_SETTINGS | settings)
    webhook_post.post(webhook, settings.webhook_secrets, settings)


@pytest.mark.parametrize(
    "address",
    (  # noqa: SIM905
        "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.0.0.200 192.168.1.1 224.0.0.1 240.0.0.1 "
        ":: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    ).split(),
)
def test_special_addresses_are_not_allowed_by_default(address):
    assert not may_dial(ip_address(address), [])


def test_public_addresses_and_the_operators_networks_are_allowed():
    assert all(may_dial(ip_address(address), []) for address in ("11.1.2.3", "2a00::1", "64:ff9b::11.1.2.3"))
    office = [ip_network("10.1.0.0/16")]
    assert [may_dial(ip_address(address), office) for address in ("10.1.2.3", "10.2.0.1")] == [True, False]


def test_a_name_that_resolves_to_a_private_address_is_not_dialled(answers):
    answers.append(["127.0.0.1"])
    with Receiver() as receiver, pytest.raises(NotDelivered, match="LONGTAKE_WEBHOOK_NETWORKS"):
        post(f"http://hooks.invalid:{receiver.port}/", webhook_networks="")
    assert receiver.deliveries == []


def test_the_address_that_was_checked_is_the_one_dialled(answers, monkeypatch):
    answers += [["127.0.0.3", "127.0.0.1"], ["127.0.0.2"]]
    with Receiver() as receiver, Receiver() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("NO_PROXY", "")
        post(f"http://user:word@hooks.invalid:{receiver.port}/a?b=c")
    (delivery,) = receiver.deliveries
    assert (delivery.path, delivery.headers["Host"]) == ("/a?b=c", f"hooks.invalid:{receiver.port}")
    assert delivery.headers["Authorization"] == "Basic dXNlcjp3b3Jk"
    assert (answers, proxy.deliveries) == ([["127.0.0.2"]], [])


def test_the_certificate_must_be_the_names(answers, monkeypatch):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("hooks.invalid").configure_cert(server)
    authority.configure_trust(client)
    monkeypatch.setattr(webhook_post, "_tls", lambda: client)
    answers += [["127.0.0.1"]] * 2
    with Receiver(tls=server) as receiver:
        post(f"https://hooks.invalid:{receiver.port}/")
        with pytest.raises(NotDelivered, match="CERTIFICATE_VERIFY_FAILED"):
            post(f"https://other.invalid:{receiver.port}/")
    assert len(receiver.deliveries) == 1


def test_a_redirect_is_not_followed():
    with Receiver() as target, Receiver(307, location=target.url) as receiver, pytest.raises(NotDelivered, match="307"):
        post(receiver.url)
    assert target.deliveries == []


def test_an_answer_that_drips_runs_out_of_time():
    with Receiver("drip") as receiver, pytest.raises(NotDelivered, match="No answer"):
        post(receiver.url, webhook_timeout_seconds=0.5)


def test_while_a_secret_is_being_replaced_either_one_verifies():
    secrets = ["whsec_" + "A" * 32, SECRET]
    with Receiver() as receiver, openai.OpenAI(api_key="unused") as client:
        post(receiver.url, webhook_secret=",".join(secrets))
        (delivery,) = receiver.deliveries
        assert [client.webhooks.unwrap(delivery.body, delivery.headers, secret=each).id for each in secrets] == [
            "evt_1"
        ] * 2
