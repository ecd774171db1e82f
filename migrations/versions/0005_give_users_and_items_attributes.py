"""Give users and items attributes."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("users", "items"):
        op.add_column(table, sa.Column("attributes", sa.Text(), nullable=True))
    op.create_table(
        "attribute_types",
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("type", sa.Text(), nullable=False),
    )
