"""What a CPU can show of the recipe `tuned`: the cost of LoRAs in a pass, and a whole job against stock diffusers."""

import sys
import tempfile
import time
from pathlib import Path

import tomlkit
import torch
from diffusers import UniPCMultistepScheduler, WanImageToVideoPipeline
from transformers import T5Tokenizer

from benchmarks import small_wan
from benchmarks.gpu.random_weights import write_random_lora
from benchmarks.rig import report, running_cluster, spread, timed, wait_until_completed
from jobs.catalog.reading import load_catalog
from jobs.gpu.families.wan_parts import scheduler_for
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.media.encode import encode_segment
from jobs.planning.request import LoraChoice
from tests.support.engines import plan_for, render, start_of, transformer_calls
from tests.support.media import data_url, png

PASSES, PAIRS, SEGMENTS = 25, 3, 3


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
    cases = {
        "none": (bare, "tuned", []),
        "merged": (model, "tuned", []),
        "job's": (model, "tuned", [LoraChoice(name="a")]),
    }
    for name, (entry, speed, loras) in cases.items():
        loader = Loader("cpu", speed=speed)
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


@torch.no_grad()
def stock_job(pipeline: WanImageToVideoPipeline, catalog: Path) -> None:
    """It runs without the LoRAs, which is as fast as with fused ones."""
    plan = plan_for(load_catalog(catalog)["small"], SEGMENTS)
    sampling, clips = plan.sampling, []
    settings = sampling.model_dump(include={"width", "height", "num_inference_steps", "guidance_scale"})
    pipeline.scheduler = scheduler_for(sampling, pipeline.scheduler.config)
    embeddings, _ = pipeline.encode_prompt("a fox", do_classifier_free_guidance=False, max_sequence_length=512)
    image = torch.rand((1, 3, sampling.height, sampling.width))
    for _ in range(SEGMENTS):
        (video,) = pipeline(
            image, prompt_embeds=embeddings, num_frames=plan.segment_frames, output_type="pt", **settings
        ).frames
        clips.append(video.mul(255).round().to(torch.uint8).permute(0, 2, 3, 1))
        image = video[-1:]
    encode_segment(torch.cat(clips).contiguous().numpy(), plan.fps)


def whole_job(catalog: Path) -> bool:
    model = load_catalog(catalog)["small"]
    pipeline = WanImageToVideoPipeline.from_pretrained(model.source)
    pipeline.set_progress_bar_config(disable=True)
    request = {"model": "small", "num_inference_steps": None, "input_reference": data_url(png()), "size": model.size}
    request["num_frames"] = 1 + SEGMENTS * (model.segment_frames - 1)
    ours, theirs = [], []
    with running_cluster(worker_models=["small"], models=catalog, speed="tuned", lease_seconds=30) as cluster:
        cluster.worker.kill()
        cluster.worker.options["env"]["OMP_NUM_THREADS"] = str(torch.get_num_threads())
        cluster.heal()
        for _ in range(PAIRS + 1):
            began = time.perf_counter()
            job = wait_until_completed(cluster, cluster.submit(**request))
            ours.append(time.perf_counter() - began)
            theirs.append(timed(lambda: stock_job(pipeline, catalog))[0])
    assert job["recipe"]["compile"], job
    print(f"The first job, with the load and the compiler, took {ours[0]:.1f} s.")
    print(f"Then Longtake took {spread(ours[1:], 's')}, and stock diffusers {spread(theirs[1:], 's')}")
    gains = [stock / tuned for stock, tuned in zip(theirs[1:], ours[1:], strict=True)]
    return report("A whole job's speed, over stock diffusers'", gains, 1.2, "", at_least=True)


def main() -> None:
    adopt_library_logs()
    with tempfile.TemporaryDirectory() as folder:
        catalog = write_catalog(Path(folder))
        sys.exit(not all([passes(catalog), whole_job(catalog)]))


if __name__ == "__main__":
    main()
