"""Create the tables."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "builds",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "changes",
        sa.Column("version", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("is_item", sa.Boolean(), nullable=False),
        sa.Column("key", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("version", "is_item", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "friends",
        sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("friend_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("user_key", "friend_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "history",
        sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("plays", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "item_key", "day"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "item_tags",
        sa.Column("item_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("item_key", "tag"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "items",
        sa.Column("key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("search_name", sa.Text(), nullable=False),
        sa.Column("mbid", sa.Text(), nullable=True),
        sa.Column("hidden", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("provider", sa.Text(), nullable=True),
        sa.Column("listeners", sa.BigInteger(), nullable=True),
        sa.Column("plays", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
    )
    op.create_table(
        "play_receipts",
        sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "event_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "preferences",
        sa.Column("user_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.SmallInteger(), nullable=False),
        sa.Column("plays", sa.BigInteger(), nullable=True),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("ignored", sa.Boolean(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("user_key", "item_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "similarities",
        sa.Column("item_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("other_key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("item_key", "other_key", "provider"),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("similarities", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_similarities_other_key"), ["other_key"], unique=False)

    op.create_table(
        "state",
        sa.Column("database_id", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("log_start", sa.BigInteger(), nullable=False),
        sa.Column("next_user_key", sa.Integer(), nullable=False),
        sa.Column("next_item_key", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("database_id"),
    )
    op.create_table(
        "users",
        sa.Column("key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("public", sa.Boolean(), nullable=False),
        sa.Column("muted", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
    )

    op.execute(
        sa.text(
            "INSERT INTO state (database_id, version, log_start, next_user_key, next_item_key) VALUES (:id, 0, 0, 0, 0)"
        ).bindparams(id=uuid.uuid4().hex)
    )
