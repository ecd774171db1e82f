"""The schema. Rows refer to each other by integer keys that are never reused, so a key is also an array index.

There are no foreign keys: writers take turns (see `Database.write`), and checking them row by row would
more than halve the speed of an import.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
)

SCHEMA_VERSION = "0006"

# Stands where a key must, for a user who does not exist.
NOBODY = -1

metadata = MetaData()


def _key(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


# One row. `version` counts changed rows, and `changes` is complete for every version above `log_start`.
# `mark` is a random number that every write replaces.
state = Table(
    "state",
    metadata,
    Column("database_id", Text, primary_key=True),
    Column("domain", Text),
    Column("version", BigInteger, nullable=False),
    Column("log_start", BigInteger, nullable=False),
    Column("next_user_key", Integer, nullable=False),
    Column("next_item_key", Integer, nullable=False),
    Column("mark", BigInteger, nullable=False, server_default="0"),
    Column("latest_time", BigInteger, nullable=False, server_default="0"),
)

# `recipe` is JSON, which a build stores once it has finished. A lost snapshot is built again from it.
builds = Table(
    "builds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("started_at", BigInteger, nullable=False),
    Column("recipe", Text),
    Column("next_item_key", Integer, nullable=False, server_default="0"),
)

# `touched` is an array of keys: see `store.changes`.
changes = Table(
    "changes",
    metadata,
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("previous_mark", BigInteger, nullable=False),
    Column("subject", SmallInteger, nullable=False),
    Column("touched", LargeBinary, nullable=False),
)

# For `muted`, see `store.mutes`; for `life`, `source` and `opt_out`, see `store.identity`.
users = Table(
    "users",
    metadata,
    _key("key"),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("public", Boolean, nullable=False),
    Column("muted", Text, nullable=False, server_default=""),
    Column("life", BigInteger, nullable=False, server_default="0"),
    Column("source", Text, nullable=False, server_default="unrecorded"),
    Column("opt_out", SmallInteger, nullable=False, server_default="0"),
    Column("attributes", Text),
)

# The ids that have been erased. None of them is in `users`.
erasures = Table(
    "erasures",
    metadata,
    Column("hash_key", Text, primary_key=True),
    Column("id_hash", Text, primary_key=True),
    sqlite_with_rowid=False,
)

# `listeners` and `plays` are the figures that `provider` publishes, not counts of our own users.
# `added_by_key` is the user whose own data brought the item in, until a catalogue describes it.
items = Table(
    "items",
    metadata,
    _key("key"),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("search_name", Text, nullable=False),
    Column("mbid", Text),
    Column("hidden", Boolean, nullable=False, server_default="0"),
    Column("provider", Text),
    Column("listeners", BigInteger),
    Column("plays", BigInteger),
    Column("added_by_key", Integer),
    Column("attributes", Text),
)

# The type of each name in the JSON objects that `users` and `items` hold as `attributes`. `owner` is one of those two.
attribute_types = Table(
    "attribute_types",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("type", Text, nullable=False),
)

# All that is known of one user and item, as `store.tally` works it out. `kind`, `plays` and `days` are its results.
# `opinion` and `rating` are what the user said, at `opinion_time`. `total` is plays that came with no time.
# `summary` is a count that includes the total and every event up to `summary_time`. `kinds` has a bit for each kind of
# our own events, and `time` and `last_kind` are those of the latest sign of interest.
# An `ignored` like is kept, and its item is not recommended, but it is neither scored nor named.
preferences = Table(
    "preferences",
    metadata,
    _key("user_key"),
    _key("item_key"),
    Column("kind", SmallInteger, nullable=False),
    Column("plays", BigInteger),
    Column("rating", Double),
    Column("ignored", Boolean, nullable=False, server_default="0"),
    Column("opinion", SmallInteger),
    Column("opinion_time", BigInteger),
    Column("total", BigInteger),
    Column("summary", BigInteger),
    Column("summary_time", BigInteger),
    Column("kinds", BigInteger, nullable=False, server_default="0"),
    Column("days", Integer, nullable=False, server_default="0"),
    Column("time", BigInteger),
    Column("last_kind", SmallInteger),
    sqlite_with_rowid=False,
)

# One direction per row: a mutual friendship is two rows.
friends = Table("friends", metadata, _key("user_key"), _key("friend_key"), sqlite_with_rowid=False)

# Links that wait for the other user: see `store.friends`. `friend_key` may be `NOBODY`.
friend_requests = Table(
    "friend_requests",
    metadata,
    _key("user_key"),
    Column("id_hash", Text, primary_key=True),
    Column("friend_key", Integer, nullable=False),
    Index("ix_friend_requests_pair", "friend_key", "user_key"),
    sqlite_with_rowid=False,
)

# See `store.counts`. A user's friends include their requests.
preference_counts, friend_counts = (
    Table(name, metadata, _key("user_key"), Column("total", Integer, nullable=False), info={"of": counted})
    for name, counted in (("preference_counts", "preferences"), ("friend_counts", "friends"))
)

item_tags = Table(
    "item_tags",
    metadata,
    _key("item_key"),
    Column("tag", Text, primary_key=True),
    Column("weight", Double, nullable=False),
    sqlite_with_rowid=False,
)

similarities = Table(
    "similarities",
    metadata,
    _key("item_key"),
    Column("other_key", Integer, primary_key=True, autoincrement=False, index=True),
    Column("provider", Text, primary_key=True),
    Column("score", Double, nullable=False),
    sqlite_with_rowid=False,
)

# What people did. For `time`, `kind` and `recorder`, see `core.events`.
events = Table(
    "events",
    metadata,
    _key("user_key"),
    _key("item_key"),
    Column("time", BigInteger, primary_key=True, autoincrement=False),
    Column("kind", SmallInteger, primary_key=True, autoincrement=False),
    _key("recorder"),
    Column("count", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# See `store.kinds`.
event_kinds = Table(
    "event_kinds",
    metadata,
    Column("key", SmallInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("weight", Double, nullable=False),
    Column("consumes", Boolean, nullable=False),
)

# The ids of the events already counted, so that a retry adds nothing.
play_receipts = Table(
    "play_receipts",
    metadata,
    _key("user_key"),
    Column("event_id", Text, primary_key=True),
    Column("received_at", BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)
