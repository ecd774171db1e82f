"""The database, which is the truth, and the snapshots derived from it."""
