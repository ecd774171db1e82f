"""The page served at the root."""
