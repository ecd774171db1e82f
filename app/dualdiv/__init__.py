"""An explainable recommender: diversified lists, with true reasons for each item."""

from dualdiv.core.errors import DualDivError, InvalidInputError, NotFoundError, NotReadyError
lazy from dualdiv.library.engine import DualDiv

__all__ = ["DualDiv", "DualDivError", "InvalidInputError", "NotFoundError", "NotReadyError"]
