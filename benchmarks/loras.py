"""What LoRAs add to the time of a pass under the speed `tuned`."""

import sys
import tempfile
from pathlib import Path

import tomlkit
import torch
from diffusers import UniPCMultistepScheduler, WanImageToVideoPipeline
from transformers import T5Tokenizer

from benchmarks import small_wan
from benchmarks.gpu.random_weights import write_random_lora
from benchmarks.rig import report, spread, timed
from jobs.catalog.reading import load_catalog
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.planning.request import LoraChoice
from tests.support.engines import plan_for, render, start_of, transformer_calls

PASSES = 25


def write_catalog(folder: Path) -> Path:
    torch.manual_seed(0)
    parts = small_wan.components() | {"tokenizer": T5Tokenizer(), "scheduler": UniPCMultistepScheduler()}
    WanImageToVideoPipeline(**parts, boundary_ratio=0.9).save_pretrained(folder / "small")
    write_random_lora(parts["transformer"], folder / "lora.safetensors")
    lora = dict.fromkeys(("file", "file_2"), "lora.safetensors")
    entry = small_wan.ENTRY | {"base": "wan2.2-a14b-fast", "source": "small", "loras": {"a": lora}}
    (path := folder / "catalog.toml").write_text(tomlkit.dumps({"small": entry | {"own_loras": {"lightning": lora}}}))
    return path


@torch.no_grad()
def passes(catalog: Path) -> bool:
    """The cases take turns, so that a drift of the machine's speed falls on all alike."""
    model, transformers = load_catalog(catalog)["small"], {}
    bare, plan = model.model_copy(update={"own_loras": {}}), plan_for(model)
    cases = {"none": (bare, []), "merged": (model, []), "job's": (model, [LoraChoice(name="a")])}
    for name, (entry, loras) in cases.items():
        loader = Loader("cpu", speed="tuned")
        engine = loader.engine_for(entry)
        loader.use_loras(loras)
        with transformer_calls(engine) as calls:
            render(engine, plan.segment(0), start_of(plan))
        assert not engine.recipe.left_out, engine.recipe.left_out
        transformers[name] = engine.transformers.modules["transformer"]
    inputs = calls[0][1]
    rounds = [
        {name: timed(lambda own=own: own(**inputs))[0] for name, own in transformers.items()} for _ in range(PASSES)
    ]
    print(f"A pass without LoRAs: {spread([each['none'] for each in rounds], 's')}")
    ratios = {name: [each[name] / each["none"] for each in rounds] for name in cases}
    print("With a job's LoRA too, over that:", spread(ratios["job's"], ""))
    return report("With the entry's own LoRA merged, over that", ratios["merged"], 1.02, "")


def main() -> None:
    adopt_library_logs()
    with tempfile.TemporaryDirectory() as folder:
        catalog = write_catalog(Path(folder))
        sys.exit(not passes(catalog))


if __name__ == "__main__":
    main()
