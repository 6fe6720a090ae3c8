"""The models that a request may name. Grids and limits are data, so that planning needs no torch."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from jobs.catalog.traits import TRAITS, Capability, Traits
from jobs.errors import ConfigurationError, InvalidRequest
from jobs.textfiles import read_text_file

BUILT_IN = Path(__file__).with_name("catalog.toml")
# An entry adds to the tables that it inherits under these keys. Any other key replaces what is inherited.
_TABLES = {"options", "loras"}

Options = dict[str, bool | int | float | tuple[int | float, ...]]
Dtype = Literal["float32", "bfloat16", "float16"]
Size = Annotated[str, Field(pattern=r"^[1-9]\d*x[1-9]\d*$")]

WeightsFile = Annotated[str, Field(pattern=r"\.safetensors$")]


class Lora(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The source is a folder, or the id of a repository on the Hugging Face Hub.
    source: Path | str
    revision: str | None = None
    file: WeightsFile
    # This file goes on the second transformer of a model with two experts.
    file_2: WeightsFile | None = None
    scale: float = Field(1, ge=-4, le=4)
    description: str = ""


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The id is used in the names of other things, such as files, so it may hold only plain characters.
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    family: str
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
    overlap: NonNegativeInt

    num_inference_steps: PositiveInt
    guidance_scale: float
    flow_shift: float | None = None
    strength: float = Field(0.8, ge=0, le=1)
    negative_prompt: str = ""
    max_prompt_tokens: PositiveInt
    distilled: bool = False
    options: Options = {}
    loras: dict[str, Lora] = {}

    dtype: Dtype
    vae_dtype: Dtype
    download_gb: float | None = None
    memory_gb: float = 0
    working_memory_gb: float = 1

    compile: bool = False
    attention: str | None = None
    fp8: bool = False
    # If the first block's output changes by less than this, a step reuses the other blocks' outputs. 0 turns it off.
    step_cache: float = Field(0, ge=0, le=1)

    @property
    def traits(self) -> Traits:
        return TRAITS[self.family]

    @property
    def capabilities(self) -> list[Capability]:
        return [capability for capability in Capability if self.can(capability)]

    def can(self, capability: Capability) -> bool:
        of_this_entry = {Capability.FPS: self.fps_range is not None, Capability.LORA: bool(self.loras)}
        return of_this_entry.get(capability, capability in self.traits.capabilities)

    @model_validator(mode="after")
    def _check_family(self) -> Self:
        if self.family not in TRAITS:
            raise ValueError(f"family must be one of: {', '.join(TRAITS)}")
        traits = self.traits
        only = {"overlap": traits.overlap} | dict.fromkeys(
            ("segment_frames", "min_segment_frames"), traits.segment_frames
        )
        for key, value in only.items():
            if value not in (None, getattr(self, key)):
                raise ValueError(f"the {self.family} family needs {key} = {value}")
        if (shifts := self.can(Capability.FLOW_SHIFT)) != (self.flow_shift is not None):
            raise ValueError(f"the {self.family} family {'needs a' if shifts else 'has no'} flow_shift")
        if self.compile and self.fp8:
            raise ValueError("compile does not go with fp8, whose casts would break up every compiled block")
        if self.step_cache and not traits.step_cache:
            raise ValueError(f"the {self.family} family takes no step_cache")
        if not traits.two_experts and any(lora.file_2 for lora in self.loras.values()):
            raise ValueError(f"the {self.family} family has one transformer, so a LoRA takes no file_2")
        return self

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        # The pipelines change an off-grid frame count silently, which would drop or repeat frames at the seams.
        for key in ("segment_frames", "min_segment_frames", "overlap"):
            if (getattr(self, key) - 1) % self.frame_grid and (key != "overlap" or self.traits.carries_frames):
                raise ValueError(f"{key} must be a multiple of {self.frame_grid}, plus 1")
        if self.overlap >= self.segment_frames:
            raise ValueError("overlap must be less than segment_frames")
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
    if not isinstance(entry, dict) or any(isinstance(entry[key], dict) for key in entry.keys() - _TABLES):
        raise ConfigurationError(f'{where}: write each model as a table, and quote an id with a dot: ["wan2.2-5b"].')
    base = str(entry.pop("base", model_id))
    if base != model_id and base not in known:
        raise ConfigurationError(f"{where}: base must be one of: {', '.join(known)}.")
    inherited = known[base].model_dump() if base in known else {}
    if isinstance(entry.get("source"), str):
        entry["source"] = _folder_or_hub_id(entry["source"], path.parent)
    for lora in entry["loras"].values() if isinstance(entry.get("loras"), dict) else ():
        if isinstance(lora, dict) and isinstance(lora.setdefault("source", "."), str):
            lora["source"] = _folder_or_hub_id(lora["source"], path.parent)
    for key in _TABLES:
        if isinstance(entry.get(key), dict):
            entry[key] = inherited.get(key, {}) | entry[key]
    try:
        return Model.model_validate(inherited | entry | {"id": model_id})
    except ValidationError as error:
        raise ConfigurationError(f"{where}: {'; '.join(map(_describe_problem, error.errors()))}") from None


def _describe_problem(problem: Any) -> str:
    location = problem["loc"][: 3 if problem["loc"][:1] == ("loras",) else 1]
    return ": ".join([*map(str, location), problem["msg"]])


def _folder_or_hub_id(source: str, catalog_folder: Path) -> Path | str:
    folder = catalog_folder / Path(source).expanduser()
    return source if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not folder.is_dir() else folder
