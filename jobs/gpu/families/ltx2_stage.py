"""One stage of LTX-2.5's steps, on diffusers' helpers for its tokens.

Diffusers' own loop samples without fresh noise, takes no sound to go on from, and puts a keyframe only on every eighth
frame.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from diffusers import LTXEulerAncestralRFScheduler
from diffusers.pipelines.ltx2.pipeline_ltx2_condition import LTX2VideoCondition, get_conditioning_frame_rate

from jobs.planning.video.plan import Segment

# These are the latents of the picture and of the sound.
Pair = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class Ltx2Conditions:
    # These are the text for the picture, the text for the sound, and their mask.
    text: tuple[Any, ...]
    # One whose index is not 0 is the keyframe.
    pictures: list[LTX2VideoCondition]
    # The sound begins with these latents.
    sound: torch.Tensor | None


class Stage:
    def __init__(
        self, pipeline: Any, segment: Segment, conditions: Ltx2Conditions, generator: torch.Generator, shrink: int
    ) -> None:
        """The stage renders at the segment's size, divided by `shrink`."""
        self._pipeline, self._segment, self._conditions = pipeline, segment, conditions
        self._generator, self._device = generator, pipeline._execution_device
        sampling, scale = segment.sampling, pipeline.vae_spatial_compression_ratio
        self._size = {"width": sampling.width // shrink, "height": sampling.height // shrink}
        self._count = (segment.render_frames - 1) // pipeline.vae_temporal_compression_ratio + 1
        self._height, self._width = self._size["height"] // scale, self._size["width"] // scale
        self._fps = get_conditioning_frame_rate(sampling.fps, sampling.options.get("motion_speed", 1))
        rate = pipeline.audio_sampling_rate / pipeline.audio_hop_length / pipeline.audio_vae_temporal_compression_ratio
        self._sound_count = round(segment.render_frames / sampling.fps * rate)

    def run(
        self,
        sigmas: Sequence[float],
        after_step: Callable[[int], None],
        start: Pair | None = None,
        *,
        fresh_noise: bool = False,
    ) -> Pair:
        drawn = {"noise_scale": sigmas[0], "dtype": torch.float32, "device": self._device, "generator": self._generator}
        video, held, clean, keyframe = self._pipeline.prepare_latents(
            conditions=self._conditions.pictures,
            num_channels_latents=self._pipeline.transformer.config.in_channels,
            num_frames=self._segment.render_frames,
            frame_rate=self._fps,
            latents=start and start[0],
            **self._size | drawn,
        )
        sound = self._pipeline.prepare_audio_latents(
            num_channels_latents=self._pipeline.audio_latent_channels,
            audio_latent_length=self._sound_count,
            num_mel_bins=self._pipeline.audio_mel_bins,
            latents=start and start[1],
            **drawn,
        )
        for_video, for_sound = (LTXEulerAncestralRFScheduler(eta=int(fresh_noise)) for _ in range(2))
        for scheduler in (for_video, for_sound):
            scheduler.set_timesteps(sigmas=[*sigmas, 0.0], device=self._device)
        unchanging = self._unchanging_inputs(video, has_keyframe=keyframe is not None)
        stepping = {"generator": self._generator, "return_dict": False}
        for step, timestep in enumerate(for_video.timesteps[:-1]):
            sigma, of_all = for_video.sigmas[step], timestep.expand(1)
            video_velocity, sound_velocity = self._pipeline.transformer(
                hidden_states=video.to(self._dtype),
                timestep=of_all[:, None] * (1 - held.squeeze(-1)),
                sigma=of_all,
                **self._sound_inputs(sound, of_all) | unchanging,
            )
            # Each velocity goes by way of the clean latents, as in diffusers, because the last bit depends on that.
            clean_video = (video - video_velocity.float() * sigma) * (1 - held) + clean * held
            clean_sound = sound - sound_velocity.float() * sigma
            (stepped,) = for_video.step((video - clean_video) / sigma, timestep, video, **stepping)
            (sound,) = for_sound.step((sound - clean_sound) / sigma, timestep, sound, **stepping)
            video = torch.where(held > 0, video, stepped)
            after_step(step + 1)
        return self._unpacked_video(video), self._unpacked_sound(sound)

    @property
    def _dtype(self) -> torch.dtype:
        return self._conditions.text[0].dtype  # type: ignore[no-any-return]

    def _unchanging_inputs(self, video: torch.Tensor, has_keyframe: bool) -> dict[str, Any]:
        transformer, device = self._pipeline.transformer, self._device
        for_video, for_sound, mask = self._conditions.text
        places = transformer.rope.prepare_video_coords(1, self._count, self._height, self._width, device, fps=self._fps)
        if has_keyframe:
            of_keyframe = self._pipeline._prepare_keyframe_coords(
                1, self._height, self._width, self._segment.last_kept, num_pixel_frames=1, fps=self._fps, device=device
            )
            places = torch.cat([places, of_keyframe], dim=2)
        # The publisher marks the first latent frame, because it stands for one frame and not for eight.
        marks = torch.zeros_like(video[:, :, :1], dtype=self._dtype)
        marks[:, : self._height * self._width] = 1
        return {
            "encoder_hidden_states": for_video,
            "audio_encoder_hidden_states": for_sound,
            "encoder_attention_mask": mask,
            "audio_encoder_attention_mask": mask,
            "video_coords": places,
            "audio_coords": transformer.audio_rope.prepare_audio_coords(1, self._sound_count, device),
            "video_keyframes_mask": marks,
            "height": self._height,
            "width": self._width,
            "use_cross_timestep": True,
            "return_dict": False,
        }

    def _sound_inputs(self, sound: torch.Tensor, timestep: torch.Tensor) -> dict[str, torch.Tensor]:
        """Shows the transformer the known sound without noise, as it is shown the known frames."""
        noisy, pipeline, known = sound.to(self._dtype), self._pipeline, self._conditions.sound
        if known is None:
            return {"audio_hidden_states": noisy, "audio_timestep": timestep, "audio_sigma": timestep}
        vae = pipeline.audio_vae
        clean = pipeline._normalize_audio_latents(
            pipeline._pack_audio_latents(known), vae.latents_mean, vae.latents_std
        )
        count = min(clean.shape[1], noisy.shape[1])
        return {
            "audio_hidden_states": torch.cat([clean[:, :count].to(noisy), noisy[:, count:]], dim=1),
            "audio_timestep": timestep[:, None] * (torch.arange(noisy.shape[1], device=noisy.device) >= count),
            # A sigma of 0 tells the picture that the sound is final.
            "audio_sigma": timestep * (count < noisy.shape[1]),
        }

    def _unpacked_video(self, tokens: torch.Tensor) -> torch.Tensor:
        pipeline, vae, shape = self._pipeline, self._pipeline.vae, (self._count, self._height, self._width)
        patch = (pipeline.transformer_spatial_patch_size, pipeline.transformer_temporal_patch_size)
        # A keyframe's tokens come after the clip's.
        latents = pipeline._unpack_latents(tokens[:, : self._count * self._height * self._width], *shape, *patch)
        video: torch.Tensor = pipeline._denormalize_latents(
            latents, vae.latents_mean, vae.latents_std, vae.config.scaling_factor
        )
        return video

    def _unpacked_sound(self, tokens: torch.Tensor) -> torch.Tensor:
        pipeline, vae, known = self._pipeline, self._pipeline.audio_vae, self._conditions.sound
        sound: torch.Tensor = pipeline._unpack_audio_latents(
            pipeline._denormalize_audio_latents(tokens, vae.latents_mean, vae.latents_std),
            self._sound_count,
            num_mel_bins=pipeline.audio_mel_bins // pipeline.audio_vae_mel_compression_ratio,
        )
        if known is None:
            return sound
        count = min(known.shape[2], sound.shape[2])
        return torch.cat([known[:, :, :count].to(sound), sound[:, :, count:]], dim=2)
