"""Chooses a recipe. These are pure functions without torch, so equal workers choose alike whatever they ran before."""

from jobs.catalog.entries import Model
from jobs.catalog.recipe import SPEEDS, Recipe
from jobs.gpu.machine import Machine
from jobs.settings import Speed

# These are generations of NVIDIA's cards.
AMPERE, ADA, HOPPER, BLACKWELL = 80, 89, 90, 100


def choose_recipe(
    model: Model, machine: Machine, speed: Speed | None = None, gpus: int = 1, started_with: Recipe | None = None
) -> Recipe:
    """`speed` is the operator's setting. A job that was `started_with` a recipe gets no part that this lacks."""
    speed = speed or model.speed or ("tuned" if machine.device == "cuda" else "plain")
    speed = min(speed, started_with.speed, key=SPEEDS.index) if started_with else speed
    is_tuned, is_fast, left_out = speed != "plain", speed == "fast", {}
    no_matmul = _why_no_fp8_matmul(model, machine)
    wanted = {
        "compile": is_tuned,
        "merged_loras": is_tuned or bool(model.fp8),
        "channels_last": is_tuned,
        "fp8": is_fast and not no_matmul,
        "fp8_matmul": not no_matmul,
        # Elsewhere it is emulated, and takes ten times as long.
        "bfloat16_decode": is_fast and model.vae_dtype == "float32" and _is_card_from(AMPERE, machine),
    }
    kernels = _attention_kernels(model, machine, speed, gpus)
    if started_with:
        wanted = {part: is_on and getattr(started_with, part) for part, is_on in wanted.items()}
        kept = started_with.attention
        kernels = [] if kept is None else kernels[kernels.index(kept) if kept in kernels else 0 :]
    # The entry's own keys always hold, because the model may not fit or not work otherwise.
    wanted |= model.model_dump(include={"compile", "fp8"}, exclude_none=True)
    kernels = [model.attention] if model.attention else kernels
    wanted["fp8_matmul"] &= wanted["fp8"]
    if no_matmul and (wanted["fp8"] or (is_fast and model.fp8 is None)):
        left_out["fp8_matmul"] = no_matmul
    attention = {"attention": next(iter(kernels), None), "spare_kernels": kernels[1:]}
    others = {"speed": speed, "gpus": gpus, "step_cache": model.step_cache, "left_out": left_out}
    return Recipe.model_validate(wanted | attention | others)


def split_problem(model: Model, machine: Machine, gpus: int, heads: int | None) -> str | None:
    """Says why this many devices cannot share a segment. `heads` are the transformer's, once it is downloaded."""
    if gpus == 1:
        return None
    if not model.traits.can_split or model.step_cache:
        what = "has a step_cache, so it" if model.step_cache else f"is of the {model.family} family, which"
        return f"{model.id} {what} cannot be split over several GPUs. Use --gpus 1, with a worker for each card."
    if machine.device not in ("cuda", "cpu"):
        return f"Only NVIDIA's cards can share a segment, and this device is {machine.device}. Use --gpus 1."
    if machine.device == "cuda" and gpus > machine.cards:
        return f"--gpus is {gpus}, and this worker can use {machine.cards}. Check CUDA_VISIBLE_DEVICES."
    if heads and heads % gpus:
        working = ", ".join(str(count) for count in range(1, heads + 1) if heads % count == 0)
        return f"{gpus} GPUs cannot share the {heads} attention heads of {model.id}. --gpus must be one of: {working}."
    return None


def _is_card_from(generation: int, machine: Machine) -> bool:
    return machine.device == "cuda" and (machine.generation or 0) >= generation


def _why_no_fp8_matmul(model: Model, machine: Machine) -> str | None:
    if not _is_card_from(ADA, machine):
        return "Only cards from the RTX 40 series, the L40 and the H100 on compute in fp8."
    return None if model.dtype == "bfloat16" else "It needs the dtype bfloat16."


def _attention_kernels(model: Model, machine: Machine, speed: Speed, gpus: int) -> list[str]:
    """Returns diffusers' names, with the best first. Where none is left, torch chooses."""
    generation = machine.generation or 0
    if speed == "plain" or not _is_card_from(AMPERE, machine) or model.dtype == "float32":
        return []
    offered = {
        "sage": speed == "fast" and "sageattention" in machine.packages,
        # This one is fetched from the hub, so no default may choose it.
        "sage_hub": speed == "fast",
        # Diffusers cannot split this one over devices.
        "_flash_3": HOPPER <= generation < BLACKWELL and "flash_attn_interface" in machine.packages and gpus == 1,
        # Torch's own choice is FlashAttention 2, which uses only about half of what these cards can do.
        "_native_cudnn": generation >= HOPPER,
        "flash": "flash_attn" in machine.packages,
    }
    return [kernel for kernel, is_offered in offered.items() if is_offered]
