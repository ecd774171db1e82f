"""Take the punctuation out of the names that search compares."""

import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# A copy of the rules as they were at this version, so that a later change to them does not change this step.
_RESPELLED = {"&": "and", "#": "#", **dict.fromkeys(".'‘’ʼ`", "")}
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})


def upgrade() -> None:
    items = sa.table("items", sa.column("key"), sa.column("search_name"))
    connection = op.get_bind()
    stored = connection.execute(sa.select(items.c.key, items.c.search_name)).all()
    changed = [{"item": key, "respelled": new} for key, old in stored if (new := _respelled(old)) != old]
    if changed:
        statement = items.update().where(items.c.key == sa.bindparam("item"))
        connection.execute(statement.values(search_name=sa.bindparam("respelled")), changed)


def _respelled(name: str) -> str:
    letters = (_RESPELLED.get(each, " " if unicodedata.category(each)[0] == "P" else each) for each in name)
    return " ".join("".join(letters).translate(_PLAIN_LETTERS).split()) or name
