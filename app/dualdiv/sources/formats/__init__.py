"""File formats: how each is recognised and read."""
