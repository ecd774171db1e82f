"""What a database holds, by outside ids, read without the code under test."""

from sqlalchemy import text

from dualdiv.vocabulary import Kind


def query(database, sql):
    with database.read() as connection:
        return [tuple(row) for row in connection.execute(text(sql))]


def preferences(database, item="id"):
    """{(user id, item id or name): (kind, plays, rating)}"""
    rows = query(
        database,
        f"SELECT u.id, i.{item}, p.kind, p.plays, p.rating FROM preferences p "
        "JOIN users u ON u.key = p.user_key JOIN items i ON i.key = p.item_key",
    )
    return {(user, item): (Kind(kind).name.lower(), plays, rating) for user, item, kind, plays, rating in rows}


def plays(database, item="id"):
    return {pair: values[1] for pair, values in preferences(database, item).items()}


def tags(database):
    rows = query(database, "SELECT i.id, t.tag, t.weight FROM item_tags t JOIN items i ON i.key = t.item_key")
    return {(item, tag): weight for item, tag, weight in rows}


def friends(database):
    return set(
        query(
            database,
            "SELECT a.id, b.id FROM friends f JOIN users a ON a.key = f.user_key JOIN users b ON b.key = f.friend_key",
        )
    )


def names(database):
    return dict(query(database, "SELECT id, name FROM items ORDER BY key"))


def everything(database):
    """Every row that an import can write, and the counters that it moves."""
    tables = ["users", "items", "preferences", "history", "item_tags", "friends", "similarities", "play_receipts"]
    found = {table: sorted(query(database, f"SELECT * FROM {table}"), key=repr) for table in tables}
    return found | {"state": query(database, "SELECT domain, version, next_user_key, next_item_key FROM state")}
