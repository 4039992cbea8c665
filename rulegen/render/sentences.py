"""Findings as sentences, for the page, the terminal and the warnings alike."""

from collections.abc import Sequence

from rulegen import phrases
from rulegen.findings.evaluation import Check, NewMissing, UnseenCategories
from rulegen.findings.review import Baseline, BudgetCost
from rulegen.findings.scores import Rate, Scores
from rulegen.phrases import counted
from rulegen.render.wording import percent, shown

NOT_MEASURED = "\N{EN DASH}"

CHANGES = {
    "lost-precision": "lost precision",
    "stopped-firing": "stopped firing",
    "fires-less": "fires far less",
    "fires-more": "fires far more",
}


def rate(measured: Rate | float | None) -> str:
    """A percentage, with more digits for the tiny shares that false-positive rates are."""
    value = measured.value if isinstance(measured, Rate) else measured
    if value is None:
        return NOT_MEASURED
    if value in (0, 1):
        return percent(value, 0)
    return percent(value, 3 if value < 0.001 else 2)


def share(given: float) -> str:
    """A rate that the user set, with no digit added or lost."""
    return f"{100 * given:.10f}".rstrip("0").rstrip(".") + "%"


def count(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 10 or not amount % 1 else f"{amount:.2g}"


def fraction(measured: Rate) -> str:
    return f"{measured.hits:,} of {measured.total:,}"


def f1(score: float | None) -> str:
    """Only a perfect score shows as 1."""
    return NOT_MEASURED if score is None else f"{score if score == 1 else min(score, 0.999):.3f}"


def interval(measured: Rate) -> str:
    return f"{rate(measured.low)} to {rate(measured.high)}"


def listed(names: Sequence[str]) -> str:
    return phrases.listed(names, shown)


def baseline(found: Baseline) -> str:
    test = found.test
    verdict = {
        "better": "Measurably better than the baseline",
        "worse": "Measurably worse than the baseline",
        "no measurable difference": "Not measurably different from the baseline",
    }[test.outcome]
    question = "the class" if found.question == "class" else "attack or not"
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    sentence = (
        f"{verdict}: right about {question} on {rate(test.new)} of the same held-out rows, against "
        f"{rate(test.old)} ({counted(test.gained, 'row')} gained, {test.lost:,} lost; {chance})."
    )
    if found.recall and found.false_positive_rate:
        sentence += (
            f" The baseline catches {rate(found.recall)} of the attacks, at a false-positive rate "
            f"of {rate(found.false_positive_rate)}."
        )
    return sentence


def budget(cost: BudgetCost) -> str:
    kept = (
        f"False-positive budget {share(cost.max_fpr)}: at most {rate(cost.bound)}, with 95% "
        f"confidence, on {counted(cost.benign_rows, 'benign row')} that growing did not see."
    )
    if not cost.recall:
        return kept
    price = f"{100 * cost.recall_cost:.2f} points of" if cost.recall_cost > 0 else "no"
    return (
        f"{kept} It costs {price} recall: {rate(cost.recall)}, against {rate(cost.free_recall)} "
        f"with no budget (and a false-positive rate of {rate(cost.free_false_positive_rate)})."
    )


def background(scores: Scores) -> str:
    alerts = scores.alert_rate
    return (
        f"The rules alert on {alerts.hits:,} of {counted(alerts.total, 'background row')} "
        f"({rate(alerts)})."
    )


def new_missing(found: NewMissing) -> str:
    before = f"against {rate(found.before)} before" if found.before.hits else "and never was before"
    rows = counted(found.now.hits, "row")
    return f"{shown(found.feature)} is missing in {rows} ({rate(found.now)}), {before}."


def unseen_categories(found: UnseenCategories) -> str:
    values = listed(found.values) if found.values else "too many to list"
    rows = counted(found.rows.hits, "row")
    return f"{shown(found.feature)} has unseen values in {rows} ({rate(found.rows)}): {values}."


def check(made: Check) -> str:
    if made.name == "fail-on-drift":
        return f"{made.measured.hits:,} of {counted(made.measured.total, 'rule')} drifted."
    name, within, beyond = {
        "max-fpr": ("The false-positive rate", "within the limit", "over the limit"),
        "min-recall": ("Recall", "no less than the minimum", "under the minimum"),
    }[made.name]
    measured = made.measured
    return (
        f"{name} is {rate(measured)} ({fraction(measured)}), "
        f"{within if made.passed else beyond} of {share(made.limit)}."
    )
