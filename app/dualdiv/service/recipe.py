"""How the last build was made: all that is needed to make it again."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, select

from dualdiv.inference.program import read_source
from dualdiv.predicates.base import Hyperparameters
from dualdiv.store import tables
from dualdiv.store.builds import has_builds, stored_recipe
from dualdiv.store.loading import read_state
from dualdiv.store.snapshots import Snapshots

DEFAULT_MODEL = "hybrid"
# A build reuses the hyperparameters until the data has grown or shrunk by this factor since they were tuned.
_RETUNE_AT = 2


class Tuning(BaseModel):
    """The hyperparameters that a search chose, as `sizes`, and how many preferences there were then."""

    sizes: dict[str, int | float]
    preferences: int

    @classmethod
    def of(cls, hyperparameters: Hyperparameters, preferences: int) -> Tuning:
        return cls(sizes=hyperparameters._asdict(), preferences=preferences)

    def suits(self, preferences: int) -> bool:
        is_whole = self.sizes.keys() == set(Hyperparameters._fields)
        return is_whole and 1 / _RETUNE_AT <= preferences / self.preferences <= _RETUNE_AT


class Recipe(BaseModel):
    name: str
    source: str
    keep_weights: bool = False
    tuned: Tuning | None = None

    @classmethod
    def of(cls, model: str, keep_weights: bool = False) -> Recipe:
        return cls(name=model, source=read_source(model), keep_weights=keep_weights)


def last_recipe(connection: Connection, snapshots: Snapshots) -> Recipe | None:
    """None if this database has never been built. The default model is the one of this version."""
    recipe = _recorded(connection, snapshots)
    if recipe and recipe.name == DEFAULT_MODEL:
        recipe.source = read_source(DEFAULT_MODEL)
    return recipe


def _recorded(connection: Connection, snapshots: Snapshots) -> Recipe | None:
    """The snapshot's own comes first, since several data folders may serve one database with different models."""
    notes: Any = snapshots.notes()
    with suppress(ValueError, LookupError, TypeError):
        if notes["database_id"] == read_state(connection).database_id:
            return Recipe.model_validate(notes["model"] | notes)
    if stored := stored_recipe(connection):
        return Recipe.model_validate_json(stored)
    return Recipe.of(DEFAULT_MODEL) if has_builds(connection) else None


def is_empty(connection: Connection) -> bool:
    return connection.scalar(select(tables.items.c.key).limit(1)) is None
