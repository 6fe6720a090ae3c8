"""Objects in an S3 bucket. The endpoint and the credentials come from boto3's own settings."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import HTTPError

from jobs.errors import DamagedObject, ServiceError
from jobs.storage.store import CHUNK_BYTES, Chunk, Listed, Store, UnfinishedUpload

# S3 allows 10,000 parts, so an object can reach 78 GiB. An upload holds a few parts in memory.
PART_BYTES = 8 << 20
CREATED_MEANWHILE = ("BucketAlreadyOwnedByYou", "BucketAlreadyExists", "OperationAborted")


class S3Store(Store):
    def __init__(self, bucket: str, prefix: str, timeout_seconds: float) -> None:
        self.bucket = bucket
        self.prefix = f"{prefix}/" if prefix else ""
        # These timeouts fire only when a transfer makes no progress. They do not limit its total time.
        config = Config(
            connect_timeout=timeout_seconds,
            read_timeout=timeout_seconds,
            retries={"mode": "standard", "total_max_attempts": 2},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            max_pool_connections=40,
        )
        self.client = boto3.Session().client("s3", config=config)

    def prepare(self) -> None:
        with _as_service_error():
            try:
                self.client.head_bucket(Bucket=self.bucket)
            except ClientError as error:
                if error.response["Error"]["Code"] != "404":
                    raise
                self._create_bucket()

    def _create_bucket(self) -> None:
        region = self.client.meta.region_name
        try:
            if region in ("us-east-1", "aws-global"):
                self.client.create_bucket(Bucket=self.bucket)
            else:
                where = {"LocationConstraint": region}
                self.client.create_bucket(Bucket=self.bucket, CreateBucketConfiguration=where)  # type: ignore[arg-type]
        except ClientError as error:
            if error.response["Error"]["Code"] not in CREATED_MEANWHILE:
                raise
            self.client.get_waiter("bucket_exists").wait(Bucket=self.bucket, WaiterConfig={"Delay": 1})

    def _put(self, key: str, chunks: Iterable[Chunk]) -> None:
        parts = _parts(chunks)
        first = next(parts, b"")
        with _as_service_error():
            if len(first) < PART_BYTES:
                self.client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=first)
            else:
                self._put_parts(self.prefix + key, itertools.chain([first], parts))

    def _put_parts(self, key: str, parts: Iterable[bytes]) -> None:
        upload = self.client.create_multipart_upload(Bucket=self.bucket, Key=key)["UploadId"]
        try:
            tags = [
                self.client.upload_part(Bucket=self.bucket, Key=key, UploadId=upload, PartNumber=n, Body=part)["ETag"]
                for n, part in enumerate(parts, start=1)
            ]
            self.client.complete_multipart_upload(
                Bucket=self.bucket,
                Key=key,
                UploadId=upload,
                MultipartUpload={"Parts": [{"PartNumber": n, "ETag": tag} for n, tag in enumerate(tags, start=1)]},
            )
        except BaseException:
            with suppress(ServiceError):
                self._abort(key, upload)
            raise

    def read_range(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        with _as_service_error():
            try:
                if start or stop is not None:
                    span = f"bytes={start}-{'' if stop is None else stop - 1}"
                    reply = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key, Range=span)
                else:
                    reply = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key)
            except self.client.exceptions.NoSuchKey:
                raise DamagedObject(f"Object {key} is missing.") from None
            with closing(reply["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    def list(self, prefix: str) -> Iterator[Listed]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix + prefix)
        with _as_service_error():
            for page in pages:
                for entry in page.get("Contents", []):
                    yield Listed(entry["Key"].removeprefix(self.prefix), entry["LastModified"].timestamp())

    def unfinished_uploads(self, prefix: str) -> Iterator[UnfinishedUpload]:
        pages = self.client.get_paginator("list_multipart_uploads").paginate(
            Bucket=self.bucket, Prefix=self.prefix + prefix
        )
        with _as_service_error():
            for upload in (upload for page in pages for upload in page.get("Uploads", [])):
                key, upload_id = upload["Key"], upload["UploadId"]
                with suppress(self.client.exceptions.NoSuchUpload):
                    # Date an upload by its newest part, so that a slow upload does not look abandoned.
                    parts = self.client.get_paginator("list_parts").paginate(
                        Bucket=self.bucket, Key=key, UploadId=upload_id
                    )
                    times = [part["LastModified"] for page in parts for part in page.get("Parts", [])]
                    if last := max(times, default=upload.get("Initiated")):
                        abort = partial(self._abort, key, upload_id)
                        yield UnfinishedUpload(key.removeprefix(self.prefix), last.timestamp(), abort)

    def _abort(self, key: str, upload_id: str) -> None:
        with _as_service_error(), suppress(self.client.exceptions.NoSuchUpload):
            self.client.abort_multipart_upload(Bucket=self.bucket, Key=key, UploadId=upload_id)

    def delete(self, keys: Sequence[str]) -> None:
        if not keys:
            return
        with _as_service_error():
            reply = self.client.delete_objects(
                Bucket=self.bucket, Delete={"Objects": [{"Key": self.prefix + key} for key in keys], "Quiet": True}
            )
        if errors := reply.get("Errors"):
            raise ServiceError("storage", f"cannot delete {errors[0].get('Key')}: {errors[0].get('Message')}")


def _parts(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """Regroups the chunks into parts of equal size and a shorter last one, because some S3 servers require that."""
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= PART_BYTES:
            yield bytes(memoryview(buffer)[:PART_BYTES])
            del buffer[:PART_BYTES]
    if buffer:
        yield bytes(buffer)


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, HTTPError, OSError) as error:
        # Reading a reply's body raises HTTPError and OSError, which boto3 does not wrap.
        raise ServiceError("storage", error) from error
