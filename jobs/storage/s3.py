"""Objects in an S3 bucket. The endpoint and the credentials come from boto3's own settings."""

import base64
import hashlib
import io
import itertools
import logging
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError
from urllib3.exceptions import HTTPError

from jobs.errors import DamagedObject, NoAnswer, ServiceError
from jobs.storage.store import CHUNK_BYTES, Chunk, Listed, Store, UnfinishedUpload

# S3 allows 10,000 parts, so an object can reach 78 GiB.
PART_BYTES = 8 << 20
DENIED = "AccessDenied"
REFUSALS = (400, 403, 405, 501)
CREATED_MEANWHILE = ("BucketAlreadyOwnedByYou", "BucketAlreadyExists", "OperationAborted")

log = logging.getLogger(__name__)


class S3Store(Store):
    # R2 allows one write a second to a key.
    seconds_between_rewrites = 1.1

    def __init__(self, bucket: str, prefix: str, timeout_seconds: float, public_endpoint: str | None = None) -> None:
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
        self._session = boto3.Session()
        self._public_endpoint = public_endpoint
        self.client = self._session.client("s3", config=config)
        self.client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)

    @cached_property
    def _signer(self) -> Any:
        """A signature covers the host's name, so it must be made for the one that clients use."""
        # By default boto3 signs URLs with an older version, which many servers refuse.
        return self._session.client("s3", endpoint_url=self._public_endpoint, config=Config(signature_version="s3v4"))

    def presigned_url(self, key: str, seconds: int, media_type: str, disposition: str) -> str:
        headers = {"ResponseContentType": media_type, "ResponseContentDisposition": disposition}
        with _as_service_error():
            params = {"Bucket": self.bucket, "Key": self.prefix + key, **headers}
            return str(self._signer.generate_presigned_url("get_object", params, seconds))

    def prepare(self) -> None:
        # A key that is limited to a prefix may list within that prefix, but may not ask about the bucket itself.
        with _as_service_error():
            try:
                self.client.list_objects_v2(Bucket=self.bucket, Prefix=self.prefix, MaxKeys=1)
            except self.client.exceptions.NoSuchBucket:
                self._create_bucket()

    def keeps_deleted_objects(self) -> bool:
        """Returns False too if the key may not ask, as one that is limited to a prefix may not."""
        with _as_service_error():
            try:
                if self.client.get_bucket_versioning(Bucket=self.bucket).get("Status") != "Enabled":
                    return False
                rules = self.client.get_bucket_lifecycle_configuration(Bucket=self.bucket)["Rules"]
            except ClientError as error:
                return _code(error) == "NoSuchLifecycleConfiguration"
        return not any(_expires_old_versions(rule, self.prefix) for rule in rules)

    def _create_bucket(self) -> None:
        region = self.client.meta.region_name
        try:
            if region in ("us-east-1", "aws-global"):
                self.client.create_bucket(Bucket=self.bucket)
            else:
                where = {"LocationConstraint": region}
                self.client.create_bucket(Bucket=self.bucket, CreateBucketConfiguration=where)  # type: ignore[arg-type]
        except ClientError as error:
            if _code(error) not in CREATED_MEANWHILE:
                raise
            self.client.get_waiter("bucket_exists").wait(Bucket=self.bucket, WaiterConfig={"Delay": 1})

    def _put(self, key: str, chunks: Iterable[Chunk]) -> None:
        parts = _parts(chunks)
        first = next(parts, io.BytesIO())
        with _as_service_error():
            if first.getbuffer().nbytes < PART_BYTES:
                self.client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=first)
            else:
                self._put_parts(self.prefix + key, itertools.chain([first], parts))

    def _put_parts(self, key: str, parts: Iterable[io.BytesIO]) -> None:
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
            except ClientError as error:
                # AWS answers "denied" for a missing object, unless the key may list the whole bucket.
                if _code(error) == "NoSuchKey" or (_code(error) == DENIED and not self._is_listed(key)):
                    raise DamagedObject(f"Object {key} is missing.") from None
                raise
            with closing(reply["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    def _is_listed(self, key: str) -> bool:
        found = self.client.list_objects_v2(Bucket=self.bucket, Prefix=self.prefix + key, MaxKeys=1)
        return any(entry["Key"] == self.prefix + key for entry in found.get("Contents", []))

    def list(self, prefix: str) -> Iterator[Listed]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix + prefix)
        with _as_service_error():
            for page in pages:
                for entry in page.get("Contents", []):
                    key = entry["Key"].removeprefix(self.prefix)
                    yield Listed(key, entry["LastModified"].timestamp(), entry["Size"])

    def unfinished_uploads(self, prefix: str) -> Iterator[UnfinishedUpload]:
        with _as_service_error():
            for upload in self._multipart_uploads(prefix):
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

    def _multipart_uploads(self, prefix: str) -> Iterator[Mapping[str, Any]]:
        paginator = self.client.get_paginator("list_multipart_uploads")
        try:
            for page in paginator.paginate(Bucket=self.bucket, Prefix=self.prefix + prefix):
                yield from page.get("Uploads", [])
        except ClientError as error:
            # On AWS, this right cannot be limited to a prefix.
            if _code(error) != DENIED:
                raise
            log.warning("The storage's key may not list multipart uploads. Let a lifecycle rule abort abandoned ones.")

    def _abort(self, key: str, upload_id: str) -> None:
        with _as_service_error(), suppress(self.client.exceptions.NoSuchUpload):
            self.client.abort_multipart_upload(Bucket=self.bucket, Key=key, UploadId=upload_id)

    def delete(self, keys: Sequence[str]) -> None:
        if not keys:
            return
        with _as_service_error():
            try:
                reply = self.client.delete_objects(
                    Bucket=self.bucket, Delete={"Objects": [{"Key": self.prefix + key} for key in keys], "Quiet": True}
                )
            except ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] not in REFUSALS:
                    raise
                # Some servers lack this call, dislike its checksum, or take it for a request about the whole bucket.
                for key in keys:
                    self.client.delete_object(Bucket=self.bucket, Key=self.prefix + key)
                return
        if errors := reply.get("Errors"):
            raise ServiceError("storage", f"cannot delete {errors[0].get('Key')}: {errors[0].get('Message')}")


def _add_md5(request: Any, **_: Any) -> None:
    """Older MinIO and others require this header, for which boto3 sends another checksum."""
    del request.headers["Content-MD5"]
    request.headers["Content-MD5"] = base64.b64encode(
        hashlib.md5(request.body, usedforsecurity=False).digest()
    ).decode()


def _code(error: ClientError) -> str:
    return error.response["Error"]["Code"]


def _expires_old_versions(rule: Mapping[str, Any], prefix: str) -> bool:
    where = rule.get("Filter", {"Prefix": rule.get("Prefix", "")})
    covers_all = where.keys() <= {"Prefix"} and prefix.startswith(where.get("Prefix", ""))
    return rule["Status"] == "Enabled" and "NoncurrentVersionExpiration" in rule and covers_all


def _parts(chunks: Iterable[Chunk]) -> Iterator[io.BytesIO]:
    """Regroups the chunks into parts of equal size and a shorter last one, because some S3 servers require that.

    Every part comes in the same buffer, and is gone once the next is asked for. So an upload holds only one part.
    """
    part = io.BytesIO()
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            rest = rest[part.write(rest[: PART_BYTES - part.tell()]) :]
            if part.tell() == PART_BYTES:
                part.seek(0)
                yield part
                part.seek(0)
    if part.truncate():
        part.seek(0)
        yield part


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, HTTPError, OSError) as error:
        # Reading a reply's body raises HTTPError and OSError, which boto3 does not wrap.
        raise (NoAnswer if _has_hung(error) else ServiceError)("storage", error) from error


def _has_hung(error: BaseException | None) -> bool:
    """A server that cannot even be reached is down, and an outage must fail no job."""
    while error is not None and not isinstance(error, ConnectTimeoutError):
        if isinstance(error, TimeoutError):
            return True
        error = error.__context__
    return False
