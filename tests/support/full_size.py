"""Each entry's components at their published sizes, without weights.

The figures are those of diffusers' scripts that convert the publishers' checkpoints. Those scripts take LTX-2.5's text
encoder as it comes, so we assume that it has the shape of Gemma 3 12B, as its connectors' sizes suggest.
"""

from functools import partial

import accelerate
import diffusers
import torch
import transformers
from diffusers.pipelines.ltx2.vocoder import LTX2VocoderWithBWE

from tests.support.tiny_models import prefixed

_T5 = {"d_model": 4096, "d_kv": 64, "d_ff": 10240, "num_layers": 24, "num_heads": 64, "feed_forward_proj": "gated-gelu"}
_WAN_14B = {"num_attention_heads": 40, "ffn_dim": 13824, "num_layers": 40}


def _umt5():
    return transformers.UMT5EncoderModel(transformers.UMT5Config(vocab_size=256_384, **_T5))


def _wan(transformer, **others):
    return {"text_encoder": _umt5, "transformer": transformer, "vae": diffusers.AutoencoderKLWan} | others


def _a14b(in_channels):
    expert = partial(diffusers.WanTransformer3DModel, **_WAN_14B, in_channels=in_channels)
    return _wan(expert, transformer_2=expert)


def _vace(every, **size):
    layers = list(range(0, size["num_layers"], every))
    return _wan(partial(diffusers.WanVACETransformer3DModel, **size, vace_layers=layers))


def _wan_5b():
    size = {"num_attention_heads": 24, "ffn_dim": 14336, "num_layers": 30, "in_channels": 48, "out_channels": 48}
    vae = {"base_dim": 160, "decoder_base_dim": 256, "z_dim": 48, "in_channels": 12, "out_channels": 12}
    vae |= {"is_residual": True, "patch_size": 2, "scale_factor_spatial": 16}
    vae |= {"latents_mean": [0.0] * 48, "latents_std": [1.0] * 48}
    return _wan(partial(diffusers.WanTransformer3DModel, **size), vae=partial(diffusers.AutoencoderKLWan, **vae))


_LTX_VAE = {
    "spatio_temporal_scaling": (True,) * 4,
    "downsample_type": ("spatial", "temporal", "spatiotemporal", "spatiotemporal"),
    "spatial_compression_ratio": 32,
    "temporal_compression_ratio": 8,
}


def _ltx(head_size, layers):
    size = {"attention_head_dim": head_size, "cross_attention_dim": 32 * head_size, "num_layers": layers}
    vae = {
        "block_out_channels": (128, 256, 512, 1024, 2048),
        "down_block_types": ("LTXVideo095DownBlock3D",) * 4,
        "layers_per_block": (4, 6, 6, 2, 2),
        "decoder_block_out_channels": (256, 512, 1024),
        "decoder_layers_per_block": (5,) * 4,
        "decoder_spatio_temporal_scaling": (True,) * 3,
        "decoder_inject_noise": (False,) * 4,
        "upsample_residual": (True,) * 3,
        "upsample_factor": (2,) * 3,
        "timestep_conditioning": True,
    }
    return {
        "text_encoder": lambda: transformers.T5EncoderModel(transformers.T5Config(**_T5)),
        "transformer": partial(diffusers.LTXVideoTransformer3DModel, **size),
        "vae": partial(diffusers.AutoencoderKLLTXVideo, **_LTX_VAE, **vae),
    }


def _ltx2():
    text = {"hidden_size": 3840, "intermediate_size": 15360, "num_hidden_layers": 48}
    text |= {"num_attention_heads": 16, "num_key_value_heads": 8}
    connectors = {"caption_channels": 3840, "text_proj_in_factor": 49, "per_modality_projections": True}
    connectors |= {"video_connector_attention_head_dim": 128, "audio_connector_attention_head_dim": 64}
    connectors |= prefixed({"num_attention_heads": 32, "num_layers": 8}, "video_connector_", "audio_connector_")
    connectors |= prefixed({"gated_attn": True}, "video_", "audio_") | {"rope_type": "split", "proj_bias": True}
    transformer = prefixed({"gated_attn": True, "cross_attn_mod": True}, "", "audio_")
    transformer |= {"rope_type": "split", "use_prompt_embeddings": False, "perturbed_attn": True, "ff_bias": False}
    vae = {
        "block_out_channels": (256, 512, 1024, 1024),
        "layers_per_block": (4, 6, 4, 2, 2),
        "decoder_block_out_channels": (256, 512, 512, 1024),
        "decoder_layers_per_block": (4, 6, 4, 2, 2),
        "decoder_spatio_temporal_scaling": (True,) * 4,
        "decoder_inject_noise": (False,) * 5,
        "upsample_type": ("spatiotemporal", "spatiotemporal", "temporal", "spatial"),
        "upsample_residual": (False,) * 4,
        "upsample_factor": (2, 2, 1, 2),
        "decoder_spatial_padding_mode": "zeros",
    }
    gemma = transformers.Gemma4UnifiedConfig(text_config=text)
    return {
        "text_encoder": partial(transformers.Gemma4UnifiedForConditionalGeneration, gemma),
        "connectors": partial(diffusers.LTX2TextConnectors, **connectors),
        "transformer": partial(
            diffusers.LTX2VideoTransformer3DModel, **transformer, use_keyframes_abs_pos_embedding=True
        ),
        "vae": partial(diffusers.AutoencoderKLLTX2Video, **_LTX_VAE, **vae),
        "audio_vae": diffusers.AutoencoderKLLTX2Audio,
        "vocoder": LTX2VocoderWithBWE,
        "latent_upsampler": partial(diffusers.LTX2LatentUpsamplerModel, use_rational_resampler=False),
    }


def _klein():
    text = {"hidden_size": 2560, "intermediate_size": 9728, "num_hidden_layers": 36, "num_key_value_heads": 8}
    size = {"num_layers": 5, "num_single_layers": 20, "num_attention_heads": 24, "joint_attention_dim": 7680}
    return {
        "text_encoder": lambda: transformers.Qwen3ForCausalLM(
            transformers.Qwen3Config(**text, tie_word_embeddings=True)
        ),
        "transformer": partial(diffusers.Flux2Transformer2DModel, **size, guidance_embeds=False),
        "vae": diffusers.AutoencoderKLFlux2,
    }


_BY_SOURCE = {
    "black-forest-labs/FLUX.2-klein-4B": _klein,
    "Wan-AI/Wan2.2-TI2V-5B-Diffusers": _wan_5b,
    "Wan-AI/Wan2.2-I2V-A14B-Diffusers": partial(_a14b, 36),
    "Wan-AI/Wan2.2-T2V-A14B-Diffusers": partial(_a14b, 16),
    "Wan-AI/Wan2.1-VACE-1.3B-diffusers": partial(_vace, 2, num_attention_heads=12, ffn_dim=8960, num_layers=30),
    "Wan-AI/Wan2.1-VACE-14B-diffusers": partial(_vace, 5, **_WAN_14B),
    "Lightricks/LTX-Video-0.9.5": partial(_ltx, 64, 28),
    "Lightricks/LTX-Video-0.9.7-distilled": partial(_ltx, 128, 48),
    "Lightricks/LTX-2.5-Diffusers": _ltx2,
    "BestWishYsh/Helios-Base": partial(_wan, diffusers.HeliosTransformer3DModel),
    "BestWishYsh/Helios-Distilled": partial(_wan, diffusers.HeliosTransformer3DModel),
}


def empty_components(model, only=None):
    """Returns the entry's modules, with their weights on the `meta` device, in the dtypes of a loaded model."""
    with accelerate.init_empty_weights():
        modules = {name: build().eval() for name, build in _BY_SOURCE[model.source]().items() if only in (None, name)}
    for component, module in modules.items():
        dtype = model.vae_dtype if component in model.traits.components.codecs else model.dtype
        in_float32 = getattr(module, "_keep_in_fp32_modules", None) if isinstance(module, diffusers.ModelMixin) else ()
        if hasattr(module, "tie_weights"):
            module.tie_weights()
        for name, weight in module.named_parameters():
            if component != "vocoder" and not set(name.split(".")) & set(in_float32 or ()):
                weight.data = weight.data.to(getattr(torch, dtype))
    return modules
