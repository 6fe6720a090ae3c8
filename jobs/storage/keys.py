"""Key names: `<installation>/v1/<job>/<token>/<file>`, for uploads `<installation>/v1/inputs/<random>/input`, and for
the journal `<installation>/v1/journal/<entry>.jsonl`.

The installation id hides these objects from a process with another database. The token keeps each attempt from
overwriting another's objects, and tells collection whether the attempt that wrote an object may still commit it. `v1`
is the objects' format version.
"""

import uuid

from jobs.stored import Kind

_SUFFIXES = {
    Kind.SEGMENT: "mp4",
    Kind.CARRY: "safetensors",
    Kind.CHECKPOINT: "safetensors",
    Kind.THUMBNAIL: "webp",
    Kind.VIDEO: "mp4",
    Kind.MANIFEST: "json",
}


def jobs_prefix(installation: str) -> str:
    return f"{installation}/v1/"


def job_prefix(installation: str, job_id: str) -> str:
    return f"{jobs_prefix(installation)}{job_id}/"


def object_key(installation: str, job_id: str, token: str, kind: Kind, *numbers: int) -> str:
    name = "-".join([kind, *(f"{number:06d}" for number in numbers)])
    return f"{job_prefix(installation, job_id)}{token}/{name}.{_SUFFIXES[kind]}"


def new_input_key(installation: str) -> str:
    return f"{jobs_prefix(installation)}inputs/{uuid.uuid4().hex}/input"


def journal_key(installation: str, entry_id: str) -> str:
    return f"{jobs_prefix(installation)}journal/{entry_id}.jsonl"


def is_journal_entry(key: str) -> bool:
    return job_of(key) == "journal" and key.endswith(".jsonl")


def is_input(key: str) -> bool:
    return job_of(key) == "inputs"


def job_of(key: str) -> str:
    return key.split("/")[2]


def token_of(key: str) -> str:
    return key.split("/")[-2]


def kind_of(key: str) -> Kind | None:
    """Returns the kind of an object that has no number in its name, such as a video."""
    return next((kind for kind, suffix in _SUFFIXES.items() if key.endswith(f"/{kind}.{suffix}")), None)


def manifest_key(video_key: str) -> str:
    return f"{video_key.rpartition('/')[0]}/{Kind.MANIFEST}.{_SUFFIXES[Kind.MANIFEST]}"


def marker_key(installation: str) -> str:
    return f"{installation}/marker"


def probe_key(installation: str, prober: str) -> str:
    """Each prober has a key of its own, because some storages allow only one write a second to a key."""
    return f"{installation}/probe-{prober}"
