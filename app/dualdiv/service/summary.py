"""What a snapshot's model is, for people to read."""

from typing import Any

from dualdiv.core.config import Config
from dualdiv.core.replies import ModelSummary
from dualdiv.inference.model import Model
from dualdiv.training.train import uses_hyperparameters


def summarise(model: Model, notes: dict[str, Any], config: Config, stored_domain: str) -> ModelSummary:
    domain = config.domain_of(stored_domain)
    words = config.words_of(domain)
    styles = {rule.index: rule.style.name for rule in model.plan.rules if rule.style}
    unused = () if notes["facts"]["now"] else ("memory", "pause")
    sizes = {name: value for name, value in model.learned.hyperparameters._asdict().items() if name not in unused}
    return {
        "name": model.program.name,
        "domain": domain,
        "built_at": notes["built_at"],
        "build_seconds": notes["build_seconds"],
        "rules": [
            {
                "text": rule.text,
                "description": words.fill(rule.description),
                "weight": rule.weight,
                "style": styles.get(index),
            }
            for index, rule in enumerate(model.program.rules)
        ],
        "needs_psl": model.plan.obstacles,
        "sizes": sizes if uses_hyperparameters(model.program) else {},
        "validation": model.validation,
    }
