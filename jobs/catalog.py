"""The models that a request may name. Grids and limits are data, so that planning needs no torch."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from jobs.errors import ConfigurationError, InvalidRequest
from jobs.textfiles import read_text_file

BUILT_IN = Path(__file__).with_name("catalog.toml")

Dtype = Literal["float32", "bfloat16", "float16"]
Size = Annotated[str, Field(pattern=r"^[1-9]\d*x[1-9]\d*$")]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The id also names a queue and a file.
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    family: Literal["ltx", "wan"]
    source: Path | str
    revision: str | None = None
    description: str = ""
    licence: str | None = None

    size: Size
    trained_sizes: tuple[Size, ...] = ()
    max_side: PositiveInt = 1920
    grid: PositiveInt
    fps: PositiveInt
    fps_range: tuple[PositiveInt, PositiveInt] | None = None
    seconds: float = Field(5, gt=0)
    frame_grid: PositiveInt
    segment_frames: PositiveInt
    min_segment_frames: PositiveInt = 1
    overlap: PositiveInt

    num_inference_steps: PositiveInt
    guidance_scale: float
    flow_shift: float | None = None
    negative_prompt: str = ""
    max_prompt_tokens: PositiveInt
    options: dict[str, bool | float] = {}

    dtype: Dtype
    vae_dtype: Dtype
    download_gb: float | None = None
    memory_gb: float = 0
    working_memory_gb: float = 1

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        # The pipelines change an off-grid frame count silently, which would drop or repeat frames at the seams.
        for key in ("segment_frames", "min_segment_frames", "overlap"):
            if (getattr(self, key) - 1) % self.frame_grid:
                raise ValueError(f"{key} must be a multiple of {self.frame_grid}, plus 1")
        if self.overlap >= self.segment_frames:
            raise ValueError("overlap must be less than segment_frames")
        if self.family == "wan" and (self.overlap != 1 or self.flow_shift is None):
            raise ValueError("the wan family goes on from one frame, so it needs overlap = 1, and a flow_shift")
        return self


Catalog = dict[str, Model]


def load_catalog(extra: Path | None = None) -> Catalog:
    catalog: Catalog = {}
    for path in (BUILT_IN, extra) if extra else (BUILT_IN,):
        for model_id, entry in _read_entries(path).items():
            catalog[model_id] = _build_model(path, model_id, entry, catalog)
    return catalog


def find_model(catalog: Catalog, model_id: str | None) -> Model:
    choices = ", ".join(catalog)
    if model_id is None:
        raise InvalidRequest("model", f"`model` is required. It must be one of: {choices}.", "missing_field")
    if model_id not in catalog:
        raise InvalidRequest("model", f"`model` must be one of: {choices}. Got {model_id!r}.", "model_not_found")
    return catalog[model_id]


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text_file(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigurationError(f"The catalog {path} must be TOML: {error}") from error


def _build_model(path: Path, model_id: str, entry: Any, known: Catalog) -> Model:
    where = f"The catalog {path}, entry {model_id!r}"
    if not isinstance(entry, dict) or any(isinstance(value, dict) for key, value in entry.items() if key != "options"):
        raise ConfigurationError(f'{where}: write each model as a table, and quote an id with a dot: ["wan2.2-5b"].')
    base = str(entry.pop("base", model_id))
    if base != model_id and base not in known:
        raise ConfigurationError(f"{where}: base must be one of: {', '.join(known)}.")
    inherited = known[base].model_dump() if base in known else {}
    if isinstance(entry.get("source"), str):
        entry["source"] = _folder_or_hub_id(entry["source"], path.parent)
    if isinstance(entry.get("options"), dict):
        entry["options"] = inherited.get("options", {}) | entry["options"]
    try:
        return Model.model_validate(inherited | entry | {"id": model_id})
    except ValidationError as error:
        problems = (": ".join([*map(str, problem["loc"][:1]), problem["msg"]]) for problem in error.errors())
        raise ConfigurationError(f"{where}: {'; '.join(problems)}") from None


def _folder_or_hub_id(source: str, catalog_folder: Path) -> Path | str:
    folder = catalog_folder / Path(source).expanduser()
    return source if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not folder.is_dir() else folder
