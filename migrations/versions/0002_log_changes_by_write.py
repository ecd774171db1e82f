"""Log each write's keys in one row, mark each moment of the database, and record how each build was made."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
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
