"""Settings, from `LONGTAKE_*` variables or `.env`. docs/settings.md explains each one."""

import base64
import io
import os
import re
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from dotenv import load_dotenv
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from jobs.addresses import Network
from jobs.errors import ConfigurationError
from jobs.redaction import keep_secret
from jobs.textfiles import read_text_file

Placement = Literal["resident", "text_offload", "model_offload", "group_offload"]
Speed = Literal["plain", "tuned", "fast"]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

MIN_WEBHOOK_SECRET_BYTES = 16
# boto3 and the Hugging Face client read their secrets from these variables. We redact them like our own.
OTHERS_SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "HF_TOKEN")
ESCAPING_ADVICE = "In a password, write @ / # ? as %40 %2F %23 %3F"


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _check_redis_url(url: str) -> str:
    """Checks the URL before the Redis client sees it.

    The client can mistake part of an unescaped password for the port, and would then quote that part in its error.
    """
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("redis", "rediss") and parts.port != 0 and "@" not in url.partition(parts.netloc)[2]:
            return url
    raise ValueError(f"must be redis://:PASSWORD@HOST:PORT/NUMBER, or rediss://. {ESCAPING_ADVICE}")


def _check_webhook_secrets(text: str) -> str:
    with suppress(ValueError):
        keys = [base64.b64decode(secret.removeprefix("whsec_"), validate=True) for secret in _listed(text)]
        if all(secret.startswith("whsec_") for secret in _listed(text)) and all(
            len(key) >= MIN_WEBHOOK_SECRET_BYTES for key in keys
        ):
            return text
    raise ValueError(
        f"must be whsec_ followed by {MIN_WEBHOOK_SECRET_BYTES} bytes or more in base64. "
        "Make one with: echo whsec_$(openssl rand -base64 32)"
    )


def _check_is_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _check_networks(text: str) -> str:
    for network in _listed(text):
        ip_network(network)
    return text


def _as_origin(text: str) -> str:
    """Writes it as a browser does: in lower case, without a last slash and without the scheme's own port."""
    if not (match := re.fullmatch(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?", text.strip().lower())):
        raise ValueError("must have a scheme and a host, and no path, as https://app.example.com has")
    scheme, host, port = match.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"


def _check_flower_password(text: str) -> str:
    if "," in text or not text.isascii():
        raise ValueError("must be ASCII without a comma, because Flower accepts no other password")
    return text


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LONGTAKE_", env_ignore_empty=True, extra="ignore")

    data_dir: AbsolutePath = Path("~/.longtake")
    database_url: str | None = Field(None, repr=False)
    redis_url: Annotated[str, AfterValidator(_check_redis_url)] | None = Field(None, repr=False)
    redis_ca_file: Annotated[AbsolutePath, AfterValidator(_check_is_file)] | None = None
    storage_url: str | None = None
    redirect_to_storage: bool = False
    storage_public_endpoint: Annotated[str, AfterValidator(_as_origin)] | None = None
    cors_origins: Annotated[str, AfterValidator(lambda text: ",".join(map(_as_origin, _listed(text))))] = ""
    models: AbsolutePath | None = None
    default_model: str | None = None
    api_keys: str = Field("", repr=False)
    flower_password: Annotated[str, AfterValidator(_check_flower_password)] = Field("", repr=False)
    webhook_secret: Annotated[str, AfterValidator(_check_webhook_secrets)] = Field("", repr=False)
    webhook_networks: Annotated[str, AfterValidator(_check_networks)] = ""
    webhook_timeout_seconds: Seconds = 15
    retention_days: float | None = Field(None, gt=0, le=36_500)
    log_format: Literal["text", "json"] = "text"
    max_seconds: Seconds = 3600
    max_batch_jobs: int = Field(20_000, ge=1)
    max_queued_jobs: int = Field(100_000, ge=1)
    schedule_grace_seconds: Seconds = 300
    max_upload_bytes: int = Field(8 << 30, ge=1)
    prompt_in_video: bool = False

    server: str | None = None
    api_key: str | None = Field(None, repr=False)

    device: str | None = None
    placement: Placement | None = None
    speed: Speed | None = None
    gpus: int = Field(1, ge=1, le=64)

    price_per_hour: float | None = Field(None, gt=0, le=1e9)
    start_seconds: Seconds = 300
    # `longtake fleet` sets these two for each machine that it starts.
    machine: str | None = Field(None, pattern=r"^[\w.-]{1,100}$")
    leave_at: float | None = Field(None, allow_inf_nan=False)

    lease_seconds: Seconds = Field(30, ge=3)
    checkpoint_seconds: float = Field(10, ge=0)
    stop_seconds: Seconds = 60
    step_seconds: Seconds = 900
    load_seconds: Seconds = 3600
    max_crashes: int = Field(3, ge=1)
    model_retry_seconds: Seconds = 300
    service_retry_seconds: Seconds = 300
    storage_timeout_seconds: Seconds = 30
    collect_seconds: Seconds = 3600
    collect_grace_seconds: float = Field(3600, ge=0)

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir / 'longtake.db'}"

    @property
    def storage(self) -> str:
        return self.storage_url or (self.data_dir / "objects").as_uri()

    @property
    def broker_folder(self) -> Path:
        return self.data_dir / "broker"

    @property
    def accepted_keys(self) -> list[str]:
        return _listed(self.api_keys)

    @property
    def allowed_origins(self) -> list[str]:
        return _listed(self.cors_origins)

    @property
    def webhook_secrets(self) -> list[str]:
        return _listed(self.webhook_secret)

    @property
    def allowed_networks(self) -> list[Network]:
        return [ip_network(network) for network in _listed(self.webhook_networks)]

    @property
    def retention_seconds(self) -> float | None:
        return self.retention_days and self.retention_days * 86_400

    @property
    def heartbeat_seconds(self) -> float:
        return min(1, self.lease_seconds / 6)

    @property
    def reconcile_seconds(self) -> float:
        return min(2, self.lease_seconds / 6)


def export_env_file(path: Path) -> None:
    """Copies the file's variables into the environment, so that boto3 and the Hugging Face client see theirs too.

    A variable that is already set keeps its value.
    """
    if path.is_file():
        load_dotenv(stream=io.StringIO(read_text_file(path)))


def load_settings() -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        # Build our own message, because Pydantic's repeats the value, which may hold a password.
        problems = (
            f"LONGTAKE_{str(problem['loc'][0]).upper()}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        )
        raise ConfigurationError("; ".join(problems)) from None
    keep_secret([*settings.accepted_keys, *settings.webhook_secrets, settings.api_key, settings.flower_password])
    keep_secret(map(os.environ.get, OTHERS_SECRETS))
    for url in (settings.database_url, settings.redis_url):
        with suppress(ValueError):
            password = urlsplit(url or "").password or ""
            keep_secret([password, unquote(password)])
    return settings
