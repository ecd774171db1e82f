"""Users: their profiles, their muted styles, their friends, and their erasure."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from dualdiv.api.dependencies import (
    CallerDep,
    PageCursor,
    PageSize,
    SearchText,
    ServiceDep,
    UserId,
    WorkerDep,
    json_reply,
)
from dualdiv.core.edits import StyleName, UserEdit
from dualdiv.core.records import PersonalData, Profile, UserPage

router = APIRouter(tags=["Users"])


@router.get("/v1/users", response_model=UserPage)
def list_users(
    service: ServiceDep,
    caller: CallerDep,
    q: SearchText = "",
    limit: PageSize = 50,
    cursor: PageCursor = "",
    include_guests: bool = False,
) -> Response:
    """Users in the order that they were added. `q` is an id, or part of a name."""
    return json_reply(service.users.find(caller, q, int(cursor or 0), limit, include_guests))


@router.get("/v1/users/{user}", response_model=Profile)
def read_user(user: UserId, service: ServiceDep, caller: CallerDep) -> Response:
    return json_reply(service.users.read(caller, user))


@router.put("/v1/users/{user}", response_model=Profile)
async def put_user(
    user: UserId,
    edit: Annotated[UserEdit, Body(default_factory=dict, examples=[{"name": "Example user", "public": False}])],
    worker: WorkerDep,
    caller: CallerDep,
) -> Response:
    """Create a user, or change only the fields that the body holds. Only this starts an erased id again."""
    return json_reply(await worker.write(worker.service.users.put, caller, user, edit))


@router.delete("/v1/users/{user}", status_code=204)
async def erase_user(user: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    """No later reply names or counts this user, and no import or retry brings them back."""
    await worker.write(worker.service.users.erase, caller, user)


@router.get("/v1/users/{user}/export", response_model=PersonalData)
def download_user(user: UserId, service: ServiceDep, caller: CallerDep) -> Response:
    """Everything stored about this user, as a file."""
    reply = json_reply(service.users.personal_data(caller, user))
    reply.headers["Content-Disposition"] = 'attachment; filename="dualdiv-user.json"'
    return reply


@router.put("/v1/users/{user}/muted/{style}", status_code=204)
async def mute_style(user: UserId, style: StyleName, worker: WorkerDep, caller: CallerDep) -> None:
    """Stop showing this kind of reason. Scores do not change."""
    await worker.write(worker.service.users.mute, caller, user, style)


@router.delete("/v1/users/{user}/muted/{style}", status_code=204)
async def unmute_style(user: UserId, style: StyleName, worker: WorkerDep, caller: CallerDep) -> None:
    await worker.write(worker.service.users.unmute, caller, user, style)


@router.put("/v1/users/{user}/friends/{other}", status_code=204)
async def add_friend(user: UserId, other: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    """Link one way. A friendship is mutual once the other user has linked back."""
    await worker.write(worker.service.users.add_friend, caller, user, other)


@router.delete("/v1/users/{user}/friends/{other}", status_code=204)
async def remove_friend(user: UserId, other: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    await worker.write(worker.service.users.remove_friend, caller, user, other)
