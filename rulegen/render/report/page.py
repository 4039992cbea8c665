"""What the report's templates are given."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from rulegen.findings.evaluation import Evaluation
from rulegen.findings.review import Review
from rulegen.findings.scores import ENOUGH_EVIDENCE, Scores
from rulegen.model import Notice, RuleSet, Tree
from rulegen.render import sentences, update
from rulegen.render.environment import fill
from rulegen.render.outline import outline
from rulegen.render.report import charts
from rulegen.render.report.cards import DIALECTS, cards
from rulegen.render.report.matrix import Matrix
from rulegen.render.targets.picture import svg_within
from rulegen.render.targets.python import python_reader
from rulegen.render.wording import Wording, claim

_PICTURE_WIDTHS = {"screen": 1200, "print": 860}
"""In pixels. Scaled to fit the page, their labels stay above 10 px on a screen and 7 pt on A4."""
_FIRST_SCREEN_LINES = 11
_LINE_LENGTH = 135
_LISTED_LEAVES = 1_000
_MOST_MISTAKES = 8
_OPTION = r"(?<= )--[a-z][a-z-]+|`[a-z ]+`"
_SHOWN_ELSEWHERE = ("left-out", "worse-than-baseline")
_NOTES = ("label-rules", "where-kept")
"""The kinds of notice that say how the table was read, and are no cause for worry."""


def of_training(review: Review) -> str:
    return fill(
        "report/training.html.j2",
        **_common(review, list(_findings(review))),
        on="held-out" if review.held_out else "training",
        cards=cards(review.rules, review.scores, review.examples, review.training_examples),
        before=None,
        background=review.background,
        site=review.background_alerts,
        drift={},
        changes=review.update and list(update.entries(review.update, review.rules)),
        **_tree_views(review.tree),
        size_chart=charts.accuracy_by_size(review.pruning),
        importance_chart=charts.shares(review.importances),
    )


def of_evaluation(evaluation: Evaluation) -> str:
    checks = [
        (outcome, f"{outcome.capitalize()}. {sentences.check(check, evaluation.drift)}")
        for check in evaluation.checks
        for outcome in ["passed" if check.passed else "failed"]
    ]
    return fill(
        "report/evaluation.html.j2",
        **_common(evaluation, checks),
        on="new",
        cards=cards(evaluation.rules, evaluation.scores, evaluation.examples),
        before=evaluation.before and evaluation.before.scores,
        background=None,
        site=None,
        drift=evaluation.drift.by_rule,
    )


def _findings(review: Review) -> Iterator[tuple[str, str]]:
    """Each with its style."""
    if review.update:
        yield "", " ".join(update.outcome(review.update))
    if baseline := review.baseline:
        style = {"better": "passed", "worse": "failed"}.get(baseline.test.outcome, "")
        yield style, sentences.baseline(baseline)
    if review.budget:
        yield "", sentences.budget(review.budget, review.left_out_captures)
    if review.background and all(notice.kind != "noisy-rules" for notice in review.notices):
        yield "", sentences.background(review.background)


def _room_for(warnings: list[Notice], findings: list[tuple[str, str]]) -> int:
    """How many warnings fit on the first screen. The others are folded."""
    room = _FIRST_SCREEN_LINES - sum(1.6 + len(text) // _LINE_LENGTH for _, text in findings)
    lines = accumulate(1.1 + len(notice.message) // _LINE_LENGTH for notice in warnings)
    return max(1, sum(used <= room for used in lines))


def _common(found: Review | Evaluation, findings: list[tuple[str, str]]) -> dict[str, Any]:
    rules, scores = found.rules, found.scores
    warnings = [n for n in found.notices if n.kind not in (*_NOTES, *_SHOWN_ELSEWHERE)]
    room = _room_for(warnings, findings)
    links = {sentences.rule_name(rule, rules.schema): _anchor(rule.id) for rule in rules.rules}
    return {
        "found": found,
        "rules": rules,
        "scores": scores,
        "claim": claim(rules),
        "wording": Wording(rules.schema),
        "say": sentences,
        "rate": sentences.rate,
        "class_name": partial(sentences.class_name, schema=rules.schema),
        "anchor": _anchor,
        "linked": partial(_linked, links),
        "enough_evidence": ENOUGH_EVIDENCE,
        "warnings": warnings[:room],
        "more_warnings": warnings[room:],
        "findings": findings,
        "notes": [notice for notice in found.notices if notice.kind in _NOTES],
        "verdicts": Counter(rule.verdict for rule in rules.rules),
        "dialects": DIALECTS,
        "python_reader": python_reader(rules),
        "mistakes": _commonest_mistakes(scores),
        "matrix": Matrix.of(scores),
        "share_chart": charts.shares(_detections(rules, scores)),
    }


def _anchor(rule_id: str) -> str:
    return f"rule-{quote(rule_id, errors='backslashreplace')}"


def _linked(anchors: dict[str, str], text: str) -> Markup:
    """The text as HTML, in which each rule's name is a link to it, and no option is broken."""

    def marked(part: str) -> Markup:
        if part in anchors:
            return Markup('<a class="name" href="#{}">{}</a>').format(anchors[part], part)
        return Markup('<code class="name">{}</code>').format(part.strip("`"))

    names = sorted(filter(text.__contains__, anchors), key=len, reverse=True)
    parts = re.split(f"({'|'.join([*map(re.escape, names), _OPTION])})", text)
    return Markup().join(marked(part) if odd % 2 else part for odd, part in enumerate(parts))


def _detections(rules: RuleSet, scores: Scores) -> dict[str, int]:
    """Each flagged row counts once, for the rule that decided it."""
    return {
        f"{rule_id} {sentences.class_name(score.rule.verdict, rules.schema)}": score.counts.decided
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
    """Pictures of as much as fits a page, and every branch as text."""
    return {
        "pictures": {on: Markup(svg_within(tree, width)) for on, width in _PICTURE_WIDTHS.items()},
        "branches": outline(tree, Wording(tree.schema), _LISTED_LEAVES)[1:],
    }
