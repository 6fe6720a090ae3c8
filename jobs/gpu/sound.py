"""Converts sound between our (channel, sample) at `SOUND_RATE` and what a model reads and writes."""

import math

import av
import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank

from jobs.catalog.traits import SOUND_RATE
from jobs.errors import JobFailed

# LTX-2 was trained on spectrograms with this window and this floor.
WINDOW = 1024
FLOOR = 1e-5
SILENCE = math.log(FLOOR)


def to_our_rate(waveform: torch.Tensor, rate: int) -> torch.Tensor:
    if not waveform.isfinite().all():
        raise JobFailed("invalid_output", "The model produced NaN instead of sound. Try another seed.")
    return _resample(waveform.float().cpu(), rate, SOUND_RATE)


def to_mel(sound: torch.Tensor, rate: int, hop: int, bands: int) -> torch.Tensor:
    """Returns the logarithm of the mel spectrogram at a model's `rate`, as (1, channel, time, band)."""
    window = torch.hann_window(WINDOW)
    spectrum = torch.stft(_resample(sound, SOUND_RATE, rate), WINDOW, hop, window=window, return_complex=True).abs()
    filters = mel_filter_bank(WINDOW // 2 + 1, bands, 0, rate / 2, rate, norm="slaney", mel_scale="slaney")
    return (spectrum.transpose(1, 2) @ torch.from_numpy(filters).float()).clamp(min=FLOOR).log()[None]


def _resample(sound: torch.Tensor, rate: int, new_rate: int) -> torch.Tensor:
    frame = av.AudioFrame.from_ndarray(sound.contiguous().numpy(), format="fltp", layout="stereo")
    frame.sample_rate = rate
    resampler = av.AudioResampler("fltp", "stereo", new_rate)
    pieces = [*resampler.resample(frame), *resampler.resample(None)]
    return torch.from_numpy(np.concatenate([piece.to_ndarray() for piece in pieces], axis=1))
