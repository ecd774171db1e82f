"""The tables of the impression log. They name a user by id, since a key means nothing outside the main tables."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, MetaData, SmallInteger, Table, Text

metadata = MetaData()

# `served` is the body of the list's id: see `impressions.list_ids`. `seen` is a JSON object that has the index of each
# item that was shown, with the kinds of event that it led to.
# `has_response` says whether one of those was positive, and `is_success` whether one was its trial's goal.
shown_lists = Table(
    "dualdiv_shown_lists",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("nonce", BigInteger, primary_key=True, autoincrement=False),
    Column("time", BigInteger, nullable=False, index=True),
    Column("served", LargeBinary, nullable=False),
    Column("seen", Text, nullable=False),
    Column("has_response", Boolean, nullable=False),
    Column("is_success", Boolean, nullable=False),
)

# Writers lock a user's row here before they read anything else of that user's. For `fatigue`, see `facts.fatigue`.
viewers = Table(
    "dualdiv_viewers",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("time", BigInteger, nullable=False, index=True),
    Column("fatigue", LargeBinary, nullable=False),
)

# All that an experiment's report reads, so that its cost grows with users and not with impressions.
trial_totals = Table(
    "dualdiv_trial_totals",
    metadata,
    Column("trial", BigInteger, primary_key=True, autoincrement=False),
    Column("user_id", Text, primary_key=True, index=True),
    Column("arm", SmallInteger, nullable=False),
    Column("lists", Integer, nullable=False),
    Column("successes", Integer, nullable=False),
    Column("time", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# For each day in UTC, how many lists and items a user was shown, and how many of the lists led to a positive event.
daily_totals = Table(
    "dualdiv_daily_totals",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("user_id", Text, primary_key=True, index=True),
    Column("lists", Integer, nullable=False),
    Column("impressions", Integer, nullable=False),
    Column("responses", Integer, nullable=False),
    sqlite_with_rowid=False,
)
