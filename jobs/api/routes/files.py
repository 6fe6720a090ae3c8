"""Inputs that are uploaded once, and named by their id in any number of jobs."""

import re
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from jobs.api.content.downloads import Download, send_object
from jobs.api.context import FILE_ID, UseContext
from jobs.api.deletes import delete
from jobs.api.intake.bodies import UseBody
from jobs.api.intake.uploads import Upload
from jobs.api.parameters import OwnerFilter
from jobs.api.views.replies import Deleted, Page
from jobs.errors import InvalidRequest
from jobs.ledger.objects import files
from jobs.planning.inputs import MediaType
from jobs.planning.request import unknown_field

# We accept `purpose` and ignore it, because the openai SDK always sends it.
FIELDS = ["file", "purpose"]
_FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}

router = APIRouter(prefix="/files", tags=["files"])


class FileView(BaseModel):
    id: str
    object: Literal["file"] = "file"
    owner: str
    filename: str
    bytes: int
    sha256: str
    created_at: int
    purpose: Literal["user_data"] = "user_data"
    status: Literal["processed"] = "processed"
    type: MediaType
    size: str = Field(
        description="The width and height as displayed: upright, and with square pixels. A sound's is 0x0"
    )
    seconds: float | None


@router.post(
    "", openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}
)
def upload_file(context: UseContext, body: UseBody) -> FileView:
    for name in body.fields.keys() - FIELDS:
        raise unknown_field(name, FIELDS)
    upload = body.fields.get("file")
    if not isinstance(upload, Upload):
        raise InvalidRequest("file", "`file` must be one uploaded file, as in curl -F file=@photo.jpg.")
    content = upload.inspect(context, "file")
    upload.store(context, content)
    return _view(
        files.add_file(context.services.db, context.caller.owner, upload.filename.replace("\0", "")[:255], content)
    )


@router.get("")
def list_files(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=FILE_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    owner: OwnerFilter = None,
) -> Page[FileView]:
    found = files.list_files(context.services.db, limit=limit + 1, after=after, owner=context.caller.narrowed_to(owner))
    return Page[FileView].of([_view(file) for file in found[:limit]], has_more=len(found) > limit)


@router.get("/{file_id}")
def get_file(context: UseContext, file_id: str) -> FileView:
    return _view(context.file(file_id))


@router.head("/{file_id}/content", include_in_schema=False)
@router.get(
    "/{file_id}/content", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}}
)
async def download_file(request: Request, context: UseContext, file_id: str) -> Response:
    """Sends the bytes that were uploaded. They never go out under a type that a browser would run."""
    file = await run_in_threadpool(context.file, file_id)
    name = re.fullmatch(r"(.+)\.([A-Za-z0-9]{1,5})", file.filename, re.DOTALL)
    download = Download(file.id, name[1], name[2]) if name else Download(file.id, file.filename, "bin")
    return await send_object(request, download, context.services.store, file.content.item, context.rooms.downloads)


@router.delete("/{file_id}")
def delete_file(context: UseContext, file_id: str) -> Deleted:
    """Deletes the file. Jobs that already use it keep their input."""
    file = context.file(file_id)
    delete(context, partial(files.remove_file, context.services.db, file.id))
    return Deleted(id=file.id, object="file")


def _view(file: files.File) -> FileView:
    item, media = file.content.item, file.content.media
    return FileView(
        id=file.id,
        owner=file.owner,
        filename=file.filename,
        bytes=item.size,
        sha256=item.sha256,
        created_at=int(file.created_at),
        type=media.type,
        size=f"{media.width}x{media.height}",
        seconds=round(media.seconds, 3) if media.type != "image" else None,
    )
