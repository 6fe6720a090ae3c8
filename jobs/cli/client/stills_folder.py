"""Makes a job of each image in a folder, with the prompt in a text file of the same name."""

from pathlib import Path

from natsort import natsorted, ns

from jobs.errors import InvalidRequest, LongtakeError
from jobs.filenames import loosely
from jobs.sheets.read import plain_text
from jobs.sheets.sheet import Sheet

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".webp", ".heic", ".heif", ".hif", ".avif"}
IMAGE_SUFFIXES |= {".gif", ".tif", ".tiff", ".bmp"}
MAX_CAPTION_BYTES = 1 << 20


def read_folder(folder: Path) -> Sheet:
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    paths = natsorted(visible, key=lambda path: (path.stem, path.suffix), alg=ns.IGNORECASE)
    captions: dict[str, list[Path]] = {}
    for path in (path for path in paths if path.suffix.lower() == ".txt" and path.is_file()):
        captions.setdefault(loosely(path.stem), []).append(path)
    sheet, used = Sheet(), set()
    for image in (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()):
        # The caption of shot.png is shot.png.txt, or else shot.txt.
        found = captions.get(loosely(image.name)) or captions.get(loosely(image.stem), [])
        found = sorted(
            found, key=lambda caption: (caption.stem not in (image.name, image.stem), caption.suffix != ".txt")
        )
        prompt = _caption(sheet, found[0]) if found else None
        sheet.jobs.append({"input_reference": image.name, "name": image.stem[:200], "prompt": prompt or None})
        used |= {image, *found[:1]}
    if not sheet.jobs:
        raise LongtakeError(f"There are no images in {folder}.")
    if others := [path.name for path in paths if path not in used]:
        names = ", ".join(others[:10]) + ", and more" * (len(others) > 10)
        sheet.warnings.append(f"These files were skipped, because they are not images or their captions: {names}.")
    return sheet


def _caption(sheet: Sheet, path: Path) -> str:
    if path.stat().st_size > MAX_CAPTION_BYTES:
        raise LongtakeError(f"{path} is too long for a prompt.")
    try:
        return plain_text(sheet, path.read_bytes()).strip()
    except InvalidRequest as error:
        raise LongtakeError(f"{path}: {error}") from error
