"""`dualdiv check`."""

from typing import Annotated

import typer
lazy import numpy as np

from dualdiv.core.errors import DualDivError, InvalidInputError
from dualdiv.core.settings import Settings
lazy from dualdiv.facts.profile import ReaderProfile
lazy from dualdiv.inference.agreement import TOLERANCE, compare_engines
lazy from dualdiv.predicates.base import Query
lazy from dualdiv.service.service import Service


def command(
    users: Annotated[int, typer.Option(min=1, max=1000, help="How many users to sample.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the sample.")] = 0,
) -> None:
    """Score a sample of users with the native engine and with pslpython, and print their largest difference."""
    recommender = Service(Settings()).recommender()
    facts, model = recommender.facts, recommender.model
    if model.plan.obstacles:
        raise InvalidInputError(
            f"Only pslpython can run this model, so there is nothing to compare. {model.plan.obstacles[0]}."
        )
    sample = np.random.default_rng(seed).permutation(np.flatnonzero(facts.like_counts))[:users].tolist()
    found = compare_engines(
        [(model.plan, Query(facts, model.learned, ReaderProfile.of_user(facts, user))) for user in sample]
    )
    if not found.scores:
        raise InvalidInputError("No sampled user has a candidate, so there is nothing to compare.")
    print(f"{len(sample)} users, {found.scores:,} scores from {found.lowest:.4f} to {found.highest:.4f}.")
    print(f"Largest difference between the engines: {found.largest_difference:.2e}")
    if found.largest_difference > TOLERANCE:
        raise DualDivError(f"The engines differ by more than {TOLERANCE:g}.")
