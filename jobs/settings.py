"""Settings, from `LONGTAKE_*` variables or `.env`. docs/settings.md explains each one."""

import io
from pathlib import Path
from typing import Annotated, Literal

from dotenv import load_dotenv
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from jobs.errors import ConfigurationError
from jobs.textfiles import read_text_file

Placement = Literal["resident", "model_offload", "group_offload"]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LONGTAKE_", env_ignore_empty=True, extra="ignore")

    data_dir: AbsolutePath = Path("~/.longtake")
    database_url: str | None = Field(None, repr=False)
    redis_url: str | None = Field(None, repr=False, pattern="^rediss?://")
    storage_url: str | None = None
    models: AbsolutePath | None = None
    default_model: str | None = None
    api_keys: str = Field("", repr=False)
    max_seconds: Seconds = 3600
    max_batch_jobs: int = Field(20_000, ge=1)
    schedule_grace_seconds: Seconds = 300
    max_upload_bytes: int = Field(8 << 30, ge=1)

    server: str | None = None
    api_key: str | None = Field(None, repr=False)

    device: str | None = None
    placement: Placement | None = None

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
        return [key.strip() for key in self.api_keys.split(",") if key.strip()]

    @property
    def heartbeat_seconds(self) -> float:
        return min(1, self.lease_seconds / 6)

    @property
    def reconcile_seconds(self) -> float:
        return min(2, self.lease_seconds / 6)


def export_env_file(path: Path) -> None:
    """Into the environment, which wins, so that boto3 and the hub's client see their variables too."""
    if path.is_file():
        load_dotenv(stream=io.StringIO(read_text_file(path)))


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Not the error's own text: that repeats the value, which may hold a password.
        problems = (f"LONGTAKE_{str(problem['loc'][0]).upper()}: {problem['msg']}" for problem in error.errors())
        raise ConfigurationError("; ".join(problems)) from None
