"""Trains the `demo` model on a CPU and writes it as a diffusers folder.

    python scripts/train_demo.py jobs/catalog/demo

The run is seeded. The weights also depend on the kind of CPU.
"""

import argparse
import itertools
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import torch
from ball_clips import UNKNOWN, WORDS, Clip
from diffusers import (
    AutoencoderKLLTXVideo,
    FlowMatchEulerDiscreteScheduler,
    LTXConditionPipeline,
    LTXVideoTransformer3DModel,
)
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast, T5Config, T5EncoderModel

FPS = 16
SEGMENT_FRAMES = 17
LATENT_CHANNELS = 16
LATENT_SHAPE = (5, 4, 4)
TEXT_WIDTH = 32
FIRST_GAIN = 8
STEPS_OF_LOUD_CUES = 4000
# Training in bfloat16 is faster if the CPU supports it, and many times slower if it does not.
BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Muon:
    """An optimiser that orthogonalises its momentum.

    AdamW alone stalls on this VAE, and torch's own Muon does not take the weights of a convolution.
    """

    def __init__(self, weights: Iterable[torch.nn.Parameter]) -> None:
        self.momenta = {weight: torch.zeros_like(weight) for weight in weights}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self.momenta.items():
            if weight.grad is None:
                continue
            momentum.lerp_(weight.grad, 0.1)
            update = weight.grad.lerp(momentum, 0.9).flatten(1).to(torch.bfloat16 if BFLOAT16 else torch.float32)
            rows, columns = update.shape
            update = _orthogonalise(update.T).T if rows > columns else _orthogonalise(update)
            weight.mul_(1 - 0.02 * rate)
            weight.add_(update.reshape(weight.shape), alpha=-rate * max(1.0, rows / columns) ** 0.5)


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def optimise(
    name: str, model: torch.nn.Module, loss_of_batch: Callable[[], torch.Tensor], steps: int, rate: float
) -> None:
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear | torch.nn.Conv3d)]
    muon = Muon(layer.weight for layer in layers)
    adam = torch.optim.AdamW([p for p in model.parameters() if p not in muon.momenta], weight_decay=0)
    started, recent = time.monotonic(), []
    for step in range(steps):
        share = min((step + 1) / 30, 1 - step / steps)
        model.zero_grad()
        loss = loss_of_batch()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.param_groups[0]["lr"] = 0.003 * share
        adam.step()
        muon.step(rate * share)
        recent.append(loss.item())
        if len(recent) >= steps // 20:
            print(
                f"{name} {step + 1}/{steps}: loss {sum(recent) / len(recent):.5f}, {time.monotonic() - started:.0f} s"
            )
            recent.clear()


def build_vae() -> AutoencoderKLLTXVideo:
    return AutoencoderKLLTXVideo(
        latent_channels=LATENT_CHANNELS,
        patch_size=4,
        block_out_channels=(32, 48, 48),
        decoder_block_out_channels=(32, 48, 48),
        down_block_types=("LTXVideoDownBlock3D",) * 3,
        downsample_type=("conv",) * 3,
        layers_per_block=(1,) * 4,
        decoder_layers_per_block=(1,) * 4,
        spatio_temporal_scaling=(True, True, False),
        decoder_spatio_temporal_scaling=(True, True, False),
        decoder_inject_noise=(False,) * 4,
        upsample_residual=(False,) * 3,
        upsample_factor=(1,) * 3,
    )


def train_vae(vae: AutoencoderKLLTXVideo, draw: Callable[[], Clip], steps: int, rate: float) -> None:
    @torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16)
    def loss_of_batch() -> torch.Tensor:
        clips = torch.stack([draw().paint(9) for _ in range(6)])
        latents = vae.encode(clips).latent_dist.mode().float()
        # The noise keeps the latent space smooth enough for a small transformer to hit.
        noisy = latents + 0.15 * latents.std() * torch.randn_like(latents)
        return torch.nn.functional.mse_loss(vae.decode(noisy).sample.float(), clips)

    optimise("vae", vae, loss_of_batch, steps, rate)
    with torch.no_grad():
        # The pipeline samples from the encoder, whose last channel is the untrained log-variance.
        vae.encoder.conv_out.conv.weight[-1] = 0
        vae.encoder.conv_out.conv.bias[-1] = -20
    vae.eval()


@torch.no_grad()
def encode_clips(vae: AutoencoderKLLTXVideo, clips: list[Clip], *, keyframes: bool = False) -> torch.Tensor:
    """Returns (clip, token, channel). With `keyframes`, it encodes only each clip's keyframe, as a still."""
    chunks = []
    for start in range(0, len(clips), 16):
        frames = torch.stack([_pixels(clip, keyframes) for clip in clips[start : start + 16]])
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            chunks.append(vae.encode(frames).latent_dist.mode().float())
    return torch.cat(chunks).flatten(2).transpose(1, 2)


def _pixels(clip: Clip, only_keyframe: bool) -> torch.Tensor:
    frames = clip.paint(SEGMENT_FRAMES)
    return frames[:, [clip.keyframe or 0]] if only_keyframe else frames


def fit_latent_scale(vae: AutoencoderKLLTXVideo, latents: torch.Tensor) -> None:
    vae.latents_mean.copy_(latents.mean((0, 1)))
    vae.latents_std.copy_(latents.std((0, 1)))


def build_tokenizer() -> PreTrainedTokenizerFast:
    vocabulary = {word: number for number, word in enumerate(["<pad>", "</s>", UNKNOWN, *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token=UNKNOWN)


def build_pipeline(vae: AutoencoderKLLTXVideo) -> LTXConditionPipeline:
    tokenizer = build_tokenizer()
    text_encoder = T5EncoderModel(
        T5Config(
            vocab_size=len(tokenizer), d_model=TEXT_WIDTH, d_kv=8, d_ff=64, num_layers=1, num_heads=4, dropout_rate=0
        )
    )
    transformer = LTXVideoTransformer3DModel(
        in_channels=LATENT_CHANNELS,
        out_channels=LATENT_CHANNELS,
        num_attention_heads=4,
        attention_head_dim=24,
        cross_attention_dim=96,
        num_layers=4,
        caption_channels=TEXT_WIDTH,
    )
    return LTXConditionPipeline(FlowMatchEulerDiscreteScheduler(), vae, text_encoder, tokenizer, transformer)


def train_denoiser(
    pipeline: LTXConditionPipeline,
    clips: list[Clip],
    latents: torch.Tensor,
    steps: int,
    rate: float,
    rng: random.Random,
    *,
    is_cued: bool = False,
) -> None:
    """Trains the transformer by flow matching, and the text encoder with it."""
    tokenizer, text_encoder, transformer = pipeline.tokenizer, pipeline.text_encoder, pipeline.transformer
    vae, batch = pipeline.vae, 16
    latents = (latents - vae.latents_mean) / vae.latents_std
    # The clips of a batch must have the same number of tokens, so either all have a keyframe or none has.
    kinds: dict[bool, list[int]] = {False: [], True: []}
    for number, clip in enumerate(clips):
        kinds[clip.keyframe is not None].append(number)
    if kinds[True]:
        stills = (encode_clips(vae, clips, keyframes=True) - vae.latents_mean) / vae.latents_std
    turns = itertools.cycle([False] * is_cued + [kind for kind, numbers in kinds.items() if numbers])
    done = itertools.count()
    grid = LTXConditionPipeline._prepare_video_ids(batch, *LATENT_SHAPE)
    coordinates = LTXConditionPipeline._scale_video_ids(grid, scale_factor=16, scale_factor_t=4).float()
    coordinates[:, 0] /= FPS

    def twin_of(pick: int) -> int:
        """Returns any clip with the same background."""
        while clips[other := rng.randrange(len(clips))].after.background != clips[pick].after.background:
            pass
        return other

    def loss_of_batch() -> torch.Tensor:
        with_keyframes = next(turns)
        picks = rng.sample(kinds[with_keyframes], batch)
        clean, places = latents[picks], coordinates
        text = tokenizer([clips[pick].describe(rng) for pick in picks], padding=True, return_tensors="pt")
        given = grid[:, 0] < torch.tensor([(clips[pick].given + 3) // 4 for pick in picks])[:, None]
        if with_keyframes:
            # The pipeline puts a keyframe's tokens first, with the time of its frame.
            still_places = coordinates[:, :, : stills.shape[1]].clone()
            still_places[:, 0] = torch.tensor([clips[pick].keyframe for pick in picks])[:, None] / FPS
            clean, places = torch.cat([stills[picks], clean], dim=1), torch.cat([still_places, coordinates], dim=2)
            given = torch.cat([torch.ones(stills[picks].shape[:2], dtype=torch.bool), given], dim=1)
        # Where the ball is gets decided at high noise, so most samples go there.
        sigma = torch.rand(batch, 1).pow(0.6).clamp(min=0.03) * ~given
        noise = torch.randn_like(clean)
        # The given frames get some noise, because in use they are the model's own imperfect output.
        blur = 0.25 * torch.rand(batch, 1) * given
        noisy, target = clean.lerp(noise, sigma[..., None]), noise - clean
        if is_cued:
            # A draft has only two steps, so the first must already be nearly right.
            sigma = torch.where(torch.rand(batch, 1) < 0.25, ~given * 1.0, sigma)
            # The cues are loud at first, because the model would not find them at their true level.
            gain = FIRST_GAIN ** max(0, 1 - next(done) / STEPS_OF_LOUD_CUES)
            put_cues(noise, given, [clips[pick] for pick in picks], gain)
            # An earlier step may have left traces of another ball, and the model learns to take them out.
            traces = torch.zeros_like(clean)
            traces[:, -latents.shape[1] :] = latents[[twin_of(pick) for pick in picks]] - latents[picks]
            share = 0.45 * torch.rand(batch, 1) * (torch.rand(batch, 1) < 0.4) * (2 * sigma).clamp(max=1)
            noisy = (clean + share[..., None] * traces).lerp(noise, sigma[..., None])
            target = (noisy - clean) / sigma[..., None].clamp(min=0.03)
        predicted = transformer(
            hidden_states=noisy + blur[..., None] * noise,
            encoder_hidden_states=text_encoder(**text)[0],
            encoder_attention_mask=text["attention_mask"],
            timestep=sigma * 1000,
            video_coords=places,
        ).sample
        return (predicted.float() - target)[~given].square().mean()

    optimise("denoiser", torch.nn.ModuleList([text_encoder, transformer]), loss_of_batch, steps, rate)


def put_cues(noise: torch.Tensor, given: torch.Tensor, clips: list[Clip], gain: float) -> None:
    """Makes each cue the scaled mean of one channel. With a gain of 1, the noise stays standard normal."""
    for own, is_given, clip in zip(noise, given, clips, strict=True):
        channels = own[~is_given, : len(clip.cues)]
        own[~is_given, : len(clip.cues)] += gain * torch.tensor(clip.cues) / len(channels) ** 0.5 - channels.mean(0)


def reseed(seed: int) -> random.Random:
    torch.manual_seed(seed)
    return random.Random(seed)


def train_new(seed: int) -> LTXConditionPipeline:
    rng = reseed(seed)
    vae = build_vae()
    train_vae(vae, partial(Clip.draw, rng), steps=2400, rate=0.02)
    rng = reseed(seed + 1)
    clips = [Clip.draw(rng) for _ in range(16_000)]
    latents = encode_clips(vae, clips)
    fit_latent_scale(vae, latents)
    pipeline = build_pipeline(vae)
    train_denoiser(pipeline, clips, latents, steps=10_000, rate=0.012, rng=rng)
    return pipeline


def refine(folder: Path, seed: int) -> LTXConditionPipeline:
    """Trains again on new clips at a lower rate, which steadies the colour and a start from one image."""
    pipeline = LTXConditionPipeline.from_pretrained(folder, dtype=torch.float32)
    rng = reseed(seed + 2)
    clips = [Clip.draw(rng, given_weights=(3, 2, 5)) for _ in range(12_000)]
    train_denoiser(pipeline, clips, encode_clips(pipeline.vae, clips), steps=6000, rate=0.004, rng=rng)
    return pipeline


def widen_vae(folder: Path, seed: int) -> LTXConditionPipeline:
    """Teaches the VAE the speeds at which the ball goes to a keyframe. The latents change, so `steer` must follow."""
    pipeline = LTXConditionPipeline.from_pretrained(folder, dtype=torch.float32)
    train_vae(pipeline.vae, partial(Clip.draw_steered, reseed(seed + 3), SEGMENT_FRAMES), steps=4000, rate=0.01)
    return pipeline


def steer(folder: Path, seed: int) -> LTXConditionPipeline:
    """Teaches the model to go to a keyframe, and to go on from one."""
    pipeline = LTXConditionPipeline.from_pretrained(folder, dtype=torch.float32)
    rng = reseed(seed + 4)
    clips = [Clip.draw_steered(rng, SEGMENT_FRAMES) for _ in range(30_000)]
    latents = encode_clips(pipeline.vae, clips)
    fit_latent_scale(pipeline.vae, latents)
    train_denoiser(pipeline, clips, latents, steps=16_000, rate=0.008, rng=rng)
    return pipeline


def straighten(folder: Path, seed: int) -> LTXConditionPipeline:
    """Ties the ball's way to the noise.

    With noise that is drawn apart from the clip, the best first guess is the faint mean of all ways. The model then
    takes any ball that it finds in the noise, of whatever colour. Now each noise has one right video from the start.
    """
    pipeline = LTXConditionPipeline.from_pretrained(folder, dtype=torch.float32)
    rng = reseed(seed + 5)
    clips = [Clip.draw_cued(rng, SEGMENT_FRAMES) for _ in range(20_000)]
    train_denoiser(pipeline, clips, encode_clips(pipeline.vae, clips), steps=16_000, rate=0.008, rng=rng, is_cued=True)
    return pipeline


def save(pipeline: LTXConditionPipeline, folder: Path) -> None:
    # Half precision on disk halves the package; the catalog loads it as float32.
    pipeline.to(torch.float16, silence_dtype_warnings=True).save_pretrained(folder)
    for path in folder.rglob("*.json"):
        config = json.loads(path.read_text())
        local = {"_name_or_path", "is_local", "local_files_only"}  # These say where it was loaded from.
        path.write_text(json.dumps({key: config[key] for key in config if key not in local}, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as draft:
        first, second, third, fourth = (Path(draft, name) for name in "1234")
        save(train_new(options.seed), first)
        save(refine(first, options.seed), second)
        save(widen_vae(second, options.seed), third)
        save(steer(third, options.seed), fourth)
        save(straighten(fourth, options.seed), options.folder)


if __name__ == "__main__":
    main()
