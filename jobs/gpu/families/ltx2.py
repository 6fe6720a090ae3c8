"""LTX-2.5, which renders picture and sound together. Each segment goes on from the last second of both.

It follows the publisher's distilled recipe: eight steps at half the size, and three at the full size.
"""

from pathlib import Path
from typing import Any

import torch
from diffusers import LTX2ConditionPipeline, LTX2LatentUpsamplerModel
from diffusers.loaders.single_file_utils import convert_ltx2_transformer_to_diffusers
from diffusers.pipelines.ltx2.pipeline_ltx2_condition import LTX2VideoCondition
from diffusers.pipelines.ltx2.utils import DISTILLED_SIGMA_VALUES, STAGE_2_DISTILLED_SIGMA_VALUES

from jobs.gpu.families.family import AfterStep, Decoded, Family, Given, Latents, Text, leading_frames
from jobs.gpu.families.ltx2_stage import Ltx2Conditions, Stage
from jobs.gpu.frames import run_decoder
from jobs.gpu.sound import SILENCE, to_mel, to_our_rate
from jobs.planning.video.plan import Segment


class Ltx2(Family[Ltx2Conditions]):
    @staticmethod
    def to_diffusers_names(weights: dict[str, Any]) -> dict[str, Any]:
        # Diffusers' converter does not know this layer, which LTX-2.3 added.
        renamed = {name.replace("prompt_adaln_single", "prompt_adaln"): value for name, value in weights.items()}
        return dict(convert_ltx2_transformer_to_diffusers(renamed))

    def load(self, folder: Path, **options: Any) -> Any:
        # The publisher runs the vocoder in float32, because errors add up audibly in bfloat16.
        options["dtype"] = options["dtype"] | {"vocoder": torch.float32}
        unused = dict.fromkeys(("audio_scheduler", "processor", "prompt_enhancer", "duration_head"))
        pipeline = LTX2ConditionPipeline.from_pretrained(folder, **unused, **options)
        dtype = getattr(torch, self.model.vae_dtype)
        pipeline.latent_upsampler = LTX2LatentUpsamplerModel.from_pretrained(folder / "latent_upsampler", dtype=dtype)
        return pipeline

    def encode_text(self, text: str, max_tokens: int) -> tuple[Any, ...]:
        """Returns what the connectors make of the text, which takes 13 MB where the encoder's output takes 385."""
        side = self.pipeline.tokenizer_padding_side
        for_video, for_sound, mask = self.pipeline.connectors(*super().encode_text(text, max_tokens), padding_side=side)
        # The connectors fill the text's padding, so this masks nothing as a rule, and a mask costs the fast kernels.
        return for_video, for_sound, None if mask.all() else mask

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Ltx2Conditions:
        pictures = []
        if given.carry is not None:
            # Diffusers compresses a lone image as the training did. Our own frames have no need of that.
            frames = leading_frames(segment, given.carry).numpy()
            pictures.append(LTX2VideoCondition(frames, index=0, crf=0 if segment.overlap else None))
        if given.keyframe is not None:
            pictures.append(LTX2VideoCondition(given.keyframe.numpy(), index=1))
        mel = self.known_mel(given)
        return Ltx2Conditions(text.prompt, pictures, None if mel is None else self._encode_sound(mel))

    def denoise(
        self, segment: Segment, conditions: Ltx2Conditions, generator: torch.Generator, after_step: AfterStep
    ) -> Latents:
        early, steps = len(DISTILLED_SIGMA_VALUES), len(DISTILLED_SIGMA_VALUES) + len(STAGE_2_DISTILLED_SIGMA_VALUES)
        small = Stage(self.pipeline, segment, conditions, generator, shrink=2)
        video, sound = small.run(DISTILLED_SIGMA_VALUES, lambda done: after_step(done, steps), fresh_noise=True)
        upsampler = self.pipeline.latent_upsampler
        start = upsampler(video.to(upsampler.dtype)).float(), sound
        full = Stage(self.pipeline, segment, conditions, generator, shrink=1)
        # The second stage is too short to remove fresh noise again.
        return Latents(*full.run(STAGE_2_DISTILLED_SIGMA_VALUES, lambda done: after_step(early + done, steps), start))

    def decode(self, segment: Segment, latents: Latents) -> Decoded:
        assert latents.sound is not None
        audio_vae, vocoder = self.pipeline.audio_vae, self.pipeline.vocoder
        video, sound = run_decoder(self.vae, latents.video), None
        mel = audio_vae.decode(latents.sound.to(audio_vae.dtype)).sample
        if segment.sampling.generate_sound:
            sound = to_our_rate(vocoder(mel.to(vocoder.dtype))[0], vocoder.config.output_sampling_rate)
        return Decoded(video, sound, {"mel": self._carried_part(segment, mel)})

    def known_mel(self, given: Given) -> torch.Tensor | None:
        """The spectrogram that the segment must begin with, or have throughout."""
        carry, config = given.carry or {}, self.pipeline.audio_vae.config
        if (sound := carry.get("sound") if given.sound is None else given.sound) is not None:
            return to_mel(sound, config.sample_rate, config.mel_hop_length, config.mel_bins)
        return carry.get("mel")

    def _encode_sound(self, mel: torch.Tensor) -> torch.Tensor:
        """Returns (1, channel, time, band). The first latent stands for one step of `mel`, and each other for four."""
        vae = self.pipeline.audio_vae
        whole = mel.shape[2] - (mel.shape[2] - 1) % self.pipeline.audio_vae_temporal_compression_ratio
        latents: torch.Tensor = vae.encode(mel[:, :, :whole].to(self.device, vae.dtype)).latent_dist.mode()
        return latents.float()

    def _carried_part(self, segment: Segment, mel: torch.Tensor) -> torch.Tensor:
        """The sound of the carried frames' time is carried as a spectrogram, because the audio VAE reads those."""
        config, fps, end = self.pipeline.audio_vae.config, segment.sampling.fps, segment.last_kept + 1
        first, last = (
            round(frame / fps * config.sample_rate / config.mel_hop_length)
            for frame in (end - segment.carry_frames, end)
        )
        # If the video is shorter than the overlap so far, the time before it is silent.
        carried = mel[:, :, max(0, first) : last].float().cpu()
        return torch.nn.functional.pad(carried, (0, 0, max(0, -first), 0), value=SILENCE).contiguous()
