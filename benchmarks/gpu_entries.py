"""Each entry at its published size on the GPU, with random weights: its speed, memory, cancel and resume.

It needs no download and no server. `MODEL@24` runs as on a card of 24 GiB, to which torch's allocator is then held.
"""

import argparse
import itertools
import logging
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from benchmarks.random_weights import random_weights, with_random_loras
from jobs.catalog.entries import Model
from jobs.catalog.reading import load_catalog
from jobs.catalog.traits import Capability
from jobs.errors import Stopped
from jobs.gpu.devices import describe_machine, free_memory
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Outputs
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.gpu.memory.fit import USABLE_SHARE
from jobs.gpu.weights.sources import GB
from jobs.planning.video.plan import Segment
from tests.conformance.conftest import TINY
from tests.support.engines import Recorder, noise, plan_for, same, start_of
from tests.support.model_cache import tiny_catalog_path

DEVICE = torch.device("cuda", 0)
# The other entries have the shapes of one of these.
ENTRIES = "ltx ltx-distilled ltx-2.5 wan2.2-5b wan2.2-a14b wan2.2-a14b-long vace-1.3b vace-14b helios-distilled"
# A smaller card is taken to lose this much to CUDA's context, which torch's allocator does not count.
CONTEXT_BYTES = 0.6 * GB


@dataclass
class Block:
    part: str
    began: float
    # This is the most that the tensors took from the block's start to the next one's.
    peak_bytes: int = 0


class Meter(Recorder):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.reserved_bytes = 0
        self.pass_seconds = self._pass_began = 0.0

    def before_block(self, part: str) -> None:
        if self.blocks:
            self.blocks[-1].peak_bytes = torch.cuda.max_memory_allocated()
            self.reserved_bytes = max(self.reserved_bytes, torch.cuda.max_memory_reserved())
        torch.cuda.reset_peak_memory_stats()
        self.blocks.append(Block(part, time.perf_counter()))

    def recall(self) -> None:
        torch.cuda.synchronize()
        self._pass_began = time.perf_counter()

    def record(self, outputs: Outputs) -> None:
        super().record(outputs)
        self.pass_seconds = time.perf_counter() - self._pass_began

    def print_parts(self) -> None:
        spans = defaultdict(list)
        for block, following in itertools.pairwise(self.blocks):
            spans[block.part].append((following.began - block.began, block.peak_bytes))
        for part, found in spans.items():
            seconds, peaks = zip(*found, strict=True)
            print(f"  {part:13}{sum(seconds):6.1f} s, longest block {max(seconds):.2f} s, {max(peaks) / GB:.1f} GB")


def whole_segment(model: Model) -> tuple[Segment, Given]:
    """A segment of the entry's own size, with all that it can be given, in as few passes as show its needs."""
    fields = {} if model.distilled else {"num_inference_steps": 2}
    # LTX guides with a batch of two. The others only make a second pass like the first.
    fields |= {} if model.distilled or model.family == "ltx" else {"guidance_scale": 1}
    fields |= {"end_image": "x"} if model.can(Capability.KEYFRAMES) and not model.successor else {}
    plan = plan_for(model, **fields)
    if model.successor:
        return plan.segment(0), start_of(plan)
    keyframe = noise(plan, 1) if "end_image" in fields else None
    references = noise(plan, 1) if model.can(Capability.REFERENCE_IMAGES) else None
    frames = noise(plan, 25 if model.traits.carries_frames else 1)
    return plan.segment(1), Given({"frames": frames}, None, references, keyframe)


def try_entry(model: Model, tiny: Model, card_gib: float | None, resume: bool) -> bool:
    machine = describe_machine("cuda")
    share = (card_gib * 2**30 - CONTEXT_BYTES) / machine.memory if card_gib else 1.0
    torch.cuda.set_per_process_memory_fraction(share)
    machine.memory = int(card_gib * 2**30) if card_gib else machine.memory
    with random_weights(model, tiny, machine, DEVICE):
        loader = Loader("cuda")
        engine = loader.engine_for(model)
    (segment, given), meter, idle = whole_segment(model), Meter(), free_memory(DEVICE)
    print(f"  {loader.placement}, {idle / GB:.1f} GB when idle, {USABLE_SHARE * machine.memory / GB:.1f} GB allowed")
    expected = engine.render(segment, given, meter)
    meter.before_block("end")
    meter.print_parts()
    tiled = "in tiles" if engine.family.pipelines[0].vae.use_tiling else "whole"
    print(f"  The last of {len(meter.calls)} passes took {meter.pass_seconds:.2f} s. The decode was {tiled}.")
    print(f"  The allocator held at most {meter.reserved_bytes / GB:.1f} GB.")
    if not resume:
        return True
    with suppress(Stopped):
        engine.render(segment, given, Recorder(meter.calls[:-1], stop_in="transformer"))
    resumed = engine.render(segment, given, last := Recorder(meter.calls[:-1]))
    # Flat frames would be equal whatever had happened.
    spread = expected.frames[-1].float().std()
    exact = same(last.outputs, meter.calls[-1]) and torch.equal(resumed.frames, expected.frames) and spread > 1
    exact = exact and (expected.sound is None or torch.equal(resumed.sound, expected.sound))
    print(f"  After a cancel, the resume is {'exact' if exact else 'NOT EXACT'}. The pixels' spread is {spread:.0f}.")
    return bool(exact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=ENTRIES.split(), metavar="MODEL[@GIB]")
    parser.add_argument("--no-resume", action="store_true", help="Render each segment only once.")
    arguments = parser.parse_args()
    adopt_library_logs()
    logging.getLogger("diffusers").setLevel(logging.ERROR)
    catalog, failed = load_catalog(tiny_catalog_path()), []
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for case in arguments.cases:
        name, _, card = case.partition("@")
        print(f"{case}, {catalog[name].size}, {catalog[name].segment_frames} frames")
        began, passed = time.monotonic(), False
        try:
            with tempfile.TemporaryDirectory() as folder:
                model = with_random_loras(catalog[name], Path(folder))
                passed = try_entry(model, catalog[TINY[name]], float(card) if card else None, not arguments.no_resume)
        except Exception:  # One entry's fault must not cost the others' figures.
            traceback.print_exc()
        failed += [] if passed else [case]
        left = free_memory(DEVICE)
        print(f"  This took {time.monotonic() - began:.0f} s, and left {left / GB:.2f} GB on the card.", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
