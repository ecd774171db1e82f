"""A program with its weights, and everything that a build learned for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dualdiv.core.attributes import Schema
from dualdiv.inference.plan import NativeRule, Plan
from dualdiv.inference.program import Program, parse_program
from dualdiv.predicates.base import Hyperparameters, Learned
from dualdiv.predicates.style import Style
from dualdiv.predicates.trending import RISING
from dualdiv.sparse.arrays import Arrays
from dualdiv.sparse.rows import Rows


@dataclass(frozen=True, eq=False)
class Model:
    """`validation` holds nDCG@10 on the likes hidden while learning, and is empty if no weights were learned.

    `rivals` are the models of experiments' arms, by the names that the settings give them.
    """

    program: Program
    learned: Learned
    validation: dict[str, float]
    rivals: dict[str, Model] = field(default_factory=dict)

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.program)

    @property
    def styles_with_rivals(self) -> list[Style]:
        return [style for each in (self, *self.rivals.values()) for style in each.plan.styles]

    @cached_property
    def about_items(self) -> Model:
        """Only the rules that relate one item to another."""
        return self._only(lambda rule: bool(rule.style and rule.style.relates_items and not rule.traits))

    @cached_property
    def about_trends(self) -> Model:
        return self._only(lambda rule: rule.signals == ((RISING, False),) and not (rule.traits or rule.paths))

    @cached_property
    def about_repeats(self) -> Model:
        return self._only(lambda rule: "repeats" in rule.scopes)

    def _only(self, is_wanted: Callable[[NativeRule], bool]) -> Model:
        """With the prior."""
        kept = tuple(self.program.rules[rule.index] for rule in self.plan.rules if rule.is_prior or is_wanted(rule))
        model = replace(self, program=replace(self.program, rules=kept))
        model.plan.is_paper = False  # The paper's candidates come from a person's friends.
        return model

    @property
    def item_neighbours(self) -> Rows:
        return self.learned.rows["item_neighbours"]

    def to_notes(self) -> dict[str, Any]:
        schema = self.program.schema
        return {
            "name": self.program.name,
            "source": self.program.source,
            "schema": [dict(schema.types), sorted(schema.shown), dict(schema.conditions)],
            "weights": [rule.weight for rule in self.program.rules],
            "hyperparameters": self.learned.hyperparameters._asdict(),
            "scales": self.learned.scales,
            "items": [self.learned.item_count, self.learned.added_from, self.learned.young_from],
            "validation": self.validation,
            "rivals": {
                name: rival.to_notes() | {"arrays": self._stored_names(place, rival)}
                for place, (name, rival) in enumerate(self.rivals.items())
            },
        }

    def to_arrays(self) -> Arrays:
        arrays = dict(self.learned.arrays)
        for place, rival in enumerate(self.rivals.values()):
            names = self._stored_names(place, rival)
            arrays |= {names[name]: array for name, array in rival.learned.arrays.items()}
        return arrays

    def _stored_names(self, place: int, rival: Model) -> dict[str, str]:
        """What a rival learned just as this model did is stored once."""
        own = self.learned.arrays
        return {
            name: name if name in own and np.array_equal(own[name], array) else f"rival_{place}_{name}"
            for name, array in rival.learned.arrays.items()
        }

    @classmethod
    def from_notes(cls, arrays: Arrays, notes: dict[str, Any], persuasiveness: tuple[str, ...] = ()) -> Model:
        types, shown, conditions = notes["schema"]
        schema = Schema(types, frozenset(shown), conditions)
        program = parse_program(notes["source"], notes["name"], schema=schema).with_weights(notes["weights"])
        learned = Learned(arrays, Hyperparameters(**notes["hyperparameters"]), notes["scales"], *notes["items"])
        rivals = {
            name: cls.from_notes({own: arrays[stored] for own, stored in each["arrays"].items()}, each, persuasiveness)
            for name, each in notes["rivals"].items()
        }
        return cls(replace(program, persuasiveness=persuasiveness), learned, notes["validation"], rivals)
