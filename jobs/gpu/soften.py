"""Makes a photo look like a frame of a video. LTX was trained on such frames, and tends to freeze on a sharper one."""

from fractions import Fraction

import av
import torch

# The publisher blurs with a Gaussian kernel of this many pixels.
KERNEL = 3


def soften(image: torch.Tensor, sigma: float, crf: int) -> torch.Tensor:
    """Takes and returns one 8-bit frame, as (1, height, width, RGB). A `sigma` or a `crf` of 0 leaves that step out."""
    image = _blurred(image, sigma) if sigma else image
    return _through_h264(image, crf) if crf else image


def _blurred(image: torch.Tensor, sigma: float) -> torch.Tensor:
    line = torch.softmax(-((torch.arange(KERNEL) - KERNEL // 2) ** 2) / (2 * sigma**2), dim=0)
    padded = torch.nn.functional.pad(image.permute(3, 0, 1, 2).float(), [KERNEL // 2] * 4, mode="reflect")
    blurred = torch.nn.functional.conv2d(padded, torch.outer(line, line)[None, None])
    return blurred.permute(1, 2, 3, 0).round().to(torch.uint8).contiguous()


def _through_h264(image: torch.Tensor, crf: int) -> torch.Tensor:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = image.shape[1:3]
    # The encoder's output depends on the frame rate and on the number of threads, and a resume must be exact.
    encoder.pix_fmt, encoder.framerate, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1), Fraction(1), 1
    encoder.options = {"crf": str(crf), "preset": "veryfast"}
    frame = av.VideoFrame.from_ndarray(image[0].numpy(), format="rgb24").reformat(format="yuv420p")
    (packet,) = [*encoder.encode(frame), *encoder.encode(None)]
    (decoded,) = [*decoder.decode(packet), *decoder.decode(None)]
    return torch.from_numpy(decoded.to_ndarray(format="rgb24"))[None]
