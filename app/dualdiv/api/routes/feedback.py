"""Likes, dislikes and plays, one at a time or in a batch."""

from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Body, Header, Response
from typing_extensions import TypedDict

from dualdiv.api.dependencies import CallerDep, ItemId, UserId, WorkerDep, json_reply, write_for
from dualdiv.errors import InvalidInputError
from dualdiv.options import Id
from dualdiv.store import items, preferences, profiles, users
from dualdiv.store.edits import Batch, Play, PlayRow, PreferenceEdit
from dualdiv.store.transaction import Transaction

_BATCH_EXAMPLE: Batch = {
    "users": [{"id": "u-1001", "name": "Maya"}],
    "items": [{"id": "the-shaggs", "name": "The Shaggs", "tags": ["outsider", "60s"]}],
    "preferences": [{"user_id": "u-1001", "item_id": "the-shaggs", "kind": "like"}],
}

router = APIRouter(tags=["Feedback"])


class PlayResult(TypedDict):
    """`counted` is false for an event that had been counted before."""

    counted: bool


class BatchResult(TypedDict):
    """How many rows of each list changed something."""

    users: int
    items: int
    preferences: int
    friends: int
    plays: int


@router.put("/v1/users/{user}/preferences/{item}", response_model=profiles.Preference)
async def put_preference(
    user: UserId,
    item: ItemId,
    edit: Annotated[PreferenceEdit, Body(default_factory=dict, examples=[{"kind": "like"}, {"ignored": True}])],
    worker: WorkerDep,
    caller: CallerDep,
) -> Response:
    """Change only the fields that the body holds. Without `kind`, a `rating` decides it, or a new one is a like."""

    def change(transaction: Transaction) -> profiles.Preference:
        preferences.put_preferences(transaction, [{"user_id": user, "item_id": item, **edit}])
        return profiles.read_preference(transaction.connection, user, item)

    return json_reply(await write_for(user, caller, worker, change))


@router.delete("/v1/users/{user}/preferences/{item}", status_code=204)
async def delete_preference(user: UserId, item: ItemId, worker: WorkerDep) -> None:
    """Forget this preference and its plays, so that the item can be recommended again."""
    await worker.write(lambda transaction: preferences.delete_preference(transaction, user, item))


@router.post("/v1/users/{user}/plays")
async def add_play(
    user: UserId,
    play: Annotated[Play, Body(examples=[{"event_id": "7f3a9c", "item_id": "bjork"}])],
    worker: WorkerDep,
    caller: CallerDep,
    idempotency_key: Annotated[Id | None, Header(description="Stands in for `event_id`.")] = None,
) -> PlayResult:
    """Add to an item's plays. A first play makes a like, and a third turns an unrated `seen` into one."""
    event_id = play.get("event_id") or idempotency_key or uuid4().hex
    event = PlayRow(user_id=user, item_id=play["item_id"], plays=play.get("plays", 1), event_id=event_id)
    counted = await write_for(user, caller, worker, lambda transaction: preferences.add_plays(transaction, [event]))
    return {"counted": counted > 0}


@router.post("/v1/batch")
async def write_batch(batch: Annotated[Batch, Body(examples=[_BATCH_EXAMPLE])], worker: WorkerDep) -> BatchResult:
    """Many writes in one transaction: all of them happen, or none does."""
    _refuse_setting_and_adding_plays(batch)
    owners = [row["user_id"] for row in batch.get("preferences", [])]
    owners += [row["user_id"] for row in batch.get("friends", [])]
    owners += [row["user_id"] for row in batch.get("plays", [])]

    def change(transaction: Transaction) -> BatchResult:
        described = users.put_users(transaction, batch.get("users", []))
        return {
            "users": described + users.admit_users(transaction, owners, add_new=True),
            "items": items.put_items(transaction, batch.get("items", [])),
            "preferences": preferences.put_preferences(transaction, batch.get("preferences", [])),
            "friends": users.put_friends(transaction, batch.get("friends", [])),
            "plays": preferences.add_plays(transaction, batch.get("plays", [])),
        }

    return await worker.write(change)


def _refuse_setting_and_adding_plays(batch: Batch) -> None:
    """A retry would set the count again but skip the event, and so lose its plays."""
    counts_set = {(row["user_id"], row["item_id"]) for row in batch.get("preferences", []) if "plays" in row}
    for row in batch.get("plays", []):
        if (row["user_id"], row["item_id"]) in counts_set:
            raise InvalidInputError(f"This batch both sets and adds to the plays of {row['item_id']!r} for one user.")
