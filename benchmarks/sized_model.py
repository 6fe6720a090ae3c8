"""An LTX model with random weights, sized so that a CPU takes about two seconds for a second of 480p video."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from transformers import T5Tokenizer

from jobs.gpu.library_logs import adopt_library_logs
from tests.support.tiny_models import ltx_pipeline

# Random weights draw noise, which encodes to 30 Mbit/s. Less contrast brings that to 5, as for real footage.
CONTRAST = 0.15
ENTRY = """
[sized]
base = "ltx"
source = "sized"
size = "832x480"
segment_frames = 25
min_segment_frames = 1
overlap = 1
num_inference_steps = 4
guidance_scale = 1
dtype = "float32"
vae_dtype = "float32"
"""


@contextmanager
def sized_catalog() -> Iterator[Path]:
    adopt_library_logs()
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        pipeline = ltx_pipeline(T5Tokenizer(), head_size=64, heads=4)
        for parameter in pipeline.vae.decoder.conv_out.parameters():
            parameter.data *= CONTRAST
        pipeline.save_pretrained(Path(folder, "sized"))
        (catalog := Path(folder, "catalog.toml")).write_text(ENTRY)
        yield catalog


def request(segments: int, **fields: object) -> dict[str, object]:
    return {"model": "sized", "num_frames": 1 + 24 * segments, "num_inference_steps": None} | fields
