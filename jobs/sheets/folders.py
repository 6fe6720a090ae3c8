"""Makes a job of each image in a folder, with the prompt in a text file of the same name."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from natsort import natsorted, ns

from jobs.errors import InvalidRequest
from jobs.filenames import loosely
from jobs.planning.request import MAX_PROMPT_CHARACTERS
from jobs.sheets.read import plain_text
from jobs.sheets.sheet import Sheet, some_names

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".webp", ".heic", ".heif", ".hif", ".avif"}
IMAGE_SUFFIXES |= {".gif", ".tif", ".tiff", ".bmp"}
MAX_CAPTION_BYTES = 1 << 20


def read_folder(names: Iterable[str], read: Callable[[str], bytes]) -> Sheet:
    """`read` gives the content of a file, of which it may leave out all that is far beyond `MAX_CAPTION_BYTES`."""
    visible = (PurePosixPath(name) for name in names if not name.startswith("."))
    paths = natsorted(visible, key=lambda path: (path.stem, path.suffix), alg=ns.IGNORECASE)
    captions: dict[str, list[PurePosixPath]] = {}
    for path in (path for path in paths if path.suffix.lower() == ".txt"):
        captions.setdefault(loosely(path.stem), []).append(path)
    sheet, used, prompts = Sheet(), set(), dict[PurePosixPath, str]()
    for image in (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES):
        # The caption of shot.png is shot.png.txt, or else shot.txt.
        found = captions.get(loosely(image.name)) or captions.get(loosely(image.stem), [])
        caption = min(
            found, key=lambda each: (each.stem not in (image.name, image.stem), each.suffix != ".txt"), default=image
        )
        if found and caption not in prompts:
            prompts[caption] = _caption(sheet, str(caption), read(str(caption)))
        sheet.jobs.append(
            {"input_reference": str(image), "name": image.stem[:200], "prompt": prompts.get(caption) or None}
        )
        used |= {image, caption}
    if not sheet.jobs:
        raise InvalidRequest("file", "There are no images among the files.", "invalid_file")
    if others := some_names(str(path) for path in paths if path not in used):
        sheet.warnings.append(f"These files were skipped, because they are not images or their captions: {others}.")
    return sheet


def _caption(sheet: Sheet, name: str, data: bytes) -> str:
    if len(data) > MAX_CAPTION_BYTES:
        raise InvalidRequest("file", f"{name[:300]} is too long for a prompt.", "invalid_file")
    try:
        # One character too many is enough for the refusal of its row.
        return plain_text(sheet, data).strip()[: MAX_PROMPT_CHARACTERS + 1]
    except InvalidRequest as error:
        raise InvalidRequest("file", f"{name[:300]}: {error}", error.code) from error
