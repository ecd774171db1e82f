"""An experiment's report: the figures of its arms, and what may be concluded from them."""

from collections.abc import Sequence

from dualdiv.core.findings import ArmReport, ExperimentReport
from dualdiv.impressions import statistics
from dualdiv.impressions.disclosure import disclosable
from dualdiv.impressions.statistics import Sums
from dualdiv.impressions.trials import Trial


def report_of(trial: Trial, sums: Sequence[Sums], crowd: int) -> ExperimentReport:
    """`sums` has one entry for each arm. Nothing is worked out from an arm that is hidden, but for the split."""
    users = {index: arm.users for index, arm in enumerate(sums)}
    shown = disclosable(users, lambda parts: sum(users[index] for index in users.keys() - parts), crowd)
    arms = [arm if index in shown else Sums() for index, arm in enumerate(sums)]
    is_as_planned, winner = statistics.is_split_as_planned(sums), statistics.winner_of(arms, trial.gain)
    report: ExperimentReport = {
        "name": trial.name,
        "scenario": trial.scenario or None,
        "goal": list(trial.goal),
        "planned_gain": trial.gain,
        "is_running": trial.is_running,
        "arms": [_arm_report(trial, arms, index) for index in range(len(arms))],
        "split": {
            "is_as_planned": is_as_planned,
            "p_value": statistics.split_p_value(sums) if len(shown) == len(sums) else None,
        },
        "winner": None if winner is None else trial.arms[winner],
        "users_needed": statistics.users_needed(arms, trial.gain) if winner is None and is_as_planned else None,
        "text": "",
    }
    report["text"] = _conclusion(report, crowd)
    return report


def _arm_report(trial: Trial, arms: Sequence[Sums], index: int) -> ArmReport:
    name, arm, first = trial.arms[index], arms[index], arms[0]
    if not arm.users:
        return {"name": name, "users": None, "lists": None, "successes": None, "rate": None, "gain": None}
    return {
        "name": name,
        "users": arm.users,
        "lists": round(arm.shown),
        "successes": round(arm.successes),
        "rate": statistics.rate_at_any_look(arm),
        "gain": statistics.gain_over(first, arm, trial.gain, len(arms)) if index and first.users else None,
    }


def _conclusion(report: ExperimentReport, crowd: int) -> str:
    paused = (
        "" if report["is_running"] else "It is not running, since an arm's model is not built: run `dualdiv build`. "
    )
    return paused + _verdict(report, crowd)


def _verdict(report: ExperimentReport, crowd: int) -> str:
    if not report["split"]["is_as_planned"]:
        return (
            "The arms differ in users by more than chance allows, so their rates cannot be compared. "
            "Check that every arm's lists are shown and their impressions reported."
        )
    rates = sorted(((arm["rate"]["value"], arm["name"]) for arm in report["arms"] if arm["rate"]), reverse=True)
    if report["winner"] is not None:
        (best, winner), (second, runner_up) = rates[:2]
        goal = " or ".join(report["goal"]) or "positive"
        return (
            f"Arm {winner} wins: {best:.1%} of its lists led to {'an' if goal[0] in 'aeiou' else 'a'} {goal} event, "
            f"against {second:.1%} for arm {runner_up}. This holds however often the report has been read."
        )
    gain, needed = f"{report['planned_gain'] * 100:g}%", report["users_needed"]
    if not needed:
        return (
            f"No arm is ahead of all the others, although there are enough users to find a gain of {gain}. "
            "Any lead is probably smaller than that."
        )
    more = f"{needed:,} more user{'s' * (needed > 1)}"
    if len(rates) < len(report["arms"]):
        return f"No winner yet: an arm has fewer than {crowd} users. At a guess, a gain of {gain} needs {more}."
    return f"No winner yet. About {more} would find a gain of {gain}, nine times in ten."
