"""Likes, dislikes and plays, one at a time or in a batch."""

from typing import Annotated

from fastapi import APIRouter, Body, Response
from typing_extensions import TypedDict

from dualdiv.api.dependencies import ItemId, UserId, WorkerDep, json_reply
from dualdiv.errors import InvalidInputError
from dualdiv.store import items, preferences, profiles, users
from dualdiv.store.edits import Batch, Play, PreferenceEdit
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
) -> Response:
    """Change only the fields that the body holds. A new preference without `kind` or `rating` is a like."""

    def change(transaction: Transaction) -> profiles.Preference:
        preferences.put_preferences(transaction, [{"user_id": user, "item_id": item, **edit}])
        return profiles.read_preference(transaction.connection, user, item)

    return json_reply(await worker.write(change))


@router.delete("/v1/users/{user}/preferences/{item}", status_code=204)
async def delete_preference(user: UserId, item: ItemId, worker: WorkerDep) -> None:
    """Forget this preference and its plays, so that the item can be recommended again."""
    await worker.write(lambda transaction: preferences.delete_preference(transaction, user, item))


@router.post("/v1/users/{user}/plays")
async def add_play(
    user: UserId, play: Annotated[Play, Body(examples=[{"event_id": "7f3a9c", "item_id": "bjork"}])], worker: WorkerDep
) -> PlayResult:
    """Add to an item's plays. A first play makes a like; a stored dislike or `seen` keeps its kind."""
    counted = await worker.write(lambda transaction: preferences.add_plays(transaction, [{"user_id": user, **play}]))
    return {"counted": counted > 0}


@router.post("/v1/batch")
async def write_batch(batch: Annotated[Batch, Body(examples=[_BATCH_EXAMPLE])], worker: WorkerDep) -> BatchResult:
    """Many writes in one transaction: all of them happen, or none does."""
    _refuse_setting_and_adding_plays(batch)

    def change(transaction: Transaction) -> BatchResult:
        return {
            "users": users.put_users(transaction, batch.get("users", [])),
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
