"""What the impressions add up to, for those who may see everyone's."""

from datetime import date, timedelta
from difflib import get_close_matches

from sqlalchemy import Connection

from dualdiv.core.errors import NotFoundError
from dualdiv.core.events import DAY, clock
from dualdiv.core.findings import Day, ExperimentReport, Insights
from dualdiv.impressions import insights
from dualdiv.impressions.disclosure import disclosable
from dualdiv.impressions.persuasion import style_findings
from dualdiv.impressions.report import report_of
from dualdiv.impressions.sample import count_people, sample_of
from dualdiv.impressions.statistics import Sums
from dualdiv.impressions.trials import Experiments, Trial
from dualdiv.pipeline.recommender import Recommender
from dualdiv.service.callers import Caller
from dualdiv.service.reading import Reader
from dualdiv.store import impression_sums
from dualdiv.store.impression_sums import DayTotal
from dualdiv.store.impressions import ImpressionLog

_SAMPLE, _DAYS = 20_000, 30
_EPOCH = date(1970, 1, 1)


class Findings:
    def __init__(self, reader: Reader, log: ImpressionLog, experiments: Experiments, crowd: int) -> None:
        self._reader, self._log, self._experiments, self._crowd = reader, log, experiments, crowd

    def experiment(self, caller: Caller, name: str) -> ExperimentReport:
        caller.require_trust()
        trials = self._experiments.trials(self._reader.serving().model)
        if name not in trials:
            nearest = ", ".join(get_close_matches(name, trials, cutoff=0))
            hint = f"The nearest: {nearest}." if nearest else "dualdiv.toml has none."
            raise NotFoundError(f"There is no experiment {name!r}. {hint}")
        with self._log.read() as connection:
            return self._report(connection, trials[name])

    def insights(self, caller: Caller) -> Insights:
        caller.require_trust()
        recommender, crowd = self._reader.serving(), self._crowd
        with self._log.read() as connection:
            users, totals = impression_sums.count_viewers(connection), impression_sums.read_days(connection)
            is_crowd = users >= crowd
            days = self._days(connection, totals, is_crowd)
            rows = impression_sums.read_latest_lists(connection, _SAMPLE)
            reports = [self._report(connection, each) for each in self._experiments.trials(recommender.model).values()]
        found: Insights = {
            "users": users if is_crowd else None,
            "lists": sum(day.lists for day in totals.values()) if is_crowd else None,
            "impressions": sum(day.impressions for day in totals.values()) if is_crowd else None,
            "sampled": None,
            "response": None,
            "days": days,
            "positions": [],
            "scenarios": [],
            "coverage": None,
            "variety": None,
            "styles": {"basis": "correlation", "styles": [], "persuasiveness": None},
            "experiments": reports,
        }
        if rows and count_people((sample := sample_of(rows, self._log.config)).list_users) >= crowd:
            found["sampled"], found["response"] = len(rows), insights.response(sample)
            found["positions"] = insights.by_position(sample, crowd)
            found["scenarios"] = insights.by_scenario(sample, crowd)
            found["coverage"] = insights.coverage(sample, recommender.facts, crowd)
            found["variety"] = insights.mean_variety(sample, recommender.facts, crowd)
            found["styles"] = style_findings(sample, self._labels(recommender), crowd)
        return found

    def _report(self, connection: Connection, trial: Trial) -> ExperimentReport:
        sums = impression_sums.read_arm_sums(connection, trial.key)
        return report_of(trial, [Sums(*sums.get(arm, ())) for arm in range(len(trial.arms))], self._crowd)

    def _days(self, connection: Connection, totals: dict[int, DayTotal], is_crowd: bool) -> list[Day]:
        today, crowd = clock() // DAY, self._crowd
        latest = range(today - _DAYS + 1, today + 1)
        people = {day: totals[day].users for day in latest if day in totals}
        shown = disclosable(
            people, lambda days: impression_sums.count_viewers_on(connection, totals.keys() - days, crowd), crowd
        )

        def described(day: int) -> Day:
            name = (_EPOCH + timedelta(day)).isoformat()
            if day in shown:
                return {"date": name, "lists": totals[day].lists, "responses": totals[day].responses}
            count = 0 if is_crowd and day not in totals else None
            return {"date": name, "lists": count, "responses": count}

        return [described(day) for day in latest]

    def _labels(self, recommender: Recommender) -> dict[str, str]:
        config = self._log.config
        words = config.words_of(config.domain_of(recommender.facts.domain))
        return {style.name: words.fill(style.label) for style in recommender.model.styles_with_rivals}
