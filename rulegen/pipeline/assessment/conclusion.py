"""What an evaluation comes to: keep, tune or retrain, the reason, and the command for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.findings.alerts import AlertFigures
from rulegen.findings.evaluation import Check, Conclusion, Drift, Earlier
from rulegen.findings.scores import FEWEST_MISTAKES, NOISY_RATE, Rate, Scores
from rulegen.phrases import counted
from rulegen.pipeline.assessment.training_record import TrainingRecord
from rulegen.pipeline.command import command_line
from rulegen.render import sentences
from rulegen.render.sentences import fraction, rate, rule_names

_MOST_REASONS = 2
_READING = ("encoding", "names", "where", "decimal_comma")
_NOT_REPEATED = ("baseline", "update", "output")


@dataclass(frozen=True)
class Commands:
    """The commands that can follow an evaluation of `model` on `data` with these options."""

    model: Any
    data: Any
    options: Mapping[str, Any]

    def train(self, option: str) -> str:
        """On the rows that the policy came from and the new ones, with the options of both runs."""
        record = TrainingRecord.of(self.model)
        options = {k: v for k, v in record.options.items() if k not in _NOT_REPEATED}
        options = self._only(*_READING) | (options if record.data else self._only("label"))
        options |= self._only("overrides")
        if labels := [*options.get("labels", ()), *self.options.get("labels", ())]:
            options["labels"] = list(dict.fromkeys(labels))
        options |= {option: self.model, "output": "next-policy"}
        return command_line("train", [record.data or "TRAINING_DATA", self.data], options)

    def flagged_rows(self) -> str:
        options = self._only("overrides", *_READING) | {"alerts_only": True}
        return command_line("apply", [self.model, self.data], options)

    def watch(self, compared: bool) -> str:
        options = {**self.options, "fail_on_drift": True}
        if compared:
            return command_line("evaluate", [self.model, self.data], options)
        return command_line(
            "evaluate", [self.model, "LATER_DATA"], options | {"reference": self.data}
        )

    def _only(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}


def conclude(
    scores: Scores,
    before: Earlier | None,
    drift: Drift,
    alerts: AlertFigures | None,
    checks: Sequence[Check],
    run: Commands,
) -> Conclusion:
    """Missed attacks call for new rules, and false positives for narrower ones."""
    failed = {c.name: sentences.check(c, drift) for c in checks if not c.passed}
    if missing := [*_missing(scores, drift), *filter(None, [failed.get("min-recall")])]:
        if allowed := _overrides_to_blame(scores):
            advice = "Narrow the override, and then evaluate again."
            return Conclusion("tune", f"{missing[0]} {allowed}", advice, run.watch(compared=True))
        advice = "Train on the old rows and the new, and compare the two policies."
        return Conclusion("retrain", _joined(missing), advice, run.train("baseline"))
    if noisy := [*_noisy(scores, before, drift), *filter(None, [failed.get("max-fpr")])]:
        advice = "Make the least change that fits the new rows."
        return Conclusion("tune", _joined(noisy), advice, run.train("update"))
    if alerts and alerts.attacked and scores.recall.hits and not alerts.total.true:
        reason = f"Rules match {fraction(scores.recall)} attacks, but too seldom to raise an alert."
        advice = "If those attacks matter, lower a rule's `alert`. These are the rows that match."
        return Conclusion("tune", reason, advice, run.flagged_rows())
    if not scores.labelled and (suspects := _unexplained(before, drift)):
        drifted = rule_names(map(scores.rules.__getitem__, suspects), scores.policy.schema)
        reason = f"Rules have drifted, and no labels say whether they are still right: {drifted}."
        advice = "Look at the flagged rows. Then label them, or allow them in an override."
        return Conclusion("tune", reason, advice, run.flagged_rows())
    advice = "To have CI watch for a change, run this on each week's traffic."
    measured = scores.labelled and before is not None and before.scores.labelled
    reason, comparable = _reason_to_keep(scores, before, drift), bool(before and not drift.rules)
    return Conclusion("keep", reason, advice, run.watch(comparable), measured)


def _unexplained(before: Earlier | None, drift: Drift) -> list[str]:
    """Attacks are rarer in live traffic than in training, which explains a rule firing less."""
    is_fair = bool(before and before.on == "reference") or bool(drift.new_missing)
    return [change.rule for change in drift.rules if is_fair or change.change == "fires-more"]


def _missing(scores: Scores, drift: Drift) -> Iterator[str]:
    schema = scores.policy.schema
    lost = [decline for decline in drift.declines if decline.change == "lost-recall"]
    yield from (sentences.decline(decline, schema) for decline in lost)
    if _mostly_missed(scores.recall) and not lost:
        yield f"It catches only {rate(scores.recall)} of the attacks ({fraction(scores.recall)})."
    for name, score in scores.classes.items():
        if name not in schema.classes and _mostly_missed(score.alerted):
            missed = Rate(scores.missed[name], score.alerted.total)
            label = sentences.class_name(name, schema)
            yield f"It misses {fraction(missed)} rows of {label}, which training never saw."


def _mostly_missed(caught: Rate) -> bool:
    return caught.total - caught.hits >= FEWEST_MISTAKES and caught.high < 0.5


def _overrides_to_blame(scores: Scores) -> str | None:
    allowing = [s for s in scores.rules.values() if s.rule.override and s.let_through]
    if 2 * sum(score.let_through for score in allowing) <= scores.missed.total():
        return None
    return f"An override lets most of them through: {rule_names(allowing, scores.policy.schema)}."


def _noisy(scores: Scores, before: Earlier | None, drift: Drift) -> Iterator[str]:
    schema, wrong = scores.policy.schema, scores.false_positive_rate
    yield from (sentences.decline(d, schema) for d in drift.declines if d.change != "lost-recall")
    if lost := [scores.rules[c.rule] for c in drift.rules if c.change == "lost-precision"]:
        yield f"{counted(len(lost), 'rule')} lost precision: {rule_names(lost, schema)}."
    if not (before and before.scores.false_positive_rate) and wrong.low > NOISY_RATE:
        yield f"It flags {rate(wrong)} of the benign rows ({fraction(wrong)})."


def _reason_to_keep(scores: Scores, before: Earlier | None, drift: Drift) -> str:
    if not scores.labelled:
        found = "No rule has drifted" if before else "There is nothing to compare with"
        found = "Some rules fire less than in training, as is usual" if drift.rules else found
        return f"{found}, but without labels nothing is known of missed attacks or false positives."
    figures = [
        f"{words} {rate(measured)}"
        for figure, words in sentences.FIGURES.items()
        if (measured := getattr(scores, figure))
    ]
    found = "Nothing is measurably worse" if before else "There is nothing to compare with"
    firing = " Some rules fire at other rates, with no loss of precision." * bool(drift.rules)
    return f"{found}: {', '.join(figures)}.{firing}"


def _joined(reasons: list[str]) -> str:
    return " ".join(reasons[:_MOST_REASONS])
