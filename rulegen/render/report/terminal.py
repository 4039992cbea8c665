"""An evaluation as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rich.cells import cell_len

from rulegen.findings.evaluation import Evaluation
from rulegen.findings.scores import Rate, Scores
from rulegen.render.report import sentences
from rulegen.render.report.sentences import fraction, rate
from rulegen.render.wording import counted, printable

_MOST_LINES = 40
_FIGURES = {
    "Recall (attacks caught)": "recall",
    "False-positive rate": "false_positive_rate",
    "Alerts that are attacks": "alert_precision",
    "Accuracy (exact class)": "accuracy",
    "Rows that get an alert": "alert_rate",
}


def render_evaluation(found: Evaluation) -> str:
    scores, before = found.scores, found.before.scores if found.before else None
    rows = counted(scores.rows, "labelled row" if scores.labelled else "unlabelled row")
    opening = f"{counted(len(scores.rules), 'rule')} on {rows}."
    if found.before:
        earlier = counted(found.before.scores.rows, f"{found.before.on} row")
        opening += f' "was" is on {earlier}.'
    parts = (
        f"{opening}\nFingerprint: {found.rules.fingerprint}",
        _table(("", "now", "was", "rows"), _overall(scores, before), names=1),
        _table(
            ("class", "rows", "precision", "was", "recall", "was", "any alert"),
            _classes(scores, before),
            names=1,
        ),
        _table(
            ("rule", "verdict", "drift", "rows", "fires", "was", "precision", "was", "false pos."),
            _rules(found, before),
            names=3,
        ),
        "\n".join(
            f"{'Passed' if check.passed else 'FAILED'}: {sentences.check(check)}"
            for check in found.checks
        ),
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def _overall(scores: Scores, before: Scores | None) -> Iterator[Sequence[str]]:
    for name, field in _FIGURES.items():
        if measured := getattr(scores, field):
            yield name, *_now_and_was(field, scores, before), fraction(measured)


def _classes(scores: Scores, before: Scores | None) -> Iterator[Sequence[str]]:
    for name in scores.largest_first:
        now, was = scores.classes[name], before.classes.get(name) if before else None
        yield (
            printable(name) + ("" if name in scores.policy.schema.classes else " (unseen)"),
            f"{now.recall.total:,}",
            *_now_and_was("precision", now, was),
            *_now_and_was("recall", now, was),
            _cell(now.alerted),
        )


def _rules(found: Evaluation, before: Scores | None) -> Iterator[Sequence[str]]:
    """Those that have drifted come first."""
    for rule_id in dict.fromkeys([*found.drift.by_rule, *found.scores.rules]):
        now, was = found.scores.rules[rule_id], before.rules[rule_id] if before else None
        yield (
            printable(rule_id),
            printable(now.rule.verdict),
            ", ".join(sentences.CHANGES[c.change] for c in found.drift.by_rule.get(rule_id, ())),
            f"{now.firing.hits:,}",
            *_now_and_was("firing", now, was),
            *_now_and_was("precision", now, was if found.scores.labelled else None),
            f"{now.false_positives:,}" if now.attacks else "",
        )


def _now_and_was(field: str, now: object, was: object) -> tuple[str, str]:
    return _cell(getattr(now, field)), _cell(getattr(was, field, None))


def _cell(measured: Rate | None) -> str:
    return rate(measured) if measured else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], names: int) -> str:
    """The first `names` columns stand left and the rest right. An empty column is left out."""
    rows = iter(rows)
    shown = list(islice(rows, _MOST_LINES))
    columns = [
        _aligned([title, *cells], left=place < names)
        for place, (title, *cells) in enumerate(zip(header, *shown, strict=True))
        if any(cells)
    ]
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if rest := sum(1 for _ in rows):
        lines.append(f"... and {rest:,} more, which --json and -o show.")
    return "\n".join(lines)


def _aligned(cells: list[str], left: bool) -> list[str]:
    width = max(map(cell_len, cells))
    gaps = (" " * (width - cell_len(cell)) for cell in cells)
    return [cell + gap if left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]
