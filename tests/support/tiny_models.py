"""Real pipeline classes with tiny random weights, saved as ordinary diffusers folders."""

import io
import json
import re
import tomllib

import sentencepiece
import torch
from diffusers import (
    AutoencoderKLFlux2,
    AutoencoderKLLTX2Audio,
    AutoencoderKLLTX2Video,
    AutoencoderKLLTXVideo,
    AutoencoderKLWan,
    FlowMatchEulerDiscreteScheduler,
    Flux2KleinPipeline,
    Flux2Transformer2DModel,
    HeliosDMDScheduler,
    HeliosPipeline,
    HeliosPyramidPipeline,
    HeliosScheduler,
    HeliosTransformer3DModel,
    LTX2LatentUpsamplerModel,
    LTX2Pipeline,
    LTX2TextConnectors,
    LTX2VideoTransformer3DModel,
    LTXPipeline,
    LTXVideoTransformer3DModel,
    UniPCMultistepScheduler,
    WanImageToVideoPipeline,
    WanPipeline,
    WanTransformer3DModel,
    WanVACEPipeline,
    WanVACETransformer3DModel,
)
from diffusers.pipelines.ltx2.vocoder import LTX2VocoderWithBWE
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    Gemma4UnifiedConfig,
    Gemma4UnifiedForConditionalGeneration,
    PreTrainedTokenizerFast,
    Qwen3Config,
    Qwen3ForCausalLM,
    T5Config,
    T5EncoderModel,
    T5Tokenizer,
    UMT5Config,
    UMT5EncoderModel,
)

from jobs.catalog.reading import load_catalog

TEXT = {"vocab_size": 256, "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
WAN = {"num_attention_heads": 2, "attention_head_dim": 12, "text_dim": 32, "ffn_dim": 32, "num_layers": 3}

# Each entry inherits its other settings, the dtypes among them, from a built-in entry.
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

[tiny-ltx-distilled]
base = "ltx-distilled"
source = "ltx"
size = "64x64"
segment_frames = 25
min_segment_frames = 1

[tiny-a14b]
base = "wan2.2-a14b"
source = "a14b"
size = "48x32"
segment_frames = 9
min_segment_frames = 1
num_inference_steps = 4

[tiny-a14b-fast]
base = "wan2.2-a14b-fast"
source = "a14b"
size = "48x32"
segment_frames = 9
min_segment_frames = 1
own_loras.lightning = { file = "a14b-own.safetensors", file_2 = "a14b-own-2.safetensors", scale = 0.1 }

[tiny-a14b-long]
base = "wan2.2-a14b-long"
source = "a14b"
size = "48x32"
segment_frames = 13
min_segment_frames = 13
own_loras.lightning = { file = "a14b-own.safetensors", file_2 = "a14b-own-2.safetensors", scale = 0.1 }
own_loras.stable-video-infinity = { file = "a14b-own-2.safetensors", file_2 = "a14b-own.safetensors", scale = 0.1 }

[tiny-t2v]
base = "wan2.2-t2v-a14b"
source = "t2v"
continues_with = "tiny-a14b"
size = "48x32"
segment_frames = 9
min_segment_frames = 1
num_inference_steps = 4

[tiny-t2v-fast]
base = "wan2.2-t2v-a14b-fast"
source = "t2v"
continues_with = "tiny-a14b-fast"
size = "48x32"
segment_frames = 9
min_segment_frames = 1
own_loras.lightning = { file = "t2v-own.safetensors", file_2 = "t2v-own-2.safetensors", scale = 0.1 }

[tiny-ltx2]
base = "ltx-2.5"
source = "ltx2"
size = "64x64"
segment_frames = 25
min_segment_frames = 9
overlap = 9
max_prompt_tokens = 16

[tiny-vace-14b]
base = "vace-14b"
source = "vace"
size = "48x32"
segment_frames = 13
min_segment_frames = 1
overlap = 5
num_inference_steps = 3

[tiny-vace]
base = "vace-1.3b"
source = "vace"
size = "48x32"
segment_frames = 13
min_segment_frames = 1
overlap = 5
num_inference_steps = 3

[tiny-helios]
base = "helios-base"
source = "helios"
size = "64x64"
num_inference_steps = 3

[tiny-helios-distilled]
base = "helios-distilled"
source = "helios-distilled"
size = "64x64"

[tiny-flux]
base = "flux.2-klein"
source = "flux"
size = "64x48"
max_prompt_tokens = 16

[tiny-demo]
base = "demo"
num_inference_steps = 4

# The cluster's spare worker serves these two.
[spare]
base = "demo"

[cached]
base = "demo"
step_cache = 0.5

# No worker serves the others, unless a test starts one.
[unserved]
base = "demo"

[unserved-wan]
base = "tiny-wan"

[compiled]
base = "demo"
compile = true

[quick]
base = "demo"
speed = "fast"
compile = false
fp8 = true

[aside]
base = "tiny-a14b-long"
speed = "tuned"
compile = false

[broken]
base = "demo"
source = "broken"
"""


def build_catalog(folder):
    """Returns the path of a catalog with a tiny model of each family, and one whose weights are cut off."""
    torch.manual_seed(0)
    builders = {"wan": _wan, "ltx": ltx_pipeline, "broken": ltx_pipeline, "a14b": _a14b, "vace": _vace}
    builders |= {"helios": _helios, "helios-distilled": _helios_distilled, "t2v": _t2v, "ltx2": _ltx2, "flux": _flux}
    for name, build in builders.items():
        pipeline = build(T5Tokenizer())
        pipeline.save_pretrained(folder / name)
        if name not in ("ltx2", "flux"):
            _write_sentencepiece(folder / name / "tokenizer")
        for lora in ("a", "b", "own", "own-2"):
            _write_lora(pipeline.transformer, folder / f"{name}-{lora}.safetensors")
    # The published folder has the upsampler beside the components that its index names.
    upsampler = LTX2LatentUpsamplerModel(in_channels=8, mid_channels=32, num_blocks_per_stage=1)
    upsampler.save_pretrained(folder / "ltx2/latent_upsampler")
    for lora in ("a", "b"):
        demo = LTXVideoTransformer3DModel.from_pretrained(load_catalog()["demo"].source / "transformer")
        _write_lora(demo, folder / f"demo-{lora}.safetensors")
    loras = ""
    for model_id, entry in tomllib.loads(CATALOG).items():
        for lora in ("a", "b") if model_id.startswith("tiny-") else ():
            file = f'"{entry.get("source", "demo")}-{lora}.safetensors"'
            loras += f"[{model_id}.loras.{lora}]\nfile = {file}\n"
            loras += f"file_2 = {file}\n" * (entry.get("source") in ("a14b", "t2v"))
    weights = folder / "broken/transformer/diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    # A test that wants another speed asks for it, so that it tests the same on a card as on the CPU.
    entries = re.sub(r"(?m)^\[tiny-.*\]$", r'\g<0>\nspeed = "plain"', CATALOG)
    (folder / "catalog.toml").write_text(entries + loras)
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
    transformer = WanTransformer3DModel(**WAN, in_channels=48, out_channels=48, rope_max_seq_len=48)
    return WanPipeline(**_wan_parts(tokenizer) | {"vae": vae}, transformer=transformer, expand_timesteps=True)


def _wan_parts(tokenizer):
    return {
        "tokenizer": tokenizer,
        "text_encoder": UMT5EncoderModel(UMT5Config(**TEXT)),
        "vae": AutoencoderKLWan(base_dim=3, z_dim=16, dim_mult=[1, 1, 1, 1], num_res_blocks=1),
        "scheduler": UniPCMultistepScheduler(prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=2.0),
    }


def _a14b(tokenizer):
    first, second = (WanTransformer3DModel(**WAN, in_channels=36, rope_max_seq_len=48) for _ in range(2))
    return WanImageToVideoPipeline(**_wan_parts(tokenizer), transformer=first, transformer_2=second, boundary_ratio=0.9)


def _t2v(tokenizer):
    first, second = (WanTransformer3DModel(**WAN, rope_max_seq_len=48) for _ in range(2))
    return WanPipeline(**_wan_parts(tokenizer), transformer=first, transformer_2=second, boundary_ratio=0.875)


def _vace(tokenizer):
    transformer = WanVACETransformer3DModel(**WAN, vace_layers=[0, 2], vace_in_channels=96, rope_max_seq_len=48)
    return WanVACEPipeline(**_wan_parts(tokenizer), transformer=transformer)


def _helios(tokenizer):
    parts = _wan_parts(tokenizer) | {
        "scheduler": HeliosScheduler(stages=1, stage_range=[0, 1], use_dynamic_shifting=True)
    }
    return HeliosPipeline(**parts, transformer=HeliosTransformer3DModel(**WAN, rope_dim=(4, 4, 4)))


def _helios_distilled(tokenizer):
    parts = _wan_parts(tokenizer) | {"scheduler": HeliosDMDScheduler(use_dynamic_shifting=True)}
    transformer = HeliosTransformer3DModel(**WAN, rope_dim=(4, 4, 4))
    return HeliosPyramidPipeline(**parts, transformer=transformer, is_distilled=True)


def _write_lora(transformer, path):
    tensors = {}
    for name, layer in transformer.named_modules():
        if name.endswith(("attn1.to_v", "attn.to_v", "proj_out")):
            tensors[f"transformer.{name}.lora_A.weight"] = torch.randn(2, layer.in_features)
            tensors[f"transformer.{name}.lora_B.weight"] = torch.randn(layer.out_features, 2)
    if path.name == "ltx-b.safetensors":
        tensors["transformer.a_layer_of_another_model.diff"] = torch.ones(2)
    save_file(tensors, path)


def ltx_pipeline(tokenizer, head_size=12, heads=2, layers=2):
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
        # These start as zero, which would hide the noise that the VAE draws from the global generator.
        if "per_channel_scale" in name:
            torch.nn.init.normal_(parameter)
    transformer = LTXVideoTransformer3DModel(
        in_channels=8,
        out_channels=8,
        num_attention_heads=heads,
        attention_head_dim=head_size,
        cross_attention_dim=heads * head_size,
        num_layers=layers,
        caption_channels=32,
    )
    # We load this as LTXConditionPipeline. It is saved as the other class, because a published folder may name either.
    return LTXPipeline(FlowMatchEulerDiscreteScheduler(), vae, T5EncoderModel(T5Config(**TEXT)), tokenizer, transformer)


def _word_tokenizer(**options):
    words = ["<pad>", "<eos>", "<unk>", "a", "quick", "fox", "lazy", "dog", "red", "ball", "test"]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<eos>", **options)


def _flux(_tokenizer):
    # The pipeline reads the layers 9, 18 and 27 of its text encoder.
    text = {"vocab_size": 16, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 28, "head_dim": 8}
    transformer = {"num_layers": 1, "num_single_layers": 2, "num_attention_heads": 2, "attention_head_dim": 16}
    transformer |= {"in_channels": 8, "joint_attention_dim": 24, "axes_dims_rope": (4,) * 4, "guidance_embeds": False}
    return Flux2KleinPipeline(
        scheduler=FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=AutoencoderKLFlux2(block_out_channels=(4,) * 4, layers_per_block=1, latent_channels=2, norm_num_groups=2),
        text_encoder=Qwen3ForCausalLM(Qwen3Config(**text, num_attention_heads=1, num_key_value_heads=1)),
        tokenizer=_word_tokenizer(chat_template="{{ messages[0].content }}"),
        transformer=Flux2Transformer2DModel(**transformer),
        is_distilled=True,
    )


def _ltx2(_tokenizer):
    text = {"vocab_size": 16, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8, "global_head_dim": 8}
    text |= {"layer_types": ["sliding_attention", "full_attention"]}
    connector = {"num_attention_heads": 2, "attention_head_dim": 12, "num_layers": 1, "num_learnable_registers": 4}
    stream = {"in_channels": 8, "out_channels": 8, "num_attention_heads": 2, "attention_head_dim": 12}
    stream |= {"cross_attention_dim": 24, "gated_attn": True, "cross_attn_mod": True}
    # The sound has the published rates, from 100 steps of the spectrogram a second to 48,000 samples.
    vocoder = {"in_channels": 16, "hidden_channels": 8, "resnet_kernel_sizes": [3], "resnet_dilations": [[1]]}
    vocoder |= {"act_fn": "leaky_relu", "antialias": False}
    return LTX2Pipeline(
        scheduler=FlowMatchEulerDiscreteScheduler(),
        tokenizer=_word_tokenizer(),
        text_encoder=Gemma4UnifiedForConditionalGeneration(Gemma4UnifiedConfig(text_config=text)),
        connectors=LTX2TextConnectors(
            caption_channels=16,
            text_proj_in_factor=3,
            per_modality_projections=True,
            video_hidden_dim=24,
            audio_hidden_dim=24,
            **prefixed(connector, "video_connector_", "audio_connector_"),
        ),
        transformer=LTX2VideoTransformer3DModel(
            num_layers=1,
            use_prompt_embeddings=False,
            use_keyframes_abs_pos_embedding=True,
            **prefixed(stream, "", "audio_"),
        ),
        vae=AutoencoderKLLTX2Video(
            latent_channels=8,
            block_out_channels=(8,) * 4,
            decoder_block_out_channels=(16, 32, 64),
            layers_per_block=(1,) * 5,
            decoder_layers_per_block=(1,) * 4,
            decoder_spatial_padding_mode="zeros",
            spatial_compression_ratio=32,
            temporal_compression_ratio=8,
        ),
        audio_vae=AutoencoderKLLTX2Audio(
            base_channels=8, ch_mult=(1, 1, 1), num_res_blocks=1, latent_channels=4, mel_bins=8
        ),
        vocoder=LTX2VocoderWithBWE(
            **prefixed(vocoder, "", "bwe_"),
            upsample_factors=[16, 10],
            upsample_kernel_sizes=[32, 20],
            bwe_upsample_factors=[24, 10],
            bwe_upsample_kernel_sizes=[48, 20],
            num_mel_channels=8,
            filter_length=128,
            window_length=128,
        ),
    )


def prefixed(settings, *prefixes):
    return {prefix + name: value for prefix in prefixes for name, value in settings.items()}


def _write_sentencepiece(folder):
    """Leaves only `spiece.model`, so that loading must convert it, which needs sentencepiece and protobuf."""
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
