"""The HTTP client."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from jobs.cli.local.machine import can_write_in
from jobs.errors import InvalidBatch, LongtakeError, Problem
from jobs.settings import Settings

Json = dict[str, Any]

PAGE_SIZE = 100


@dataclass(frozen=True)
class Order:
    """A request that makes a job."""

    route: str
    fields: Json
    # Each pair is a field's name and the file to upload for it.
    files: Sequence[tuple[str, Path]] = ()

    @property
    def keyframe_files(self) -> list[Path]:
        """Until the order is sent, the image of each keyframe in `fields` is a path."""
        return list(dict.fromkeys(Path(keyframe["image"]) for keyframe in self.fields.get("keyframes", ())))


class ServerAway(LongtakeError):
    """The server did not answer, or answered 502, 503 or 504. The call can be tried again."""


class Refused(LongtakeError):
    def __init__(self, status: int, message: str, location: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.location = location


class Client:
    def __init__(self, url: str, settings: Settings, *, local: bool) -> None:
        key = settings.api_key or next(iter(settings.accepted_keys if local else []), None)
        if not _is_http_url(url):
            raise LongtakeError(f"The server must be a URL, such as http://127.0.0.1:8000. Got {url!r}.")
        if key and not (key.isascii() and key.isprintable()):
            raise LongtakeError("The API key must be plain ASCII. Was it pasted with curly quotes?")
        self.url = url.rstrip("/").removesuffix("/v1")
        self._http = httpx.Client(
            base_url=f"{self.url}/v1",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            # The timeout is long, because the server joins a whole partial video before it sends the first byte.
            timeout=httpx.Timeout(300, connect=10),
            trust_env=not local,
        )

    def close(self) -> None:
        self._http.close()

    def submit(self, order: Order, idempotency_key: str) -> Json:
        headers, fields = {"Idempotency-Key": idempotency_key}, dict(order.fields)
        with ExitStack() as opened:
            # Keyframes are uploaded one by one, because there may be more of them than one form can hold.
            ids = {str(path): opened.enter_context(self._as_file(path)) for path in order.keyframe_files}
            if ids:
                fields["keyframes"] = [each | {"image": ids[each["image"]]} for each in fields["keyframes"]]
            if not order.files:
                return self.call("POST", order.route, json=fields, headers=headers)
            form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
            files = [
                (field, (_upload_name(path), opened.enter_context(path.open("rb")))) for field, path in order.files
            ]
            return self.call("POST", order.route, data=form, files=files, headers=headers)

    def get(self, video_id: str, wait: float = 0) -> Json:
        return self.call("GET", path_of(video_id), params={"wait": wait})

    def cancel(self, video_id: str) -> Json:
        return self.call("POST", f"{path_of(video_id)}/cancel")

    def pages(self, path: str, **filters: str | None) -> Iterator[Json]:
        params: Json = {"limit": PAGE_SIZE} | {name: value for name, value in filters.items() if value}
        while True:
            page = self.call("GET", path, params=params)
            yield from page["data"]
            if not page["has_more"]:
                return
            params["after"] = page["last_id"]

    def upload(self, path: Path) -> str:
        with path.open("rb") as file:
            return str(self.call("POST", "/files", files={"file": (_upload_name(path), file)})["id"])

    @contextmanager
    def _as_file(self, path: Path) -> Iterator[str]:
        """Yields the id of an uploaded file, and then deletes it. A job keeps its own hold on an input."""
        try:
            file_id = self.upload(path)
        except Refused as error:
            raise Refused(error.status, str(error).replace("in `file`", str(path))) from error
        try:
            yield file_id
        finally:
            with suppress(LongtakeError):
                self.call("DELETE", f"/files/{file_id}")

    def model(self, model_id: str) -> Json | None:
        return next((model for model in self.call("GET", "/models")["data"] if model["id"] == model_id), None)

    def models_needed(self, found: Json) -> list[str]:
        """Returns the models that a job or a batch needs a worker for, with those of the jobs that it waits for."""
        if is_batch(found["id"]):
            return list(found["models"])
        if found["batch_id"] and found["waits_for"]:
            return self.models_needed(self.get(found["batch_id"]))
        models, waiting = set(), [found]
        while waiting:
            job = waiting.pop()
            models |= set() if is_film(job) else {job["model"]}
            waiting += map(self.get, job["waits_for"])
        return sorted(models)

    def manifest(self, batch_id: str) -> Json:
        return self.call("GET", f"{path_of(batch_id)}/manifest", params={"format": "json"})

    def download(self, video_id: str, variant: str, target: Path, **params: int) -> None:
        """Saves the content to `target`, which appears whole or not at all."""
        check_writable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.part")
        try:
            with (
                self._open("GET", f"{path_of(video_id)}/content", params={"variant": variant, **params}) as reply,
                draft.open("wb") as file,
            ):
                file.writelines(reply.iter_bytes())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def read(self, path: str, params: Json) -> bytes:
        with self._open("GET", path, params=params) as reply:
            return reply.read()

    def call(self, method: str, path: str, **options: Any) -> Json:
        if "json" in options:
            # Encode the JSON ourselves, because httpx raises on NaN or a lone surrogate (half of an emoji). The server
            # refuses those too, and its message names the field.
            options["content"] = json.dumps(options.pop("json"))
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        with self._open(method, path, **options) as reply:
            return self._json(reply)

    @contextmanager
    def _open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, follow_redirects=path.endswith("/content"), **options) as reply:
                if reply.status_code in (502, 503, 504):
                    raise ServerAway(f"{self.url} is unavailable: {reply.read().decode(errors='replace')[:300]}")
                if reply.history and not reply.is_success:
                    raise Refused(reply.status_code, f"The storage at {reply.url.host} answered {reply.status_code}.")
                if not reply.is_success:
                    refusal = self._json(reply).get("error", {})
                    if "problems" in refusal:
                        raise InvalidBatch(Problem(**problem) for problem in refusal["problems"])
                    raise Refused(
                        reply.status_code, refusal.get("message", reply.text), reply.headers.get("Location", "")
                    )
                yield reply
        except httpx.TransportError as error:
            raise ServerAway(f"No answer from {self.url}: {error}") from error

    def _json(self, reply: httpx.Response) -> Json:
        reply.read()
        try:
            return dict(reply.json())
        except (ValueError, TypeError):
            raise Refused(
                reply.status_code, f"{self.url} is not a Longtake server (HTTP {reply.status_code})."
            ) from None


def is_batch(identifier: str) -> bool:
    return identifier.startswith("batch_")


def is_film(job: Json) -> bool:
    return bool(job["kind"] == "film")


def suffix_of(job: Json) -> str:
    return str(job["film"]["format"]) if is_film(job) else "png" if job["kind"] == "still" else "mp4"


def path_of(identifier: str) -> str:
    if not identifier.isidentifier():
        raise LongtakeError(f"{identifier!r} is not the id of a video or a batch. `longtake list` shows them.")
    return f"/{'batches' if is_batch(identifier) else 'videos'}/{identifier}"


def _upload_name(path: Path) -> str:
    return path.name.encode(errors="replace").decode()


def _is_http_url(url: str) -> bool:
    try:
        return httpx.URL(url).scheme in ("http", "https") and bool(httpx.URL(url).host)
    except httpx.InvalidURL:
        return False


def check_writable(target: Path) -> None:
    if target.exists() and not target.is_file():
        raise LongtakeError(f"Cannot write {target}: it is not a regular file.")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not can_write_in(folder):
        raise LongtakeError(f"Cannot write {target}: {folder} is not a folder that you can write to.")
