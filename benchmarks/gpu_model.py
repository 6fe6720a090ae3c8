"""Wan 2.2 5B with random weights, built on the device: at its published size, or small for a CPU."""

from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKLWan, UniPCMultistepScheduler, WanPipeline, WanTransformer3DModel
from transformers import T5Tokenizer, UMT5Config, UMT5EncoderModel

from jobs.catalog.entries import Model
from jobs.catalog.reading import load_catalog
from jobs.gpu.families.wan import Wan

FULL = {
    "transformer": {"num_attention_heads": 24, "ffn_dim": 14336, "num_layers": 30, "text_dim": 4096},
    "vae": {"base_dim": 160, "decoder_base_dim": 256},
    "entry": {},
}
SMALL = {
    "transformer": {"num_attention_heads": 2, "ffn_dim": 1024, "num_layers": 6, "text_dim": 64},
    "vae": {"base_dim": 4, "decoder_base_dim": 4},
    "entry": {"size": "512x288", "segment_frames": 33},
}


def entry_for(sizes: dict[str, Any], **settings: Any) -> Model:
    return load_catalog()["wan2.2-5b"].model_copy(update=sizes["entry"] | settings)


def build_pipeline(sizes: dict[str, Any], device: torch.device) -> Any:
    """The text encoder gets only one layer, because it runs once a job. So the real one's 11 GB are not counted."""
    torch.manual_seed(0)
    text = UMT5Config(vocab_size=256, d_model=sizes["transformer"]["text_dim"], d_ff=64, num_layers=1)
    with device:
        transformer = WanTransformer3DModel(**sizes["transformer"], in_channels=48, out_channels=48)
        statistics = {"latents_mean": [0.0] * 48, "latents_std": [1.0] * 48}
        layout = {"in_channels": 12, "out_channels": 12, "is_residual": True, "patch_size": 2}
        vae = AutoencoderKLWan(**sizes["vae"], **statistics, **layout, z_dim=48, scale_factor_spatial=16)
        text_encoder = UMT5EncoderModel(text).to(torch.bfloat16)
    # Cast the weights as `from_pretrained` would, which keeps some modules in float32.
    for name, parameter in transformer.named_parameters():
        if not set(name.split(".")) & set(transformer._keep_in_fp32_modules):
            parameter.data = parameter.data.bfloat16()
    scheduler = UniPCMultistepScheduler(prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=5.0)
    pipeline = WanPipeline(
        tokenizer=T5Tokenizer(),
        text_encoder=text_encoder.eval(),
        vae=vae.eval(),
        scheduler=scheduler,
        transformer=transformer.eval(),
        expand_timesteps=True,
    )
    pipeline.set_progress_bar_config(disable=True)
    return pipeline.to(device)


def family_of(pipeline: Any, model: Model) -> Wan:
    class Built(Wan):
        def load(self, folder: Path, **options: Any) -> list[Any]:
            return [pipeline]

    return Built(model, Path())
