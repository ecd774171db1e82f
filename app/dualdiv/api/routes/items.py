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
from dualdiv.errors import NotReadyError
from dualdiv.store import catalogue, items
from dualdiv.store.edits import ItemEdit
from dualdiv.store.transaction import Transaction

router = APIRouter(tags=["Items"])


@router.get("/v1/items", response_model=catalogue.ItemPage)
def list_items(
    service: ServiceDep,
    caller: CallerDep,
    q: SearchText = "",
    limit: PageSize = 50,
    cursor: ItemCursor = "",
    include_hidden: bool = False,
) -> Response:
    """Items in the order that they were added, or by id for a token. With `q`, the best matches by name."""

    def listener_counts(keys: list[int]) -> list[int]:
        try:
            return service.listener_counts(keys)
        except NotReadyError:
            # The catalogue can be searched before the first build.
            return [0] * len(keys)

    if q.strip():
        start = catalogue.position_in(cursor)
        page = catalogue.search_items(service.database, q, start, limit, include_hidden, listener_counts)
        return json_reply(page)
    with service.database.read() as connection:
        if caller.is_trusted:
            return json_reply(catalogue.list_items(connection, catalogue.position_in(cursor), limit, include_hidden))
        return json_reply(catalogue.list_items_by_id(connection, cursor, limit, include_hidden))


@router.get("/v1/items/{item}", response_model=catalogue.Item)
def read_item(item: ItemId, service: ServiceDep) -> Response:
    with service.database.read() as connection:
        return json_reply(catalogue.read_item(connection, item))


@router.put("/v1/items/{item}", response_model=catalogue.Item)
async def put_item(
    item: ItemId,
    edit: Annotated[
        ItemEdit, Body(default_factory=dict, examples=[{"name": "The Shaggs", "tags": ["outsider", "60s"]}])
    ],
    worker: WorkerDep,
) -> Response:
    """Create an item, or change only the fields that the body holds. A `hidden` item is never recommended."""

    def change(transaction: Transaction) -> catalogue.Item:
        items.put_items(transaction, [{"id": item, **edit}])
        return catalogue.read_item(transaction.connection, item)

    return json_reply(await worker.write(change))


@router.delete("/v1/items/{item}", status_code=204)
async def delete_item(item: ItemId, worker: WorkerDep) -> None:
    """Remove an item, and everyone's preferences for it. Hiding it keeps those."""
    await worker.write(lambda transaction: items.delete_item(transaction, item))
