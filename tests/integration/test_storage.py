"""One suite for both stores."""

import base64
import hashlib
import random
from types import SimpleNamespace

import pytest
import safetensors.torch
import torch
from botocore.awsrequest import AWSResponse

from jobs.errors import DamagedObject, ServiceError
from jobs.storage import open_store
from jobs.storage.s3 import PART_BYTES
from jobs.storage.tensors import read_tensors, tensor_chunks


@pytest.fixture(params=["folder", "s3"])
def unprepared(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return open_store((tmp_path / "my objects").as_uri())
    for name, value in request.getfixturevalue("s3").environment.items():
        monkeypatch.setenv(name, value)
    return open_store(f"s3://never-made-{random.getrandbits(32)}/prefix")


@pytest.fixture
def store(unprepared, request):
    if hasattr(unprepared, "bucket"):
        return open_store(request.getfixturevalue("s3").new_url())
    unprepared.prepare()
    return unprepared


@pytest.mark.parametrize("size", [0, 5, PART_BYTES, 2 * PART_BYTES + 3])
def test_an_object_comes_back_whole(store, size):
    data = random.Random(size).randbytes(size)
    item = store.write("a/b", (data[start : start + 700_001] for start in range(0, size, 700_001)))
    assert (item.size, b"".join(store.read(item))) == (size, data)


def test_ranges_listing_and_deleting(store):
    for key in ("a/b/1", "a/2", "ab/3"):
        store.write(key, [b"0123456789"])
    assert b"".join(store.read_range("a/2", 2, 5)) == b"234"
    assert sorted(entry.key for entry in store.list("a/")) == ["a/2", "a/b/1"]
    store.delete(["a/b/1", "a/never"])
    assert [entry.key for entry in store.list("a/")] == ["a/2"]


def test_damage_and_loss_are_detected_before_the_last_byte(store):
    item = store.write("a/b", [b"right"])
    store.write("a/b", [b"wrong"])
    with pytest.raises(DamagedObject, match="checksum"):
        next(store.read(item))
    store.delete(["a/b"])
    with pytest.raises(DamagedObject, match="missing"):
        next(store.read(item))


def test_a_write_that_breaks_off_leaves_nothing(store):
    def chunks():
        yield bytes(2 * PART_BYTES)
        raise KeyError

    with pytest.raises(KeyError):
        store.write("a/b", chunks())
    assert list(store.list("a/")) == []
    if hasattr(store, "client"):
        assert not store.client.list_multipart_uploads(Bucket=store.bucket, Prefix=store.prefix).get("Uploads")


def test_a_store_that_is_not_there_is_an_outage_not_a_loss(unprepared):
    with pytest.raises(ServiceError):
        next(unprepared.read_range("a/b"))
    unprepared.prepare()
    with pytest.raises(DamagedObject):
        next(unprepared.read_range("a/b"))


TENSORS = {
    "bf16": torch.linspace(-1, 1, 1_200_000).bfloat16().reshape(3, -1),
    "strided": torch.arange(12, dtype=torch.uint8).reshape(3, 4).T,
    "scalar": torch.tensor(1.5),
    "empty": torch.empty(0, 3),
}


def test_tensors_are_ordinary_safetensors(store):
    item = store.write("a/t", tensor_chunks(TENSORS))
    torch.testing.assert_close(read_tensors(store.read(item), item.size), TENSORS, rtol=0, atol=0)
    torch.testing.assert_close(safetensors.torch.load(b"".join(store.read(item))), TENSORS, rtol=0, atol=0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data + b"x",
        lambda data: b"\xff" * 8 + data[8:],
        lambda data: data.replace(b"400000", b"4e9999"),
        lambda data: data.replace(b'"dtype"', b'"dtypo"'),
    ],
)
def test_a_damaged_tensor_object_is_refused(damage):
    data = b"".join(tensor_chunks(TENSORS))
    with pytest.raises(DamagedObject):
        read_tensors([damage(data)], len(data))


@pytest.mark.parametrize("unprepared", ["s3"], indirect=True)
@pytest.mark.parametrize("knows_the_call", [True, False])
def test_a_storage_that_wants_an_md5_or_lacks_the_call_still_deletes(store, knows_the_call):
    refused = []

    def refuse(request, **_):
        digest = base64.b64encode(hashlib.md5(request.body).digest())
        if knows_the_call and request.headers.get("Content-MD5") == digest:
            return None
        refused.append(request)
        body = SimpleNamespace(stream=lambda: [b"<Error><Code>MissingContentMD5</Code></Error>"])
        return AWSResponse(request.url, 400, {}, body)

    store.client.meta.events.register("before-send.s3.DeleteObjects", refuse)
    store.delete([store.write(f"a/{name}", [b"x"]).key for name in "bc"])
    assert (list(store.list("a/")), bool(refused)) == ([], not knows_the_call)
