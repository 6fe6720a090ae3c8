"""Key names: `<installation>/v1/<job>/<token>/<file>`, and for uploads `<installation>/v1/inputs/<random>/input`.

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


def token_of(key: str) -> str:
    return key.split("/")[-2]


def marker_key(installation: str) -> str:
    return f"{installation}/marker"


def probe_key(installation: str) -> str:
    return f"{installation}/probe"
