"""What the report's templates are given."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from rulegen.errors import InputError
from rulegen.findings.evaluation import Evaluation
from rulegen.findings.review import MAX_CARDS, Example, Examples, Review
from rulegen.findings.scores import ENOUGH_EVIDENCE, RuleScore, Scores
from rulegen.model import RuleSet, Tree
from rulegen.render import sentences
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.outline import outline
from rulegen.render.report import charts
from rulegen.render.targets.picture import render_svg
from rulegen.render.targets.python import python_predicate, python_reader
from rulegen.render.targets.sql import sql_predicate
from rulegen.render.wording import Wording, claim, printable

_PICTURED_LEAVES = (16, 12, 9, 7, 5)
_PICTURED_DEPTH = 4
_LISTED_LEAVES = 1_000
_MOST_MISTAKES = 8


@dataclass(frozen=True)
class Card:
    score: RuleScore
    match: Example | None
    miss: Example | None
    code: dict[str, str]
    """The rule alone, by language."""


def of_training(review: Review) -> str:
    return fill(
        "report/training.html.j2",
        **_common(review),
        on="held-out" if review.held_out else "training",
        before=None,
        background=review.background,
        drift={},
        **_tree_views(review.tree),
        size_chart=charts.accuracy_by_size(review.pruning),
        importance_chart=charts.shares("Feature importance", review.importances),
    )


def of_evaluation(evaluation: Evaluation) -> str:
    return fill(
        "report/evaluation.html.j2",
        **_common(evaluation),
        on="new",
        before=evaluation.before and evaluation.before.scores,
        background=None,
        drift=evaluation.drift.by_rule,
    )


def _common(found: Review | Evaluation) -> dict[str, Any]:
    rules, scores = found.rules, found.scores
    return {
        "found": found,
        "rules": rules,
        "scores": scores,
        "claim": claim(rules),
        "wording": Wording(rules.schema),
        "say": sentences,
        "rate": sentences.rate,
        "enough_evidence": ENOUGH_EVIDENCE,
        "verdicts": Counter(rule.verdict for rule in rules.rules),
        "cards": list(_cards(scores, found.examples)),
        "python_reader": python_reader(rules),
        "uncarded": list(scores.rules.values())[MAX_CARDS:],
        "mistakes": _commonest_mistakes(scores),
        "confusion_chart": charts.confusion(scores),
        "share_chart": charts.shares("Each rule's share of detections", _detections(scores)),
    }


def _cards(scores: Scores, examples: Examples) -> Iterator[Card]:
    rules = scores.policy
    for position, rule in enumerate(rules.rules[:MAX_CARDS]):
        code = {"SQL": _sql(rules, position), "Python": python_predicate(rules, position)}
        match, miss = examples.matches.get(rule.id), examples.misses.get(rule.id)
        yield Card(scores.rules[rule.id], match, miss, code)


def _sql(rules: RuleSet, position: int) -> str:
    """The predicate or, if it cannot be copied from a page exactly, a comment that says why."""
    try:
        sql = sql_predicate(rules, position, ExportOptions())
    except InputError as refusal:
        return f"-- {printable(str(refusal))}"
    if not sql.replace("\n", "").isprintable():
        return "-- It holds characters that a page cannot show. Use rulegen export --predicates."
    return sql


def _detections(scores: Scores) -> dict[str, int]:
    """Each alert counts once, for the rule that decided it."""
    return {
        f"{rule_id} {score.rule.verdict}": score.counts.decided
        for rule_id, score in scores.rules.items()
        if score.alerts
    }


def _commonest_mistakes(scores: Scores) -> list[tuple[tuple[str, str], int]]:
    mistakes = {
        (label, verdict): count
        for label, verdicts in scores.tally.confusion.items()
        for verdict, count in verdicts.items()
        if verdict != label
    }
    return Counter(mistakes).most_common(_MOST_MISTAKES)


def _tree_views(tree: Tree) -> dict[str, Any]:
    """A picture of as much as fits the page and, if that is not all, the nodes to unfold."""
    wording = Wording(tree.schema)
    for most_leaves in _PICTURED_LEAVES:
        pictured = outline(tree, wording, most_leaves)
        if max(row.depth for row in pictured) <= _PICTURED_DEPTH:
            break
    folded = any(row.folded for row in pictured)
    return {
        "tree_picture": Markup(render_svg(tree, ExportOptions(), most_leaves)),
        "branches": outline(tree, wording, _LISTED_LEAVES)[1:] if folded else (),
    }
