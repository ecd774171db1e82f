"""The catalogue."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from dualdiv.api.dependencies import (
    CallerDep,
    ItemCursor,
    ItemId,
    PageSize,
    SearchText,
    ServiceDep,
    WorkerDep,
    json_reply,
)
from dualdiv.core.edits import ItemEdit
from dualdiv.core.records import Item, ItemPage

router = APIRouter(tags=["Items"])


@router.get("/v1/items", response_model=ItemPage)
def list_items(
    service: ServiceDep,
    caller: CallerDep,
    q: SearchText = "",
    limit: PageSize = 50,
    cursor: ItemCursor = "",
    include_hidden: bool = False,
) -> Response:
    """Items in the order that they were added, or by id for a token. With `q`, the best matches by name."""
    return json_reply(service.items.find(caller, q, cursor, limit, include_hidden))


@router.get("/v1/items/{item}", response_model=Item)
def read_item(item: ItemId, service: ServiceDep, caller: CallerDep) -> Response:
    return json_reply(service.items.read(caller, item))


@router.put("/v1/items/{item}", response_model=Item)
async def put_item(
    item: ItemId,
    edit: Annotated[
        ItemEdit, Body(default_factory=dict, examples=[{"name": "Example item", "tags": ["new"], "hidden": True}])
    ],
    worker: WorkerDep,
    caller: CallerDep,
) -> Response:
    """Create an item, or change only the fields that the body holds. A `hidden` item is never recommended."""
    return json_reply(await worker.write(worker.service.items.put, caller, item, edit))


@router.delete("/v1/items/{item}", status_code=204)
async def delete_item(item: ItemId, worker: WorkerDep, caller: CallerDep) -> None:
    """Remove an item, and everyone's preferences for it. Hiding it keeps those."""
    await worker.write(worker.service.items.delete, caller, item)
