"""Likes, dislikes and plays, one at a time or in a batch."""

from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Body, Header, Response
from typing_extensions import TypedDict

from dualdiv.api.dependencies import CallerDep, ItemId, UserId, WorkerDep, json_reply, write_as, write_for
from dualdiv.options import Id
from dualdiv.store import batches, preferences, profiles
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
async def delete_preference(user: UserId, item: ItemId, worker: WorkerDep, caller: CallerDep) -> None:
    """Forget this preference and its plays, so that the item can be recommended again."""
    await write_as(caller, worker, lambda transaction: preferences.delete_preference(transaction, user, item))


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
async def write_batch(
    batch: Annotated[Batch, Body(examples=[_BATCH_EXAMPLE])], worker: WorkerDep, caller: CallerDep
) -> batches.BatchResult:
    """Many writes in one transaction: all of them happen, or none does. Rows that name erased users are skipped."""
    caller.require_reach(batches.named_users(batch))
    return await worker.write(lambda transaction: batches.apply_batch(transaction, batch))
