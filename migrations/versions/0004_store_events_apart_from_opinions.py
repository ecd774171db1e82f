"""Store events with their times, and keep each pair's opinion apart from its plays."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_DAY = "CAST(86400000 AS BIGINT)"
_OF_THIS_PAIR = "FROM history h WHERE h.user_key = preferences.user_key AND h.item_key = preferences.item_key"


def _key(name: str, type_: type = sa.Integer) -> sa.Column[int]:
    return sa.Column(name, type_, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "events",
        _key("user_key"),
        _key("item_key"),
        _key("time", sa.BigInteger),
        _key("kind", sa.SmallInteger),
        _key("recorder"),
        sa.Column("count", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "event_kinds",
        _key("key", sa.SmallInteger),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sa.Column("consumes", sa.Boolean, nullable=False),
    )
    op.add_column("preferences", sa.Column("opinion", sa.SmallInteger))
    for name in ("opinion_time", "total", "summary", "summary_time"):
        op.add_column("preferences", sa.Column(name, sa.BigInteger))
    op.add_column("preferences", sa.Column("kinds", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("preferences", sa.Column("days", sa.Integer, nullable=False, server_default="0"))
    op.add_column("preferences", sa.Column("time", sa.BigInteger))
    op.add_column("preferences", sa.Column("last_kind", sa.SmallInteger))
    op.add_column("state", sa.Column("latest_time", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("builds", sa.Column("next_item_key", sa.Integer, nullable=False, server_default="0"))

    # No one can now tell which plays were totals, so the count stands as a summary that already includes any total or
    # history that is imported again. A kind that the plays explain was never an opinion.
    op.execute(
        f"""UPDATE preferences SET
            opinion = CASE WHEN rating IS NULL AND (kind = 1 AND plays > 0 OR kind = 3 AND plays IN (1, 2))
                THEN NULL ELSE kind END,
            kinds = CASE WHEN kind = 1 AND plays > 0 THEN 1 ELSE 0 END,
            summary = plays,
            summary_time = CASE WHEN plays IS NOT NULL
                THEN coalesce((SELECT (max(day) + 1) * {_DAY} - 1 {_OF_THIS_PAIR}), 0) END,
            days = (SELECT count(*) {_OF_THIS_PAIR} AND day > 0),
            time = (SELECT max(day) * {_DAY} {_OF_THIS_PAIR} AND day > 0),
            last_kind = (SELECT max(0) {_OF_THIS_PAIR} AND day > 0)"""
    )
    # A synced count covers all that its service had recorded until then.
    op.execute(
        f"UPDATE preferences SET summary_time = {int(time.time()) * 1000} WHERE summary IS NOT NULL AND user_key IN "
        "(SELECT \"key\" FROM users WHERE substr(id, 1, 7) = 'lastfm:' OR substr(id, 1, 13) = 'listenbrainz:')"
    )
    op.execute(f"INSERT INTO events SELECT user_key, item_key, day * {_DAY}, 0, 1, plays FROM history")
    op.drop_table("history")
    op.execute("UPDATE state SET latest_time = coalesce((SELECT max(time) FROM preferences), 0)")
    op.execute("UPDATE builds SET next_item_key = (SELECT next_item_key FROM state)")
