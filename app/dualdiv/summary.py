"""What a snapshot's model is, for people to read."""

from typing import Any

from dualdiv.inference.model import Model
from dualdiv.replies import ModelSummary
from dualdiv.training.train import uses_sizes


def summarise(model: Model, notes: dict[str, Any]) -> ModelSummary:
    styles = {rule.index: rule.style for rule in model.plan.rules}
    return {
        "name": model.program.name,
        "domain": notes["facts"]["domain"],
        "built_at": notes["built_at"],
        "build_seconds": notes["build_seconds"],
        "rules": [
            {"text": rule.text, "description": rule.description, "weight": rule.weight, "style": styles.get(index)}
            for index, rule in enumerate(model.program.rules)
        ],
        "needs_psl": model.plan.obstacles,
        "sizes": model.learned.sizes._asdict() if uses_sizes(model.program) else {},
        "validation": model.validation,
    }
