import os

import pytest


def need(found, reason):
    """Skip on a laptop that lacks a program, but fail in CI, which must have installed it."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return found
