import csv
from collections import defaultdict
from contextlib import closing

import orjson
import pytest
from sqlalchemy import insert

from dualdiv.core.errors import InvalidInputError, NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import export_tables
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store import tables
from dualdiv.store.database import Database
from tests.sources import stored

AWKWARD = ["=1+1", "'=1+1", "-3", "@x", " =x", " padded ", 'a,"b"\r\nc', "cr\r", "007", "7.0", "NA", "\\.", "宇多田"]

MUTES = ["", "co_listening|friends", "friends|a_style_that_is_gone"]


def fill(database):
    """Every column gets values that a careless format would change."""
    rows = defaultdict(list)
    with database.write() as transaction:
        transaction.claim_domain("films")
        keys = transaction.new_user_keys(len(AWKWARD))
        transaction.new_item_keys(len(AWKWARD))
        for key, text in zip(keys, AWKWARD, strict=True):
            odd, other = bool(key % 2), keys[key - keys.start - 1]
            maybe = (lambda value: value) if odd else (lambda value: None)
            values = {"code": text.strip(), "day": "2024-01-01", "regions": ["a|b", "=1"], "size": key + 0.5}
            values = maybe(orjson.dumps(values).decode())
            opt_out = 0 if odd else key % 3
            rows[tables.users].append((key, text, maybe(text), odd, MUTES[key % 3], key, text, opt_out, values))
            rows[tables.items].append(
                (key, text, text, "", maybe(text), odd, maybe(text), maybe(10**12), maybe(0), None, values)
            )
            rows[tables.erasures].append((f"{key % 2}e5", f"00{key}"))
            kind, time, total = 1 + key % 3, 1_700_000_000_123 + key, key if odd else None
            said = maybe(key / 3 - 1), key % 3 == 0, kind, maybe(time), total
            summed = (None, None) if odd else (50, time - 1)
            plays = 3 + (total or summed[0])
            rows[tables.preferences].append((key, other, kind, plays, *said, *summed, 1 + 2**16, 1, time + 5, 16))
            rows[tables.events] += [(key, other, time, 0, key, 3), (key, other, 0, 16, 0, 2)]
            rows[tables.friends].append((key, other))
            rows[tables.item_tags].append((key, "=a|b, c", key / 7))
            rows[tables.similarities].append((key, other, text, 1 / (key + 3)))
            rows[tables.play_receipts].append((key, text, 1_700_000_000 + key))
        rows[tables.event_kinds].append((16, "wishlist", 0.25, False))
        types = {"code": "text", "day": "text", "regions": "list", "size": "number"}
        rows[tables.attribute_types] = [(owner, *each) for owner in ("items", "users") for each in types.items()]
        for table, values in rows.items():
            transaction.connection.execute(insert(table).values(values))


def comparable(database):
    found = stored.everything(database)
    found["items"] = [row[:3] + row[4:] for row in found["items"]]
    # A user starts a new life in a new database, so that no token outlasts the move.
    found["users"] = [row[:4] + row[5:] for row in found["users"]]
    return found | {"state": found["state"][0][0]}


def test_everything_survives_a_trip_through_each_database(store, postgres_url, tmp_path):
    fill(store)
    source = store
    with (
        closing(Database(Settings(data_dir=tmp_path, database_url=postgres_url))) as postgres,
        closing(Database(Settings(data_dir=tmp_path / "last"))) as sqlite,
    ):
        for target in (postgres, sqlite):
            export_tables(source, tmp_path / "out")
            write_batches(target, read_paths([tmp_path / "out"], ImportOptions())[0])
            assert comparable(target) == comparable(store)
            source = target


def test_no_exported_cell_is_a_formula(store, dualdiv, tmp_path):
    fill(store)
    assert "users.csv: 13 rows" in dualdiv("export", tmp_path / "out")
    with (tmp_path / "out" / "users.csv").open(encoding="utf-8", newline="") as stream:
        ids = [row["user_id"] for row in csv.DictReader(stream)]
    assert ids[:6] == ["'=1+1", "''=1+1", "'-3", "'@x", "' =x", " padded "]


def test_an_export_overwrites_nothing_else(store, write, tmp_path):
    with pytest.raises(NotReadyError, match="dualdiv import"):
        export_tables(store, tmp_path / "out")
    fill(store)
    own = write("users.csv", "mine")
    with pytest.raises(InvalidInputError, match="is in use"):
        export_tables(store, own.parent)
    assert own.read_text() == "mine"
