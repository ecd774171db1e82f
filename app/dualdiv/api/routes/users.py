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
    write_for,
)
from dualdiv.store import profiles, tables, users
from dualdiv.store.edits import UserEdit
from dualdiv.store.rows import find_keys
from dualdiv.store.transaction import Transaction
from dualdiv.vocabulary import Style

router = APIRouter(tags=["Users"])


@router.get("/v1/users", response_model=profiles.UserPage)
def list_users(service: ServiceDep, q: SearchText = "", limit: PageSize = 50, cursor: PageCursor = "") -> Response:
    """Users in the order that they were added. `q` is an id, or part of a name."""
    with service.database.read() as connection:
        return json_reply(profiles.list_users(connection, q, int(cursor or 0), limit))


@router.get("/v1/users/{user}", response_model=profiles.Profile)
def read_user(user: UserId, service: ServiceDep, caller: CallerDep) -> Response:
    with service.database.read() as connection:
        return json_reply(profiles.read_profile(connection, user, private_links=caller.is_trusted))


@router.put("/v1/users/{user}", response_model=profiles.Profile)
async def put_user(
    user: UserId,
    edit: Annotated[UserEdit, Body(default_factory=dict, examples=[{"name": "Lisa", "public": False}])],
    worker: WorkerDep,
    caller: CallerDep,
) -> Response:
    """Create a user, or change only the fields that the body holds."""

    def change(transaction: Transaction) -> profiles.Profile:
        users.put_users(transaction, [{"id": user, **edit}])
        return profiles.read_profile(transaction.connection, user, private_links=caller.is_trusted)

    return json_reply(await write_for(user, caller, worker, change))


@router.delete("/v1/users/{user}", status_code=204)
async def erase_user(user: UserId, worker: WorkerDep) -> None:
    """No later reply names or counts this user, and the rebuild that follows leaves nothing of them on disk."""
    await worker.write(lambda transaction: users.erase_user(transaction, user))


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
async def unmute_style(user: UserId, style: Style, worker: WorkerDep) -> None:
    await worker.write(lambda transaction: users.mute_style(transaction, user, style, muted=False))


@router.put("/v1/users/{user}/friends/{other}", status_code=204)
async def add_friend(user: UserId, other: UserId, worker: WorkerDep, caller: CallerDep) -> None:
    """Link one way. A friendship is mutual once the other user has linked back."""

    def change(transaction: Transaction) -> None:
        # A 404 would let a token find out which ids exist.
        if caller.is_trusted or find_keys(transaction.connection, tables.users, [other]):
            users.put_friends(transaction, [{"user_id": user, "friend_id": other}])

    await write_for(user, caller, worker, change)


@router.delete("/v1/users/{user}/friends/{other}", status_code=204)
async def remove_friend(user: UserId, other: UserId, worker: WorkerDep) -> None:
    await worker.write(lambda transaction: users.delete_friend(transaction, user, other))
