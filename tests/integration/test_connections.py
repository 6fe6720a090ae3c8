"""TLS to Redis, S3 keys with few rights, and servers that `doctor` should warn of."""

import asyncio
import json
from contextlib import closing

import pytest
import trustme
from botocore.exceptions import ClientError
from kombu import pools

from jobs.api.access import Access
from jobs.errors import ServiceError
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.storage import open_store
from jobs.tasks.broker import Broker
from tests.conftest import running
from tests.support import servers
from tests.support.cluster import SHORT, Cluster
from tests.support.process import LONGTAKE, as_variables, clean_environment
from tests.support.warm import WarmProcess


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """Returns a Redis whose certificate is for 127.0.0.1, its TLS port, and the file of its private CA."""
    folder, authority, port = tmp_path_factory.mktemp("tls"), trustme.CA(), servers.free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own := folder / "server.pem")
    flags = ["--tls-port", port, "--tls-cert-file", own, "--tls-key-file", own, "--tls-auth-clients", "no"]
    with running(servers.Redis, flags=flags) as server:
        yield server, port, folder / "ca.pem"


def longtake(folder, *arguments, variables=None, **settings):
    environment = clean_environment() | (variables or {}) | as_variables({"data_dir": folder} | settings)
    return WarmProcess.run([LONGTAKE, *arguments], env=environment, cwd=folder)


def finding(folder, check, **options):
    findings = json.loads(longtake(folder, "doctor", "--json", **options).stdout)
    return next((each["status"], each["message"]) for each in findings if each["check"] == check)


@pytest.mark.parametrize(
    ("place", "with_ca", "accepted"),
    [
        ("127.0.0.1:PORT/0", False, False),
        ("127.0.0.1:PORT/0", True, True),
        ("localhost:PORT/0", True, False),
        ("localhost:PORT/0?ssl_check_hostname=false", True, True),
        ("127.0.0.1:PORT/0?ssl_check_hostname=false", False, False),
        ("127.0.0.1:PORT/0?ssl_ca_certs=CA", False, True),
        ("localhost:PORT/0?ssl_cert_reqs=none", False, True),
    ],
)
def test_rediss_verifies_the_certificate(tls, place, with_ca, accepted):
    _, port, ca = tls
    pools.reset()  # Kombu would reuse the last case's connection, because it tells them apart by address alone.
    url = f"rediss://{place.replace('PORT', str(port)).replace('CA', str(ca))}"
    with closing(Broker(Settings(redis_url=url, redis_ca_file=ca if with_ca else None))) as broker:
        if accepted:
            assert broker.queue_length("any") == 0
        else:
            with pytest.raises(ServiceError, match=r"LONGTAKE_REDIS_CA_FILE.*ssl_cert_reqs=none"):
                broker.check()


def test_a_video_renders_over_tls_with_a_key_that_is_limited_to_its_prefix(tls, s3, tmp_path):
    redis, port, ca = tls
    s3.heal()
    settings = {"redis_url": f"rediss://127.0.0.1:{port}/0", "redis_ca_file": ca, "storage_url": s3.limited_url}
    with Cluster(tmp_path, None, redis, s3.limited, launcher=WarmProcess, **settings) as cluster:
        job_id = cluster.ended(cluster.submit(**SHORT))["id"]
        findings = {each["check"]: each["status"] for each in json.loads(cluster.run("doctor", "--json").stdout)}
        assert (findings["storage"], findings["broker"]) == ("ok", "ok")
        cluster.http.delete(f"/v1/videos/{job_id}").raise_for_status()
        cluster.collect()
        assert cluster.stored_keys() == set()
        with pytest.raises(ClientError, match="403"):
            cluster.services.store.client.head_bucket(Bucket=s3.bucket)


def test_the_refusals_that_aws_gives_a_limited_key_are_understood(s3, monkeypatch):
    """SeaweedFS is more lenient here, so the refusals are injected."""

    def refuse(model, **_):
        raise ClientError({"Error": {"Code": "AccessDenied"}}, model.name)

    s3.heal()
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    store = open_store(s3.new_url())
    store.write("a/present", [b"x"])
    for operation in ("GetObject", "ListMultipartUploads"):
        store.client.meta.events.register(f"before-call.s3.{operation}", refuse)
    assert (store.exists("a/pre"), list(store.unfinished_uploads("a/"))) == (False, [])
    with pytest.raises(ServiceError, match="AccessDenied"):
        store.exists("a/present")


def test_doctor_tells_of_redis_cluster(tmp_path):
    with running(servers.Redis, flags=["--cluster-enabled", "yes"]) as redis:
        status, message = finding(tmp_path, "broker", redis_url=redis.url.replace("/0", "/1"))
    assert (status, "Redis Cluster" in message) == ("failed", True)


def test_doctor_tells_of_a_versioned_bucket_without_an_expiry_rule(tmp_path, s3):
    s3.heal()
    s3.client.create_bucket(Bucket=(bucket := f"versioned-{servers.free_port()}"))
    s3.client.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    options = {"variables": s3.environment, "storage_url": f"s3://{bucket}/ours"}
    longtake(tmp_path, "migrate", **options).check_returncode()
    found = [finding(tmp_path, "storage", **options)]
    for prefix in ("theirs/", "ours/"):
        rule = {"Status": "Enabled", "Filter": {"Prefix": prefix}, "NoncurrentVersionExpiration": {"NoncurrentDays": 7}}
        s3.client.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": [rule]})
        found.append(finding(tmp_path, "storage", **options))
    assert ([status for status, _ in found], "lifecycle rule" in found[0][1]) == (["warning", "warning", "ok"], True)


def test_the_access_check_lets_no_other_kind_of_connection_through(tmp_path):
    reached, sent = [], []

    async def note(place, *items):
        place.append(items[0]["type"])

    access = Access(lambda *items: note(reached, *items), Services(Settings(api_keys="key", data_dir=tmp_path)))
    for kind in ("lifespan", "websocket"):
        asyncio.run(access({"type": kind}, None, lambda message: note(sent, message)))
    with pytest.raises(ValueError, match="webtransport"):
        asyncio.run(access({"type": "webtransport"}, None, None))
    assert (reached, sent) == (["lifespan"], ["websocket.close"])
