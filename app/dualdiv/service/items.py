"""The catalogue."""

from collections.abc import Callable
from contextlib import suppress

from dualdiv.core.edits import ItemEdit
from dualdiv.core.errors import NotReadyError
from dualdiv.core.records import Item, ItemPage, ListedItem
from dualdiv.facts.facts import Facts
from dualdiv.service.callers import STRANGER, Caller
from dualdiv.service.writing import Writer
from dualdiv.store import catalogue, items
from dualdiv.store.database import Database
from dualdiv.store.search import NO_LISTENERS, ItemSearch
from dualdiv.store.transaction import Transaction


class Items:
    def __init__(
        self, database: Database, writer: Writer, current_facts: Callable[[], Facts], read_changes: Callable[[], None]
    ) -> None:
        self.search, self._read_changes = ItemSearch(database), read_changes
        self._database, self._writer, self._current_facts = database, writer, current_facts

    def find(self, caller: Caller, text: str, cursor: str, limit: int, include_hidden: bool = False) -> ItemPage:
        page = self._find(caller, text, cursor, limit, include_hidden)
        return {**page, "items": [self._as_seen_by(caller, item) for item in page["items"]]}

    def _find(self, caller: Caller, text: str, cursor: str, limit: int, include_hidden: bool) -> ItemPage:
        if text.strip():
            start, facts = catalogue.position_in(cursor), None
            # The catalogue can be searched before the first build.
            with suppress(NotReadyError):
                facts = self._current_facts()
            return self.search.find(text, start, limit, include_hidden, facts.listeners if facts else NO_LISTENERS)
        with self._database.read() as connection:
            if caller.is_trusted:
                return catalogue.list_items(connection, catalogue.position_in(cursor), limit, include_hidden)
            # The order in which items were added would show which of them came from one person's upload.
            return catalogue.list_items_by_id(connection, cursor, limit, include_hidden)

    def read(self, caller: Caller, item_id: str) -> Item:
        with self._database.read() as connection:
            return self._as_seen_by(caller, catalogue.read_item(connection, item_id))

    def put(self, caller: Caller, item_id: str, edit: ItemEdit) -> Item:
        def put_and_read(transaction: Transaction) -> Item:
            items.put_items(transaction, [{"id": item_id, **edit}])
            return catalogue.read_item(transaction.connection, item_id)

        item = self._writer.for_everyone(caller, put_and_read)
        # Prices change all day, and it is better that the writer wait for this than the next reader.
        self._read_changes()
        return item

    def delete(self, caller: Caller, item_id: str) -> None:
        caller.require_trust()
        with self._writer.alone(caller) as transaction:
            items.delete_item(transaction, item_id)

    def example_ids(self, count: int) -> list[str]:
        """The most popular, or the first by id if there is no model or too short a chart."""
        with suppress(NotReadyError):
            facts = self._current_facts()
            popular = [label[0] for key in facts.chart[:count].tolist() if (label := facts.item_labels[key])]
            if len(popular) == count:
                return popular
        return [item["id"] for item in self.find(STRANGER, "", "", count)["items"]]

    def _as_seen_by[Shown: ListedItem](self, caller: Caller, item: Shown) -> Shown:
        if not caller.is_trusted:
            item["attributes"] = self._database.config.shown_of(item["attributes"])
        return item
