"""LTX-2.5, which renders picture and sound together. Each segment goes on from the last second of both."""

from pathlib import Path
from typing import Any

import torch
from diffusers import LTX2LatentUpsamplerModel
from diffusers.loaders.single_file_utils import convert_ltx2_transformer_to_diffusers
from diffusers.pipelines.ltx2.pipeline_ltx2_condition import LTX2VideoCondition

from jobs.gpu.families.family import Call, Carry, Family, Given, Result, leading_frames
from jobs.gpu.families.ltx import Ltx
from jobs.gpu.families.ltx2_pipeline import STEPS, TwoStagePipeline
from jobs.gpu.sound import SILENCE, to_mel, to_our_rate
from jobs.planning.video.plan import Segment


class Ltx2(Family):
    embedding_names = Ltx.embedding_names
    # One prompt's embedding takes 385 MB of the device, and a timeline seldom returns to an earlier prompt.
    prompts_kept = 1

    @staticmethod
    def to_diffusers_names(weights: dict[str, Any]) -> dict[str, Any]:
        # Diffusers' converter does not know this layer, which LTX-2.3 added.
        renamed = {name.replace("prompt_adaln_single", "prompt_adaln"): value for name, value in weights.items()}
        return dict(convert_ltx2_transformer_to_diffusers(renamed))

    def load(self, folder: Path, **options: Any) -> list[Any]:
        dtype = getattr(torch, self.model.vae_dtype)
        upsampler = LTX2LatentUpsamplerModel.from_pretrained(folder / "latent_upsampler", dtype=dtype)
        # The publisher runs the vocoder in float32, because errors add up audibly in bfloat16.
        options["dtype"] = options["dtype"] | {"vocoder": torch.float32}
        unused = dict.fromkeys(("audio_scheduler", "processor", "prompt_enhancer", "duration_head"))
        return [TwoStagePipeline.from_pretrained(folder, latent_upsampler=upsampler, **unused, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        conditions = []
        if given.carry is not None:
            # The pipeline compresses a lone image as its training did. Our own frames have no need of that.
            frames = leading_frames(segment, given.carry).numpy()
            conditions.append(LTX2VideoCondition(frames, index=0, crf=0 if segment.overlap else None))
        if given.keyframe is not None:
            conditions.append(LTX2VideoCondition(given.keyframe.numpy(), index=1))
        arguments = {
            **segment.sampling.options,
            "num_inference_steps": None,
            "guidance_scale": None,
            "output_type": None,
            "frame_rate": segment.sampling.fps,
            "conditions": conditions,
            "keyframe_at": segment.last_kept,
            "known_mel": self._known_mel(given),
            "with_waveform": segment.sampling.generate_sound,
        }
        return Call(self.pipelines[0], arguments, STEPS)

    def carry_from(self, segment: Segment, call: Call, result: Result) -> Carry:
        """Also carries the spectrogram of the carried frames' time, because the audio VAE reads spectrograms."""
        config, fps, end = self.pipelines[0].audio_vae.config, segment.sampling.fps, segment.last_kept + 1
        first, last = (
            round(frame / fps * config.sample_rate / config.mel_hop_length)
            for frame in (end - segment.carry_frames, end)
        )
        mel = result.output.mel[:, :, max(0, first) : last].float().cpu()
        # If the video is shorter than the overlap so far, the time before it is silent.
        mel = torch.nn.functional.pad(mel, (0, 0, max(0, -first), 0), value=SILENCE)
        return super().carry_from(segment, call, result) | {"mel": mel.contiguous()}

    def sound_from(self, result: Result) -> torch.Tensor | None:
        if result.output.waveform is None:
            return None
        return to_our_rate(result.output.waveform[0], self.pipelines[0].vocoder.config.output_sampling_rate)

    def _known_mel(self, given: Given) -> torch.Tensor | None:
        """The sound that the segment must begin with, or have throughout."""
        carry, config = given.carry or {}, self.pipelines[0].audio_vae.config
        if (sound := carry.get("sound") if given.sound is None else given.sound) is not None:
            return to_mel(sound, config.sample_rate, config.mel_hop_length, config.mel_bins)
        return carry.get("mel")
