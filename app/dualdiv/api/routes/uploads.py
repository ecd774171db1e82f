"""A listener's own export, sent as the request's body."""

import tempfile
from pathlib import Path

from anyio import open_file, to_thread
from fastapi import APIRouter, Request

from dualdiv.api.bodies import MAX_UPLOAD_MB, UPLOAD_PATH, chunks_up_to
from dualdiv.api.dependencies import CallerDep, UserId, WorkerDep
from dualdiv.sources.upload import UploadSummary, import_upload
from dualdiv.store import tables
from dualdiv.store.rows import require_key

_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(tags=["Feedback"])


@router.post(UPLOAD_PATH, openapi_extra={"requestBody": _FILE})
async def upload_export(
    user: UserId, request: Request, worker: WorkerDep, caller: CallerDep, add_items: bool = True
) -> UploadSummary:
    """Import a Spotify, Last.fm or ListenBrainz export, loose or zipped.

    Artists that the catalogue lacks are added to it, unless `add_items` is false or the caller has only a token.
    """
    database = worker.service.database

    def read(path: Path) -> UploadSummary:
        if not caller.is_trusted:
            with database.read() as connection:
                require_key(connection, tables.users, user)
        return import_upload(database, user, path, add_items=add_items and caller.is_trusted)

    with tempfile.TemporaryDirectory(prefix="dualdiv-upload-") as folder:
        path = Path(folder, "upload")
        async with await open_file(path, "wb") as file:
            async for chunk in chunks_up_to(MAX_UPLOAD_MB, request):
                await file.write(chunk)
        return await to_thread.run_sync(read, path, limiter=worker.uploaders)
