"""Solve a program with pslpython, the reference implementation. It takes any PSL program, and seconds per reader."""

import json
import subprocess
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dualdiv.core.errors import InvalidInputError, NotReadyError
from dualdiv.inference.atoms import observed_atoms, reader_key
from dualdiv.inference.grounding import Groundings
from dualdiv.inference.plan import Plan
from dualdiv.inference.syntax import Rule
from dualdiv.predicates.base import Query
from dualdiv.predicates.registry import WANTS
from dualdiv.sparse.arrays import Keys, Scores

SECONDS_PER_READER = 120

# On its defaults PSL stops up to 0.025 short of the optimum.
_OPTIONS = {
    "runtime.log.level": "OFF",
    "runtime.inference.output.results": False,
    "runtime.db.intids": True,
    "admmreasoner.epsilonrel": 3e-7,
    "admmreasoner.epsilonabs": 3e-9,
    "admmreasoner.maxiterations": 20000,
}

Problem = tuple[Plan, Query, Keys]


class PslEngine:
    def __init__(self) -> None:
        # Each JVM takes a gigabyte, so concurrent requests take turns.
        self._turn = threading.Lock()

    def check_java(self) -> None:
        """Starts it, since only JPype knows which runtime it will take, and whether that one is new enough."""
        self._run([])

    def solve(self, plan: Plan, query: Query, items: Keys, groundings: Groundings) -> Scores:
        return self.solve_all([(plan, query, items)])[0]

    def solve_all(self, problems: list[Problem]) -> list[Scores]:
        """One JVM serves them all."""
        configurations = [_configuration(*problem) for problem in problems if len(problem[2])]
        answers = iter(self._run(configurations) if configurations else ())
        solved = []
        for _, _, items in problems:
            values = {int(atom["arguments"][1]): atom["value"] for atom in next(answers)} if len(items) else {}
            solved.append(
                np.array([values[item] for item in items.tolist()], np.float64).round(9)
            )  # Its zeros are 1e-20.
        return solved

    def _run(self, configurations: list[dict[str, Any]]) -> list[Any]:
        limit = SECONDS_PER_READER * max(1, len(configurations))
        with self._turn, tempfile.TemporaryDirectory(prefix="dualdiv-psl-") as folder:
            source, destination = Path(folder, "in.json"), Path(folder, "out.json")
            source.write_text(json.dumps(configurations), encoding="utf-8")
            command = [sys.executable, "-m", "dualdiv.inference.psl_worker", str(source), str(destination)]
            try:
                status = subprocess.run(command, cwd=folder, capture_output=True, timeout=limit).returncode
            except subprocess.TimeoutExpired:
                raise NotReadyError(f"pslpython did not finish within {limit} seconds.") from None
            if not destination.exists():
                raise NotReadyError(f"pslpython stopped with status {status}. It may have run out of memory.")
            outcome: dict[str, list[Any]] = json.loads(destination.read_bytes())
        if "no_java" in outcome:
            # JPype's classes would load on Java 9, but 11 is the oldest that it supports.
            raise NotReadyError(
                f"The psl engine needs Java, and {outcome['no_java'][0]}. Point JAVA_HOME at Java 11 or later, or "
                "install it: `apt install default-jre-headless` on Debian and Ubuntu, or `brew install --cask temurin` "
                "on macOS. The native engine needs none."
            )
        if "error" in outcome:
            raise InvalidInputError(f"pslpython could not run this program: {outcome['error'][0]}")
        return outcome["atoms"]


def _configuration(plan: Plan, query: Query, items: Keys) -> dict[str, Any]:
    predicates = {
        predicate.name: {"types": ["UniqueIntID"] * len(predicate.sorts), "observations": _as_text(atoms)}
        for predicate, atoms in observed_atoms(plan, query, items).items()
    }
    predicates[WANTS.name]["targets"] = _as_text([[reader_key(query), item] for item in items.tolist()])
    return {"options": _OPTIONS, "rules": _distinct_rules(plan), "predicates": predicates}


def _distinct_rules(plan: Plan) -> list[str]:
    """PSL silently drops a rule that repeats another, so their weights are added up here."""
    rules: dict[object, Rule] = {}
    for rule in plan.program.rules:
        is_plain = rule.head and rule.weight is not None and not rule.compares_variables
        key = (frozenset(rule.body), frozenset(rule.head), rule.squared) if is_plain else len(rules)
        rules[key] = replace(rule, weight=(rule.weight or 0) + (rules[key].weight or 0)) if key in rules else rule
    return [rule.for_psl.text for rule in rules.values()]


def _as_text(atoms: list[Any]) -> list[Any]:
    return [list(map(str, atom)) for atom in atoms]
