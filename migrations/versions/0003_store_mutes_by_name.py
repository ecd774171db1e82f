"""Store muted styles by name, and record the domain of a database that has been taken for music."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# Each bit of the old column, from the lowest.
_STYLES = (
    "provider_similarity",
    "co_listening",
    "similar_tags",
    "popularity",
    "shared_tags",
    "friends",
    "similar_users",
    "latent_taste",
)


def upgrade() -> None:
    op.execute("ALTER TABLE users RENAME COLUMN muted TO muted_bits")
    op.add_column("users", sa.Column("muted", sa.Text(), server_default="", nullable=False))
    names = " || ".join(
        f"CASE WHEN muted_bits & {1 << bit} > 0 THEN '|{name}' ELSE '' END" for bit, name in enumerate(_STYLES)
    )
    op.execute(f"UPDATE users SET muted = substr({names}, 2) WHERE muted_bits <> 0")
    op.drop_column("users", "muted_bits")
    # One that was filled over REST never said what its items are, and was worded as music.
    op.execute("UPDATE state SET domain = 'music' WHERE domain IS NULL AND next_item_key > 0")
