"""Log each write's keys in one row, record how each build was made, and keep each user's identity and erasure."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _log_changes_by_write()
    _keep_identities()
    _trace_personal_items()
    _keep_counts()


def _log_changes_by_write() -> None:
    # The log only serves snapshots of the old format, which are built again.
    op.drop_table("changes")
    op.create_table(
        "changes",
        sa.Column("version", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("previous_mark", sa.BigInteger(), nullable=False),
        sa.Column("subject", sa.SmallInteger(), nullable=False),
        sa.Column("touched", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.add_column("state", sa.Column("mark", sa.BigInteger(), server_default="0", nullable=False))
    op.execute(sa.text("UPDATE state SET log_start = version, mark = :mark").bindparams(mark=secrets.randbits(63)))
    op.add_column("builds", sa.Column("recipe", sa.Text(), nullable=True))


def _keep_identities() -> None:
    op.add_column("users", sa.Column("life", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column("users", sa.Column("source", sa.Text(), server_default="unrecorded", nullable=False))
    op.add_column("users", sa.Column("opt_out", sa.SmallInteger(), server_default="0", nullable=False))
    random = "random()" if op.get_bind().dialect.name == "sqlite" else "CAST(random() * 9e18 AS BIGINT)"
    op.execute(f"UPDATE users SET life = {random}")
    # Opt-outs were not recorded. Where anyone has been made public, any private user may have asked to be.
    op.execute("UPDATE users SET opt_out = 2 WHERE NOT public AND EXISTS (SELECT 1 FROM users WHERE public)")
    op.create_table(
        "erasures",
        sa.Column("hash_key", sa.Text(), nullable=False),
        sa.Column("id_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hash_key", "id_hash"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "friend_requests",
        sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id_hash", sa.Text(), nullable=False),
        sa.Column("friend_key", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "id_hash"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_friend_requests_pair", "friend_requests", ["friend_key", "user_key"])


def _trace_personal_items() -> None:
    """An item with a made-up id, which is in someone's history and which nothing describes, came in with a history."""
    op.add_column("items", sa.Column("added_by_key", sa.Integer(), nullable=True))
    op.execute(
        sa.text(
            "UPDATE items SET added_by_key = played.user_key "
            "FROM (SELECT item_key, min(user_key) AS user_key FROM history GROUP BY item_key) AS played "
            "WHERE played.item_key = items.key AND substr(id, 1, 5) = :made_up AND provider IS NULL AND NOT hidden "
            "AND NOT EXISTS (SELECT 1 FROM item_tags WHERE item_key = items.key) "
            "AND NOT EXISTS (SELECT 1 FROM similarities WHERE item_key = items.key) "
            "AND NOT EXISTS (SELECT 1 FROM similarities WHERE other_key = items.key)"
        ).bindparams(made_up="name:")
    )


def _keep_counts() -> None:
    for name, counted in (("preference_counts", "preferences"), ("friend_counts", "friends")):
        op.create_table(
            name,
            sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
            sa.Column("total", sa.Integer(), nullable=False),
            sa.PrimaryKeyConstraint("user_key"),
        )
        op.execute(f"INSERT INTO {name} SELECT user_key, count(*) FROM {counted} GROUP BY user_key")
    op.create_index("ix_play_receipts_received_at", "play_receipts", ["received_at"])
