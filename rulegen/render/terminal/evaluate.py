"""What `rulegen evaluate` prints."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice

from rulegen.findings.evaluation import Evaluation
from rulegen.findings.scores import Rate, Scores
from rulegen.phrases import counted
from rulegen.render import sentences
from rulegen.render.sentences import fraction, rate
from rulegen.render.terminal.alert_figures import alert_lines
from rulegen.render.terminal.layout import aligned, paragraphs
from rulegen.render.wording import printable

_MOST_LINES = 40
_FIGURES = {
    "Recall (attacks caught)": "recall",
    "False-positive rate": "false_positive_rate",
    "Flagged rows that are attacks": "alert_precision",
    "Accuracy (exact class)": "accuracy",
    "Rows flagged": "alert_rate",
}
_CLASS_HEADINGS = ("class", ">rows", ">precision", ">was", ">recall", ">was", ">flagged")
_RULE_HEADINGS = (
    *("rule", "verdict", "drift"),
    *(">rows", ">fires", ">was", ">precision", ">was", ">false pos.", ">alerts", ">false"),
)


def render_evaluation(found: Evaluation) -> str:
    scores, before = found.scores, found.before.scores if found.before else None
    rows = counted(scores.rows, "labelled row" if scores.labelled else "unlabelled row")
    opening = f"{counted(len(scores.rules), 'rule')} on {rows}."
    if found.before:
        earlier = counted(found.before.scores.rows, f"{found.before.on} row")
        opening += f' "was" is on {earlier}.'
    if found.excluded:
        opening += f" The policy's `where` excludes {counted(found.excluded, 'other row')}."
    conclusion = found.conclusion
    return paragraphs(
        [opening, f"Fingerprint: {found.rules.fingerprint}"],
        _table(("", ">now", ">was", ">rows"), _overall(scores, before)),
        alert_lines(found.alerts, found.rules, "new") if found.alerts else (),
        _table(_CLASS_HEADINGS, _classes(scores, before)),
        _table(_RULE_HEADINGS, _rules(found, before)),
        (sentences.miss(miss, found.rules.schema) for miss in found.misses),
        (sentences.false_positives(score, scores) for score in scores.culprits),
        (
            f"{'Passed' if check.passed else 'FAILED'}: {sentences.check(check, found.drift)}"
            for check in found.checks
        ),
        [
            f"{conclusion.action.upper()}: {conclusion.reason}",
            conclusion.advice,
            f"  {printable(conclusion.command)}",
        ],
    )


def _overall(scores: Scores, before: Scores | None) -> Iterator[Sequence[str]]:
    for name, field in _FIGURES.items():
        if measured := getattr(scores, field):
            yield name, *_now_and_was(field, scores, before), fraction(measured)


def _classes(scores: Scores, before: Scores | None) -> Iterator[Sequence[str]]:
    for name in scores.largest_first:
        now, was = scores.classes[name], before.classes.get(name) if before else None
        yield (
            name + ("" if name in scores.policy.schema.classes else " (unseen)"),
            f"{now.recall.total:,}",
            *_now_and_was("precision", now, was),
            *_now_and_was("recall", now, was),
            _cell(now.alerted),
        )


def _rules(found: Evaluation, before: Scores | None) -> Iterator[Sequence[str]]:
    """Those that have drifted come first, and then the worst."""
    worst = (score.rule.id for score in found.scores.worst_first)
    for rule_id in dict.fromkeys([*found.drift.by_rule, *worst]):
        now, was = found.scores.rules[rule_id], before.rules.get(rule_id) if before else None
        raised = found.alerts.rules.get(rule_id) if found.alerts else None
        yield (
            rule_id,
            now.rule.verdict,
            ", ".join(sentences.CHANGES[c.change] for c in found.drift.by_rule.get(rule_id, ())),
            f"{now.firing.hits:,}",
            *_now_and_was("firing", now, was),
            *_now_and_was("precision", now, was if found.scores.labelled else None),
            f"{now.false_positives:,}" if now.attacks else "",
            f"{raised.alerts:,}" if raised else "",
            f"{raised.false:,}" if raised and now.attacks else "",
        )


def _now_and_was(field: str, now: object, was: object) -> tuple[str, str]:
    return _cell(getattr(now, field)), _cell(getattr(was, field, None))


def _cell(measured: Rate | None) -> str:
    return rate(measured) if measured else ""


def _table(headings: Sequence[str], rows: Iterator[Sequence[str]]) -> Iterator[str]:
    """Its first rows, without the columns that are empty in all of them."""
    first = list(islice(rows, _MOST_LINES))
    filled = [any(column) for column in zip(*first, strict=True)]
    yield aligned(list(compress(headings, filled)), (list(compress(row, filled)) for row in first))
    if rest := sum(1 for _ in rows):
        yield f"... and {rest:,} more, which --json and -o show."
