"""Wan 2.2 I2V A14B with random weights, made so small that a CPU takes seconds for a segment."""

from typing import Any

from diffusers import AutoencoderKLWan, WanTransformer3DModel
from transformers import UMT5Config, UMT5EncoderModel

from jobs.catalog.entries import Model

# Few CPUs have fast bfloat16.
ENTRY = {"size": "320x192", "segment_frames": 33, "dtype": "float32", "weights_gb": {}, "working_memory_gb": 1}
TRANSFORMER = {"num_attention_heads": 2, "ffn_dim": 704, "num_layers": 12, "text_dim": 64, "in_channels": 36}


def components(_model: Model | None = None, only: str | None = None) -> dict[str, Any]:
    builders = {
        "text_encoder": lambda: UMT5EncoderModel(UMT5Config(vocab_size=256, d_model=64, d_ff=64, num_layers=1)),
        "transformer": lambda: WanTransformer3DModel(**TRANSFORMER),
        "transformer_2": lambda: WanTransformer3DModel(**TRANSFORMER),
        "vae": lambda: AutoencoderKLWan(base_dim=2, dim_mult=[1, 1, 2, 2], num_res_blocks=1),
    }
    return {name: build().eval() for name, build in builders.items() if only in (None, name)}
