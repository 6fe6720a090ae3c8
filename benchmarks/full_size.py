"""The smallest real entry, `ltx`, at full size with random weights: a worker loads it and renders on the CPU.

It needs 26 GB of disk and about 20 GB of RAM.
"""

import json
import math
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import torch
from huggingface_hub import split_state_dict_into_shards_factory
from safetensors.torch import save_file

from benchmarks.rig import peak_memories, report, running_cluster, timed, wait_until_completed
from jobs.catalog.reading import load_catalog
from jobs.gpu.weights.sources import GB
from tests.support.full_size import empty_components
from tests.support.model_cache import tiny_catalog_path
from tests.support.pictures import decode

# The interpreter, the libraries and two small segments may take this much beside the weights.
MOST_BESIDE_THE_WEIGHTS_GB = 2


def random_like(name: str, weight: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """The weights are small enough that no layer's output overflows. Rows repeat, because drawing takes minutes."""
    if weight.ndim < 2:
        return torch.full(weight.shape, float(name.endswith("weight")), dtype=dtype)
    rows = torch.randn(min(61, len(weight)), *weight.shape[1:]) / weight[0].numel() ** 0.5 / 8
    return rows.to(dtype)[torch.arange(len(weight)) % len(rows)]


def write_shards(module: torch.nn.Module, folder: Path, stem: str, dtype: torch.dtype) -> None:
    """Writes files of 5 GB with an index, as the hub has them, and holds only one in memory."""
    tied = {name for name, _ in module.named_parameters(remove_duplicate=False)} - dict(
        module.named_parameters()
    ).keys()
    weights = {name: weight for name, weight in module.state_dict().items() if name not in tied}
    split = split_state_dict_into_shards_factory(
        weights,
        get_storage_size=lambda each: each.numel() * dtype.itemsize,
        filename_pattern=stem + "{suffix}.safetensors",
    )
    for file, names in split.filename_to_tensors.items():
        shard = {
            name: random_like(name, weights[name], dtype) if weights[name].is_meta else weights[name] for name in names
        }
        save_file(shard, folder / file, {"format": "pt"})
        del shard
    if split.is_sharded:
        index = {"metadata": split.metadata, "weight_map": split.tensor_to_filename}
        (folder / f"{stem}.safetensors.index.json").write_text(json.dumps(index))


def build(folder: Path, settings: str = "") -> Path:
    """Returns the path of a catalog in which `ltx` has these weights, and these other settings."""
    catalog = load_catalog(tiny_catalog_path())
    shutil.copytree(catalog["tiny-ltx"].source, folder / "ltx", ignore=shutil.ignore_patterns("*.safetensors"))
    for name, module in empty_components(catalog["ltx"]).items():
        if name == "text_encoder":
            # T5 is published in float32, so it is cast as it loads.
            module.config.save_pretrained(folder / "ltx" / name)
            write_shards(module, folder / "ltx" / name, "model", torch.float32)
        else:
            module.save_config(folder / "ltx" / name)
            write_shards(module, folder / "ltx" / name, "diffusion_pytorch_model", torch.bfloat16)
    (folder / "catalog.toml").write_text(f'[ltx]\nsource = "ltx"\n{settings}')
    return folder / "catalog.toml"


def main() -> None:
    request = {"model": "ltx", "size": "128x96", "num_frames": 25, "num_inference_steps": 2}
    with tempfile.TemporaryDirectory() as folder:
        catalog = build(Path(folder), "segment_frames = 17\nmin_segment_frames = 17")
        on_disk = sum(path.stat().st_size for path in Path(folder).rglob("*.safetensors"))
        with running_cluster(worker_models=["ltx"], models=catalog, device="cpu", lease_seconds=120) as cluster:
            own, done = [0], threading.Event()

            def sample() -> None:
                """The kernel's peak also counts the pages of mapped files, which it can drop at any time."""
                while not done.wait(0.1):
                    memories = map(psutil.Process.memory_info, cluster.worker.family())
                    own.append(sum(memory.rss - memory.shared for memory in memories))

            threading.Thread(target=sample, daemon=True).start()
            seconds, job = timed(lambda: wait_until_completed(cluster, cluster.submit(**request)))
            done.set()
            (load,) = cluster.events(job["id"], "model.loaded")
            assert (job["segments_total"], len(decode(cluster.content(job["id"])))) == (2, 25)
            now = sum(process.memory_info().rss for process in cluster.worker.family())
            peak = peak_memories(cluster)["worker"]
    expected = load_catalog()["ltx"].memory_gb
    print(f"{on_disk / GB:.1f} GB on disk. The job took {seconds:.0f} s, and its load {load['data']['seconds']} s.")
    print(f"The worker's peak: {peak / GB:.1f} GB with mapped files, and {max(own) / GB:.1f} GB without.")
    limit = math.ceil(expected + MOST_BESIDE_THE_WEIGHTS_GB)
    sys.exit(
        not report(f"RAM after the job, where the catalog gives {expected:g} GB of weights", now / GB, limit, "GB")
    )


if __name__ == "__main__":
    main()
