"""The catalogue."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from dualdiv.api.dependencies import ItemId, PageCursor, PageSize, SearchText, ServiceDep, WorkerDep, json_reply
from dualdiv.errors import NotReadyError
from dualdiv.store import catalogue, items
from dualdiv.store.edits import ItemEdit
from dualdiv.store.transaction import Transaction

router = APIRouter(tags=["Items"])


@router.get("/v1/items", response_model=catalogue.ItemPage)
def list_items(
    service: ServiceDep,
    q: SearchText = "",
    limit: PageSize = 50,
    cursor: PageCursor = "",
    include_hidden: bool = False,
) -> Response:
    """Items in the order that they were added or, with `q`, the best matches by name, whatever its case and accents."""

    def listener_counts(keys: list[int]) -> list[int]:
        try:
            return service.listener_counts(keys)
        except NotReadyError:
            # The catalogue can be searched before the first build.
            return [0] * len(keys)

    start = int(cursor or 0)
    if q.strip():
        page = catalogue.search_items(service.database, q, start, limit, include_hidden, listener_counts)
        return json_reply(page)
    with service.database.read() as connection:
        return json_reply(catalogue.list_items(connection, start, limit, include_hidden))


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
