"""Reads an image as a viewer shows it: upright, in 8-bit sRGB, with nothing hidden under transparency."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Literal

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from jobs.errors import UnreadableMedia
from jobs.media.gamut import in_bt709

# We allow only some of the formats that Pillow reads. For EPS, for example, it would start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")
_ANIMATED = ("GIF", "WEBP", "PNG", "AVIF")
MAX_PIXELS = 64_000_000
MAX_IMAGE_BYTES = 256 << 20
_ORIENTATIONS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_QUARTER_TURNS = [_ORIENTATIONS[number] for number in (5, 6, 7, 8)]

# This shows through what is transparent: white for a model's input, and black in a film.
Background = Literal["white", "black"]

pillow_heif.register_heif_opener()
# Pillow must apply the limit itself, because any frame of a GIF can enlarge the picture while it is read.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Image.DecompressionBombWarning)


def kind_of_image(file: BinaryIO) -> Literal["still", "animation"] | None:
    """Tells from the file's content whether it is an image. The pages of a TIFF or a HEIC are no animation."""
    file.seek(0)
    with _as_unreadable(), suppress(UnidentifiedImageError), Image.open(file, formats=FORMATS) as image:
        return "animation" if image.format in _ANIMATED and getattr(image, "is_animated", False) else "still"
    return None


def read_image(file: BinaryIO, background: Background = "white") -> Image.Image:
    primaries = primaries_of(file)
    with _decoded(file) as image:
        turn = _turn(image)
        upright = image if turn is None else image.transpose(turn)
        return as_shown(upright, image.info.get("icc_profile"), primaries, background)


def image_size(file: BinaryIO) -> tuple[int, int]:
    """Returns the size that `read_image` would give, and raises if that would. It makes no copy of the pixels."""
    with _decoded(file) as image:
        as_shown(image.crop((0, 0, 1, 1)), image.info.get("icc_profile"))
        return (image.height, image.width) if _turn(image) in _QUARTER_TURNS else image.size


def primaries_of(file: BinaryIO) -> int | None:
    """Returns the primaries that a HEIC or an AVIF names in its `nclx` box. Pillow does not pass them on for AVIF."""
    file.seek(0)
    head = file.read(1 << 16)
    box = head.find(b"colrnclx") if head[4:8] == b"ftyp" else -1
    return int.from_bytes(head[box + 8 : box + 10]) if box > 0 else None


@contextmanager
def opened_image(file: BinaryIO) -> Iterator[Image.Image]:
    file.seek(0)
    with _as_unreadable(), Image.open(file, formats=FORMATS) as image:
        yield image


@contextmanager
def _decoded(file: BinaryIO) -> Iterator[Image.Image]:
    if file.seek(0, os.SEEK_END) > MAX_IMAGE_BYTES:
        raise UnreadableMedia(f"is an image of more than {MAX_IMAGE_BYTES} bytes.", "input_too_large")
    with opened_image(file) as image:
        image.load()
        yield image


def as_shown(
    image: Image.Image, profile: bytes | None, primaries: int | None = None, background: Background = "white"
) -> Image.Image:
    colours = _to_srgb(_to_eight_bit(image), profile)
    colours = colours if profile else in_bt709(colours, primaries)
    return on_background(colours, _opacity(image), background) if image.has_transparency_data else colours


def _opacity(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip the grey to 8 bits before it compares it.
        return Image.fromarray(np.asarray(image) != image.info["transparency"])
    return image.convert("RGBA").getchannel("A")


def on_background(colours: Image.Image, opacity: Image.Image, background: Background) -> Image.Image:
    return Image.composite(colours, Image.new("RGB", colours.size, background), opacity)


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableMedia(f"has {width}x{height} pixels, and the limit is {MAX_PIXELS:,}.", "input_too_large")


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Returns the turn that the image's EXIF orientation asks for.

    Pillow's `exif_transpose` would also rewrite all the tags, and it fails on a tag that a camera wrote wrongly.
    """
    return _ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation))


def _to_eight_bit(image: Image.Image) -> Image.Image:
    """Returns the image in mode L, RGB or CMYK.

    We scale greyscale of more than 8 bits ourselves, because Pillow's conversion would clip it to white.
    """
    if image.mode == "F" or image.mode.startswith("I"):
        grey = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode != "F" else 255 if grey.max() > 1 else 1
        return Image.fromarray((grey * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L") if image.mode in ("1", "LA") else image.convert("RGBA").convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a broken profile too.
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except (UnreadableMedia, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableMedia(f"has more pixels than the limit of {MAX_PIXELS:,}.", "input_too_large") from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise UnreadableMedia(f"is an image that is cut off or damaged: {str(error).strip()[:200]}") from error
