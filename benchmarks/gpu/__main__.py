"""A whole segment under each recipe, beside stock diffusers, at its published size with random weights.

It needs no download and no server. Without a GPU it runs a small model, to show that it runs.
"""

import argparse
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from benchmarks import small_wan
from benchmarks.gpu import worker
from benchmarks.gpu.random_weights import Builder, random_weights, with_random_loras
from benchmarks.gpu.segments import DEVICE, ON_GPU, PARTS, Timing, in_engine, in_stock_pipeline
from jobs.catalog.entries import Model
from jobs.catalog.reading import load_catalog
from jobs.gpu.devices import describe_machine, free_memory
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.gpu.weights.sources import GB
from tests.conformance.conftest import TINY
from tests.support.full_size import empty_components
from tests.support.model_cache import tiny_catalog_path

MODEL, SIZES = "wan2.2-a14b-fast", ["832x480", "1280x720"]
# These are seconds on one H100.
TARGETS = {("tuned", SIZES[0]): 15, ("tuned", SIZES[1]): 52, ("fast", SIZES[0]): 11, ("fast", SIZES[1]): 38}
# A smaller card is taken to lose this much to CUDA's context, which torch's allocator does not count.
CONTEXT_BYTES = 0.6 * GB


def timings(model: Model, tiny: Model, build: Builder, speed: str, options: argparse.Namespace) -> Iterator[Timing]:
    machine = describe_machine(DEVICE.type)
    if options.card:
        torch.cuda.set_per_process_memory_fraction((options.card * 2**30 - CONTEXT_BYTES) / machine.memory)
        machine.memory = int(options.card * 2**30)
    with random_weights(model, tiny, build, machine, on_host=bool(options.card)) as family_class:
        if speed == "stock":
            yield from map(partial(in_stock_pipeline, family_class(model, tiny.source)), options.sizes)
            return
        loader = Loader(DEVICE.type, speed=speed)
        engine = loader.engine_for(model)
    print(f"{speed}: {loader.placement}, {engine.recipe.parts}", *engine.recipe.left_out.items())
    for size in options.sizes:
        yield in_engine(engine, size, with_resume=size == options.sizes[0])
        for warning in engine.warnings:
            print(warning)


def print_row(speed: str, timing: Timing, stock: Timing | None, has_target: bool) -> bool:
    target = TARGETS.get((speed, timing.size)) if has_target else None
    verdict = f"; target {target} s: {'met' if timing.seconds <= target else 'MISSED'}" if target else ""
    gain = f", {stock.seconds / timing.seconds:.2f} times as fast" if stock and stock is not timing else ""
    parts = ", ".join(f"{part} {timing.parts[part]:.2f}" for part in PARTS)
    print(f"  {speed:6}{timing.size:10}{timing.seconds:6.2f} s ({parts}){gain}{verdict}")
    once = f"text {timing.parts['text']:.1f} s, trials and compiling {timing.parts['compiling']:.1f} s"
    resume = {None: "", True: " Resume is exact.", False: " Resume is NOT EXACT."}[timing.resumes]
    memory = f" Peak {timing.peak_bytes / GB:.1f} GB." if ON_GPU else ""
    if speed != "stock":
        print(f"{'':18}Not counted: {once}. Longest block {timing.longest_block:.2f} s.{memory}{resume}", flush=True)
    return timing.resumes is not False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=MODEL, choices=[name for name in TINY if name != "demo"])
    parser.add_argument("--speeds", nargs="+", choices=["stock", "plain", "tuned", "fast"])
    parser.add_argument("--sizes", nargs="+")
    parser.add_argument("--card", type=float, metavar="GIB", help="Run as on a card of this size.")
    parser.add_argument("--worker", action="store_true", help="Cancel, kill and starve a real worker instead.")
    options, began = parser.parse_args(), time.monotonic()
    if not ON_GPU and (options.worker or options.card or options.model != MODEL):
        parser.error("That needs a GPU.")
    if options.worker:
        sys.exit(not worker.run())
    adopt_library_logs()
    catalog, is_default = load_catalog(tiny_catalog_path()), options.model == MODEL
    model, build = catalog[options.model], empty_components
    if not ON_GPU:
        model, build = model.model_copy(update=small_wan.ENTRY), small_wan.components
    options.sizes = options.sizes or (SIZES if is_default and ON_GPU else [model.size])
    print(f"{model.id} on {describe_machine(None).card or 'the CPU, made small'}, torch {torch.__version__}")
    stock, passed = {}, True
    with tempfile.TemporaryDirectory() as folder:
        model = with_random_loras(model, build, Path(folder))
        for speed in options.speeds or ["stock" if is_default else "plain", "tuned", "fast"]:
            try:
                for timing in timings(model, catalog[TINY[options.model]], build, speed, options):
                    stock |= {timing.size: timing} if speed in ("stock", "plain") else {}
                    passed &= print_row(speed, timing, stock.get(timing.size), is_default and ON_GPU)
            except Exception:  # One recipe's fault must not cost the others' figures.
                traceback.print_exc()
                passed = False
            free_memory(DEVICE)
    print(f"This took {time.monotonic() - began:.0f} s.")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
