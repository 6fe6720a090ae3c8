"""The publisher's recipe for distilled LTX-2.5, as one call of diffusers' pipeline. Our steps must equal it.

Diffusers' pipeline runs one stage, samples without fresh noise, takes no sound to go on from, and puts a keyframe
only on every eighth frame. This subclass adds those four things.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from diffusers import LTX2ConditionPipeline, LTXEulerAncestralRFScheduler
from diffusers.pipelines.ltx2.utils import DISTILLED_SIGMA_VALUES, STAGE_2_DISTILLED_SIGMA_VALUES

# The pipeline's defaults are for the model that is not distilled.
_NO_GUIDANCE = {
    f"{prefix}{name}": off
    for prefix in ("", "audio_")
    for name, off in (("guidance_scale", 1), ("stg_scale", 0), ("modality_scale", 1), ("guidance_rescale", 0))
}


@dataclass(frozen=True)
class Output:
    frames: torch.Tensor
    # This is (1, channel, time, band), and the waveform is (1, channel, sample).
    mel: torch.Tensor
    waveform: torch.Tensor | None


class _Scheduler(LTXEulerAncestralRFScheduler):
    """With an `eta` of 1 it adds fresh noise at each step, and with 0 it is plain Euler."""

    generator: torch.Generator
    # This marks the tokens of the conditions, which must get no noise.
    pinned: torch.Tensor | None = None

    def set_timesteps(self, sigmas: Sequence[float], device: torch.device, **_: Any) -> None:
        super().set_timesteps(sigmas=[*sigmas, 0.0], device=device)
        self.timesteps = self.timesteps[:-1]

    def step(self, velocity: torch.Tensor, timestep: torch.Tensor, sample: torch.Tensor, **_: Any) -> tuple[Any]:
        (stepped,) = super().step(velocity, timestep, sample, generator=self.generator, return_dict=False)
        return (stepped if self.pinned is None else torch.where(self.pinned, sample, stepped),)


class TwoStagePipeline(LTX2ConditionPipeline):
    _keyframe_at = 0

    # Diffusers finds a pipeline's components by this signature, so it must name every one.
    def __init__(
        self,
        scheduler: Any,
        vae: Any,
        audio_vae: Any,
        text_encoder: Any,
        tokenizer: Any,
        connectors: Any,
        transformer: Any,
        vocoder: Any,
        latent_upsampler: Any,
        audio_scheduler: Any = None,
        processor: Any = None,
        prompt_enhancer: Any = None,
        duration_head: Any = None,
    ) -> None:
        super().__init__(scheduler, vae, audio_vae, text_encoder, tokenizer, connectors, transformer, vocoder)
        self.register_modules(latent_upsampler=latent_upsampler)

    def __call__(
        self,
        *,
        width: int,
        height: int,
        keyframe_at: int,
        with_waveform: bool,
        known_mel: torch.Tensor | None = None,
        **arguments: Any,
    ) -> Output:
        """A condition whose index is not 0 goes on the frame `keyframe_at`. The sound begins with `known_mel`."""
        self._keyframe_at = keyframe_at
        known = None if known_mel is None else self._encode_sound(known_mel)
        small = {"width": width // 2, "height": height // 2}
        video, sound = self._run_stage(DISTILLED_SIGMA_VALUES, 1, known, arguments | small)
        video = self.latent_upsampler(video.to(self.latent_upsampler.dtype)).float()
        full = {"width": width, "height": height, "latents": video, "audio_latents": sound}
        # The second stage is too short to remove fresh noise again.
        video, sound = self._run_stage(STAGE_2_DISTILLED_SIGMA_VALUES, 0, known, arguments | full)

        timestep = video.new_zeros(1, dtype=self.vae.dtype) if self.vae.config.timestep_conditioning else None
        frames = self.video_processor.postprocess_video(self.vae.decode(video.to(self.vae.dtype), timestep).sample)
        mel = self.audio_vae.decode(sound.to(self.audio_vae.dtype)).sample
        waveform = self.vocoder(mel.to(self.vocoder.dtype)) if with_waveform else None
        self.maybe_free_model_hooks()
        return Output(frames, mel, waveform)

    def prepare_latents(self, **arguments: Any) -> Any:
        prepared = super().prepare_latents(**arguments)
        self.scheduler.pinned = prepared[1] > 0
        return prepared

    def _prepare_keyframe_coords(self, **arguments: Any) -> Any:
        return super()._prepare_keyframe_coords(**arguments | {"pixel_frame_idx": self._keyframe_at})

    def _encode_sound(self, mel: torch.Tensor) -> torch.Tensor:
        """Returns (1, channel, time, band). The first latent stands for one step of `mel`, and each other for four."""
        whole = mel.shape[2] - (mel.shape[2] - 1) % self.audio_vae_temporal_compression_ratio
        encoded = self.audio_vae.encode(mel[:, :, :whole].to(self._execution_device, self.audio_vae.dtype))
        latents: torch.Tensor = encoded.latent_dist.mode().float()
        return latents

    def _run_stage(
        self, sigmas: Sequence[float], eta: float, known: torch.Tensor | None, arguments: dict[str, Any]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self.scheduler, self.audio_scheduler = _Scheduler(eta=eta), _Scheduler(eta=eta)
        self.scheduler.generator = self.audio_scheduler.generator = arguments["generator"]
        with self._stage(known):
            video, sound = super().__call__(
                **_NO_GUIDANCE | arguments, sigmas=sigmas, output_type="latent", return_dict=False
            )
        if known is not None:
            count = min(known.shape[2], sound.shape[2])
            sound = torch.cat([known[:, :, :count].to(sound), sound[:, :, count:]], dim=2)
        return video, sound

    @contextmanager
    def _stage(self, known: torch.Tensor | None) -> Iterator[None]:
        def adjust(_transformer: Any, _positional: Any, inputs: dict[str, Any]) -> None:
            # The publisher marks the first latent frame, because it stands for one frame and not for eight.
            marks = torch.zeros_like(inputs["hidden_states"][:, :, :1])
            marks[:, : inputs["height"] * inputs["width"]] = 1
            inputs["video_keyframes_mask"] = marks
            for name in ("encoder_attention_mask", "audio_encoder_attention_mask"):
                # The connectors fill the text's padding, so this masks nothing, and the fast kernels refuse any mask.
                if inputs[name] is not None and inputs[name].all():
                    inputs[name] = None
            if known is not None:
                self._hold_sound(known, inputs)

        with self.transformer.register_forward_pre_hook(adjust, with_kwargs=True):
            yield

    def _hold_sound(self, known: torch.Tensor, inputs: dict[str, Any]) -> None:
        """Shows the transformer the known sound without noise, as the pipeline does with the known frames."""
        noisy, vae = inputs["audio_hidden_states"], self.audio_vae
        clean = self._normalize_audio_latents(self._pack_audio_latents(known), vae.latents_mean, vae.latents_std)
        count = min(clean.shape[1], noisy.shape[1])
        inputs["audio_hidden_states"] = torch.cat([clean[:, :count].to(noisy), noisy[:, count:]], dim=1)
        is_free = torch.arange(noisy.shape[1], device=noisy.device) >= count
        inputs["audio_timestep"] = inputs["audio_timestep"][:, None] * is_free
        if count == noisy.shape[1]:
            # This tells the picture that the sound is final.
            inputs["audio_sigma"] = torch.zeros_like(inputs["audio_sigma"])
