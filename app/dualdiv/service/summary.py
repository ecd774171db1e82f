"""What a snapshot's model is, for people to read."""

from collections.abc import Callable, Sequence
from typing import Any

from dualdiv.core.config import Config
from dualdiv.core.replies import ModelSummary, RuleSummary
from dualdiv.inference.model import Model
from dualdiv.training.train import uses_hyperparameters


def summarise(model: Model, notes: dict[str, Any], config: Config, stored_domain: str) -> ModelSummary:
    domain = config.domain_of(stored_domain)
    words = config.words_of(domain)
    unused = () if notes["facts"]["now"] else ("memory", "pause")
    sizes = {name: value for name, value in model.learned.hyperparameters._asdict().items() if name not in unused}
    return {
        "name": model.program.name,
        "domain": domain,
        "built_at": notes["built_at"],
        "build_seconds": notes["build_seconds"],
        "rules": rule_summaries(model, notes["usage"], words.fill),
        "needs_psl": model.plan.obstacles,
        "sizes": sizes if uses_hyperparameters(model.program) else {},
        "validation": model.validation,
    }


def rule_summaries(model: Model, usage: Sequence[Sequence[Any]], in_words: Callable[[str], str]) -> list[RuleSummary]:
    styles = {rule.index: rule.style.name for rule in model.plan.rules if rule.style}
    return [
        {
            "text": rule.text,
            "description": in_words(rule.description),
            "weight": rule.weight,
            "style": styles.get(index),
            "against": len(rule.head) == 1 and rule.head[0].negated,
            "share": share,
            "fires": fires,
            "reaches": reaches,
        }
        for index, (rule, (share, fires, reaches)) in enumerate(zip(model.program.rules, usage, strict=True))
    ]
