"""Object storage: a folder or S3, behind one interface."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from jobs.errors import ConfigurationError
from jobs.storage.store import Store


def open_store(url: str, timeout_seconds: float = 30, public_endpoint: str | None = None) -> Store:
    parts = urlsplit(url)
    if parts.scheme == "file" and not parts.netloc and parts.path.startswith("/"):
        from jobs.storage.folder import FolderStore

        return FolderStore(Path(unquote(parts.path)))
    if parts.scheme == "s3" and parts.netloc:
        from jobs.storage.s3 import S3Store

        return S3Store(parts.netloc, parts.path.strip("/"), timeout_seconds, public_endpoint)
    raise ConfigurationError("LONGTAKE_STORAGE_URL must be file:///FOLDER or s3://BUCKET/PREFIX.")
