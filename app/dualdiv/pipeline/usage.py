"""How much each rule counts in the lists that people really get."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dualdiv.core.options import ListOptions
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.solver import pulls
from dualdiv.pipeline.recommender import Recommender

SAMPLE = 300


class Usage(NamedTuple):
    """As `core.replies.RuleSummary` describes them."""

    share: float | None = None
    fires: float | None = None
    reaches: float | None = None


def sample_readers(facts: Facts) -> list[ReaderProfile]:
    users = np.flatnonzero(facts.preferences["kind"].lengths()[: facts.user_count])
    return [
        ReaderProfile.of_user(facts, user) for user in np.random.default_rng(0).permutation(users)[:SAMPLE].tolist()
    ]


def rule_usage(recommender: Recommender, readers: Iterable[ReaderProfile]) -> list[Usage]:
    """For each rule of the program. The prior, rules for repeats, and a program for pslpython have no figures."""
    plan, options = recommender.model.plan, ListOptions()
    usage, shares, reached = [Usage()] * len(plan.program.rules), [], []
    is_against = plan.signed_weights[:, None] < 0
    for profile in () if plan.obstacles else readers:
        ranking, positions, *_ = recommender.choose(profile, options)
        terms = np.abs(
            pulls(*ranking.groundings[:2], plan.signed_weights, ranking.columns[positions], ranking.scores[positions])
        )
        # At the solution, the rules for an item and those against it pull equally hard.
        shares.append(terms / (terms * is_against).sum(axis=0).clip(min=1e-300))
        reached.append((ranking.groundings.counts * ranking.groundings.truths).any(axis=1))
    if shares and (listed := np.concatenate(shares, axis=1)).size:
        for rule, row, reach in zip(plan.rules, listed, np.mean(reached, axis=0), strict=True):
            if not (rule.is_prior or "repeats" in rule.scopes):
                usage[rule.index] = Usage(*(round(float(each), 4) for each in (row.mean(), (row > 0).mean(), reach)))
    return usage
