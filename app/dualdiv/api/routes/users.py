"""Users: their profiles, their muted styles, their friends, and their erasure."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Body, HTTPException, Response

from dualdiv.api.dependencies import (
    CallerDep,
    PageCursor,
    PageSize,
    SearchText,
    ServiceDep,
    SettingsDep,
    UserId,
    WorkerDep,
    json_reply,
    write_as,
    write_for,
)
from dualdiv.sources.sync.resume import forget_synced_user
from dualdiv.store import friends, profiles, users
from dualdiv.store.edits import UserEdit
from dualdiv.store.transaction import Transaction
from dualdiv.vocabulary import Style

router = APIRouter(tags=["Users"])


@router.get("/v1/users", response_model=profiles.UserPage)
def list_users(
    service: ServiceDep,
    caller: CallerDep,
    q: SearchText = "",
    limit: PageSize = 50,
    cursor: PageCursor = "",
    include_guests: bool = False,
) -> Response:
    """Users in the order that they were added. `q` is an id, or part of a name."""
    if include_guests and not caller.holds_key:
        raise HTTPException(403, "Only the holder of DUALDIV_API_KEY can list guests.")
    with service.database.read() as connection:
        return json_reply(profiles.list_users(connection, q, int(cursor or 0), limit, include_guests))


@router.get("/v1/users/{user}", response_model=profiles.Profile)
def read_user(user: UserId, service: ServiceDep, caller: CallerDep) -> Response:
    with service.database.read() as connection:
        caller.confirm(connection)
        return json_reply(profiles.read_profile(connection, user, private_links=caller.is_trusted))


@router.put("/v1/users/{user}", response_model=profiles.Profile)
async def put_user(
    user: UserId,
    edit: Annotated[UserEdit, Body(default_factory=dict, examples=[{"name": "Lisa", "public": False}])],
    worker: WorkerDep,
    caller: CallerDep,
) -> Response:
    """Create a user, or change only the fields that the body holds. Only this starts an erased id again."""
    await write_as(caller, worker, lambda transaction: users.start_user(transaction, {"id": user, **edit}))
    # Read apart from the write, so that other writers do not wait for a long profile.
    return await to_thread.run_sync(read_user, user, worker.service, caller)


@router.delete("/v1/users/{user}", status_code=204)
async def erase_user(user: UserId, worker: WorkerDep, caller: CallerDep, settings: SettingsDep) -> None:
    """No later reply names or counts this user, and no import or retry brings them back."""
    await worker.write(lambda transaction: users.erase_user(transaction, user, caller.life))
    await to_thread.run_sync(forget_synced_user, settings.data_dir, user)


@router.get("/v1/users/{user}/export", response_model=profiles.PersonalData)
def download_user(user: UserId, service: ServiceDep, caller: CallerDep) -> Response:
    """Everything stored about this user, as a file."""
    with service.database.read() as connection:
        reply = json_reply(profiles.read_personal_data(connection, user, private_links=caller.is_trusted))
    reply.headers["Content-Disposition"] = 'attachment; filename="dualdiv-user.json"'
    return reply


@router.put("/v1/users/{user}/muted/{style}", status_code=204)
async def mute_style(user: UserId, style: Style, worker: WorkerDep, caller: CallerDep) -> None:
    """Stop showing this kind of reason. Scores do not change."""
    await write_for(user, caller, worker, lambda transaction: users.mute_style(transaction, user, style, muted=True))


@router.delete("/v1/users/{user}/muted/{style}", status_code=204)
async def unmute_style(user: UserId, style: Style, worker: WorkerDep, caller: CallerDep) -> None:
    await write_as(caller, worker, lambda transaction: users.mute_style(transaction, user, style, muted=False))


@router.put("/v1/users/{user}/friends/{other}", status_code=204)
async def add_friend(user: UserId, other: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    """Link one way. A friendship is mutual once the other user has linked back."""
    caller.require_reach([other])

    def change(transaction: Transaction) -> None:
        if caller.is_trusted:
            friends.put_friends(transaction, [{"user_id": user, "friend_id": other}])
        else:
            friends.request_friend(transaction, user, other)

    await write_for(user, caller, worker, change)


@router.delete("/v1/users/{user}/friends/{other}", status_code=204)
async def remove_friend(user: UserId, other: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    discreetly = not caller.is_trusted
    await write_as(caller, worker, lambda transaction: friends.delete_friend(transaction, user, other, discreetly))
