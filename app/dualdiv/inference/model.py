"""A program with its weights, and everything that a build learned for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dualdiv.inference.plan import Plan
from dualdiv.inference.program import Program, parse_program
from dualdiv.predicates.base import Hyperparameters, Learned
from dualdiv.sparse.arrays import Arrays
from dualdiv.sparse.rows import Rows


@dataclass(frozen=True, eq=False)
class Model:
    """`validation` holds nDCG@10 on the likes hidden while learning, and is empty if no weights were learned."""

    program: Program
    learned: Learned
    validation: dict[str, float]

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.program)

    @cached_property
    def about_items(self) -> "Model":
        """Only the rules that relate one item to another."""
        kept = [
            rule
            for rule in self.plan.rules
            if rule.is_prior or (rule.style and rule.style.relates_items and not rule.traits)
        ]
        model = replace(
            self, program=replace(self.program, rules=tuple(self.program.rules[rule.index] for rule in kept))
        )
        model.plan.is_paper = False  # The paper's candidates come from a person's friends, and an item has none.
        return model

    @property
    def item_neighbours(self) -> Rows:
        return self.learned.rows["item_neighbours"]

    def to_notes(self) -> dict[str, Any]:
        return {
            "name": self.program.name,
            "source": self.program.source,
            "weights": [rule.weight for rule in self.program.rules],
            "hyperparameters": self.learned.hyperparameters._asdict(),
            "scales": self.learned.scales,
            "item_count": self.learned.item_count,
            "validation": self.validation,
        }

    @classmethod
    def from_notes(cls, arrays: Arrays, notes: dict[str, Any]) -> "Model":
        program = parse_program(notes["source"], notes["name"]).with_weights(notes["weights"])
        learned = Learned(arrays, Hyperparameters(**notes["hyperparameters"]), notes["scales"], notes["item_count"])
        return cls(program, learned, notes["validation"])
