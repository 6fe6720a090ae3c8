"""Real pipeline classes with tiny random weights, saved as ordinary diffusers folders."""

import io
import json

import sentencepiece
import torch
from diffusers import (
    AutoencoderKLLTXVideo,
    AutoencoderKLWan,
    FlowMatchEulerDiscreteScheduler,
    LTXPipeline,
    LTXVideoTransformer3DModel,
    UniPCMultistepScheduler,
    WanPipeline,
    WanTransformer3DModel,
)
from transformers import T5Config, T5EncoderModel, T5Tokenizer, UMT5Config, UMT5EncoderModel

TEXT = {"vocab_size": 256, "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}

# Everything else, the dtypes too, is the built-in entries'.
CATALOG = """
[tiny-wan]
base = "wan2.2-5b"
source = "wan"
size = "64x64"
segment_frames = 9
min_segment_frames = 1
num_inference_steps = 3

[tiny-ltx]
base = "ltx"
source = "ltx"
size = "64x64"
segment_frames = 25
min_segment_frames = 1
num_inference_steps = 3

# For tests that start a worker of their own.
[spare]
base = "demo"

[spare-wan]
base = "tiny-wan"

[broken]
base = "demo"
source = "broken"
"""


def build_catalog(folder):
    """Returns the path of a catalog with tiny-wan, tiny-ltx, and a model whose weights are cut off."""
    torch.manual_seed(0)
    for name, build in (("wan", _wan), ("ltx", _ltx), ("broken", _ltx)):
        build(T5Tokenizer()).save_pretrained(folder / name)
        _write_sentencepiece(folder / name / "tokenizer")
    weights = folder / "broken/transformer/diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    (folder / "catalog.toml").write_text(CATALOG)
    return folder / "catalog.toml"


def _wan(tokenizer):
    vae = AutoencoderKLWan(
        base_dim=3,
        z_dim=48,
        dim_mult=[1, 1, 1, 1],
        num_res_blocks=1,
        in_channels=12,
        out_channels=12,
        is_residual=True,
        patch_size=2,
        scale_factor_spatial=16,
        latents_mean=[0.0] * 48,
        latents_std=[1.0] * 48,
    )
    transformer = WanTransformer3DModel(
        num_attention_heads=2,
        attention_head_dim=12,
        in_channels=48,
        out_channels=48,
        text_dim=32,
        ffn_dim=32,
        num_layers=3,
        rope_max_seq_len=48,
    )
    scheduler = UniPCMultistepScheduler(prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3.0)
    return WanPipeline(
        tokenizer, UMT5EncoderModel(UMT5Config(**TEXT)), vae, scheduler, transformer, expand_timesteps=True
    )


def _ltx(tokenizer):
    vae = AutoencoderKLLTXVideo(
        latent_channels=8,
        block_out_channels=(8,) * 4,
        decoder_block_out_channels=(8,) * 4,
        layers_per_block=(1,) * 5,
        decoder_layers_per_block=(1,) * 5,
        decoder_inject_noise=(True,) * 5,
        timestep_conditioning=True,
    )
    for name, parameter in vae.named_parameters():
        if "per_channel_scale" in name:  # Zero at first, which would hide the noise from the global generator.
            torch.nn.init.normal_(parameter)
    transformer = LTXVideoTransformer3DModel(
        in_channels=8,
        out_channels=8,
        num_attention_heads=2,
        attention_head_dim=12,
        cross_attention_dim=24,
        num_layers=2,
        caption_channels=32,
    )
    # Not the class that we load it as: the published folder's index may name either.
    return LTXPipeline(FlowMatchEulerDiscreteScheduler(), vae, T5EncoderModel(T5Config(**TEXT)), tokenizer, transformer)


def _write_sentencepiece(folder):
    """Only `spiece.model`, so that loading must convert it, which needs sentencepiece and protobuf."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a quick brown fox jumps over the lazy dog", "a red ball on a black background"]),
        model_writer=model,
        vocab_size=60,
        hard_vocab_limit=False,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    for path in folder.iterdir():
        path.unlink()
    (folder / "spiece.model").write_bytes(model.getvalue())
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "T5Tokenizer", "extra_ids": 0}))
