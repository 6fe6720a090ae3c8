"""A recipe is all that shapes a segment's bits besides the weights and the plan."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

from jobs.settings import Speed

# Each has all the parts of those before it.
SPEEDS: tuple[Speed, ...] = get_args(Speed)


class Recipe(BaseModel):
    """How a worker runs a model. With every part off, it computes what stock diffusers does."""

    model_config = ConfigDict(frozen=True)

    speed: Speed = "plain"
    gpus: int = Field(1, description="How many devices share each pass through the transformer")
    attention: str | None = Field(None, description="The kernel for self-attention, if it is not torch's own choice")
    compile: bool = Field(False, description="The transformer's blocks are compiled")
    merged_loras: bool = Field(False, description="The entry's own LoRAs are part of the weights")
    channels_last: bool = Field(False, description="The VAE has the memory layout that suits the device")
    fp8: bool = Field(False, description="The linear layers keep their weights in 8 bits")
    fp8_matmul: bool = Field(False, description="They also compute in 8 bits")
    bfloat16_decode: bool = False
    step_cache: float = 0
    left_out: dict[str, str] = Field({}, description="The reason for each part or kernel that is not in use")
    # These kernels take the place of `attention`, in turn, if it fails.
    spare_kernels: tuple[str, ...] = Field((), exclude=True)

    @property
    def parts(self) -> dict[str, Any]:
        """The parts that are on."""
        return self.model_dump(exclude_defaults=True, exclude={"speed", "left_out"})

    def __str__(self) -> str:
        named = ", ".join(name if value is True else f"{name} {value}" for name, value in self.parts.items())
        return f"{self.speed} ({named})" if named else self.speed

    def as_recorded(self, earlier: "Recipe | None") -> Self:
        """A job that has one `fast` segment keeps that name. The reasons are the worker's matter and not the job's."""
        speed = max(self.speed, earlier.speed, key=SPEEDS.index) if earlier else self.speed
        return self.model_copy(update={"speed": speed, "left_out": {}})

    def without(self, reasons: Mapping[str, str]) -> Self:
        """Each key of `reasons` names a part, or a kernel for attention."""
        fields = type(self).model_fields
        off = {name: fields[name].default for name in reasons if name in fields}
        off |= {"fp8_matmul": False} if "fp8" in reasons else {}
        kernel, *spare = [each for each in (self.attention, *self.spare_kernels) if each not in reasons] or [None]
        changes = {"attention": kernel, "spare_kernels": tuple(spare), "left_out": {**self.left_out, **reasons}}
        return self.model_copy(update=off | changes)
