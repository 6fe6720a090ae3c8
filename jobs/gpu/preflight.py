"""Says why a machine cannot run a model, and what to do about it. These are pure functions without torch."""

from collections.abc import Iterator, Mapping

from jobs.catalog.entries import Catalog, Model
from jobs.gpu.machine import Machine
from jobs.gpu.memory.fit import USABLE_SHARE, device_bytes, placements_that_fit
from jobs.gpu.weights.sources import GB

# Each major version of CUDA needs at least this version of NVIDIA's driver.
OLDEST_DRIVER = {11: 450, 12: 525, 13: 580}
# Torch publishes these builds. Each needs that driver, and has kernels for these generations of cards.
BUILDS = {"cu130": (OLDEST_DRIVER[13], range(75, 130)), "cu126": (OLDEST_DRIVER[12], range(50, 100))}


def device_problem(machine: Machine) -> str | None:
    """Says why torch cannot use this machine's NVIDIA card, unless the operator has chosen another device."""
    torch = f"torch {machine.torch}"
    if machine.device == "cuda":
        generation = machine.generation or 0
        # A kernel also runs on the later cards of its major generation.
        if not machine.built_for or any(
            own // 10 == generation // 10 and own <= generation for own in machine.built_for
        ):
            return None
        return f"The {machine.card} is of generation {generation / 10}, which {torch} lacks. {_other_build(machine)}"
    if machine.chosen or not machine.has_nvidia_card:
        return None
    if machine.driver is None:
        return (
            f"No NVIDIA driver answers, so {torch} cannot use a GPU. Install driver {OLDEST_DRIVER[13]} or later. "
            "A container also needs the NVIDIA Container Toolkit, and `--gpus`."
        )
    if machine.cuda is None:
        return f"This machine has an NVIDIA card, but {torch} cannot use a GPU: it has no CUDA. {_other_build(machine)}"
    if _major(machine.driver) < (needed := OLDEST_DRIVER.get(_major(machine.cuda), 0)):
        return (
            f"The driver is {machine.driver}, and {torch} cannot use a GPU with one before {needed}, because it is "
            f"built for CUDA {machine.cuda}. {_other_build(machine)}"
        )
    return f"The driver fits, but {torch} cannot use a GPU. Check CUDA_VISIBLE_DEVICES. After a new driver, reboot."


def dtype_problem(machine: Machine, model: Model) -> str | None:
    if machine.lacks_bfloat16 and "bfloat16" in (model.dtype, model.vae_dtype) and not model.fallback_dtype:
        return f"{model.id} needs bfloat16, which the {machine.card} lacks. Use a card of the RTX 30 series or later."
    return None


def as_run_on(machine: Machine, model: Model) -> Model:
    """Returns the entry with dtypes that the machine can compute in."""
    if not machine.lacks_bfloat16 or not model.fallback_dtype:
        return model
    replaced = {key: model.fallback_dtype for key in ("dtype", "vae_dtype") if getattr(model, key) == "bfloat16"}
    growth = 2 if model.fallback_dtype == "float32" else 1
    grown = {
        "working_memory_gb": "dtype",
        "vae_bytes_per_pixel": "vae_dtype",
        "vae_bytes_per_pixel_and_frame": "vae_dtype",
    }
    figures = {key: growth * getattr(model, key) for key, dtype in grown.items() if dtype in replaced}
    weights = {name: growth * size for name, size in model.weights_gb.items()}
    return model.model_copy(update=replaced | figures | {"weights_gb": weights})


def expected_bytes(model: Model) -> dict[str, int]:
    """The size of each component, as far as the catalog knows it before the download."""
    transformers = model.traits.components.transformers
    return {
        name: int(size * GB / (2 if model.fp8 and name in transformers else 1))
        for name, size in model.weights_gb.items()
    }


def problems(machine: Machine, model: Model, catalog: Catalog, sizes: Mapping[str, int] | None = None) -> list[str]:
    """`sizes` are those of the components as they will be loaded, if the model has been downloaded."""
    # A model that needs no memory to speak of is quick enough on the CPU.
    if model.memory_gb and (problem := device_problem(machine)):
        return [f"{problem} To run {model.id} on the CPU, very slowly, set LONGTAKE_DEVICE=cpu."]
    if not (found := list(_lacks(machine, model, sizes))):
        return []
    fitting = [
        other.id
        for other in catalog.values()
        if other.weights_gb and other.traits.only_stills == model.traits.only_stills
        if not any(any(_lacks(machine, each)) for each in other.with_successor)
    ]
    others = f"These entries fit this machine: {', '.join(fitting)}." if fitting else "Only `demo` fits this machine."
    return [f"{problem} {others}" for problem in found]


def _lacks(machine: Machine, model: Model, sizes: Mapping[str, int] | None = None) -> Iterator[str]:
    if problem := dtype_problem(machine, model):
        yield problem
        return
    model = as_run_on(machine, model)
    if not (known := sizes or expected_bytes(model)):
        return
    fitting = placements_that_fit(model, known, machine.memory) if machine.device == "cuda" else []
    if machine.device == "cuda" and not fitting:
        needed = device_bytes("group_offload", model, known) / USABLE_SHARE
        yield (
            f"At {model.size}, {model.id} needs a card with {needed / GB:.1f} GB, and the {machine.card} has "
            f"{machine.memory / GB:.1f}. An entry with a smaller `size` and `working_memory_gb` may fit."
        )
    needed = min((ram_needed(model, known, placement) for placement in fitting), default=ram_needed(model, known, None))
    if needed > machine.ram:
        yield (
            f"{model.id} needs {needed / GB:.0f} GB of RAM for its weights, and there are {machine.ram / GB:.0f} GB. "
            "Add RAM or swap, or take its transformer from a GGUF file, as docs/catalog.md shows."
        )


def ram_needed(model: Model, sizes: Mapping[str, int], placement_on_card: str | None, gpus: int = 1) -> int:
    """What stays on the card passes through the host only as a mapped file, unless it must first be cast to fp8."""
    components = model.traits.components
    transformers = sum(sizes.get(name, 0) for name in components.transformers)
    uncast = transformers if model.fp8 else 0
    stays = {"resident": (), "text_offload": components.text_encoders}.get(placement_on_card or "")
    if stays is not None:
        return sum(sizes[name] for name in stays) + 2 * uncast
    # Each rank has transformers of its own.
    return sum(sizes.values()) + uncast + (gpus - 1) * (transformers + uncast)


def _other_build(machine: Machine) -> str:
    driver, generation = _major(machine.driver or "0"), machine.generation or 80
    fitting = {name: oldest for name, (oldest, generations) in BUILDS.items() if generation in generations}
    if not fitting:
        return "No build of this version of torch supports the card."
    name = next((name for name, oldest in fitting.items() if oldest <= driver), None)
    update = f"Update the driver to {OLDEST_DRIVER[13]} or later"
    if name is None:
        name = next(iter(fitting))
        if machine.cuda and name == f"cu{_major(machine.cuda)}0":
            return f"{update}."
    index = f"https://download.pytorch.org/whl/{name}"
    line = f"`pip install --force-reinstall torch=={machine.torch.partition('+')[0]} --index-url {index}`"
    first = "Run" if fitting[name] <= driver else f"{update}, and run"
    return f"{first} {line}, or build the image with that TORCH_INDEX."


def _major(version: str) -> int:
    return int(version.partition(".")[0])
