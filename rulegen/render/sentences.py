"""Findings as sentences, for the page, the terminal and the warnings alike."""

from collections.abc import Iterable, Sequence

from rulegen import phrases
from rulegen.findings.alerts import AlertFigures, AlertLine
from rulegen.findings.captures import Evidence, LeftOut
from rulegen.findings.evaluation import Check, Decline, Drift, Miss, NewMissing, UnseenCategories
from rulegen.findings.production import Production
from rulegen.findings.review import Baseline, BudgetCost
from rulegen.findings.scores import Rate, RuleScore, Scores
from rulegen.model import Rule, RuleSet, Schema
from rulegen.model.labels import label_key
from rulegen.model.times import time_text
from rulegen.phrases import counted
from rulegen.render.wording import Wording, percent, shown

NOT_MEASURED = "\N{EN DASH}"

CHANGES = {
    "lost-precision": "lost precision",
    "stopped-firing": "stopped firing",
    "fires-less": "fires far less",
    "fires-more": "fires far more",
}
FIGURES = {
    "recall": "attacks caught",
    "false_positive_rate": "false-positive rate",
    "accuracy": "accuracy",
}
_FLAGS = frozenset({"0", "1", "-1", "true", "false", "t", "f", "yes", "no"})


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


def class_name(label: str, schema: Schema) -> str:
    """A label such as 1 or 0 goes by what it means."""
    if label_key(label) not in _FLAGS or schema.benign is None:
        return shown(label)
    if label == schema.benign:
        return "benign"
    return "attack" if len(schema.classes) == 2 and label in schema.classes else shown(label)


def rule_name(rule: Rule, schema: Schema) -> str:
    """The report turns this into a link."""
    return f"{shown(rule.id)} ({class_name(rule.verdict, schema)})"


def rule_names(scored: Iterable[RuleScore], schema: Schema) -> str:
    return phrases.listed([rule_name(score.rule, schema) for score in scored], str)


def evidence(found: Evidence) -> str:
    """The rows that it was measured on."""
    if found.capture is None:
        return f"the {found.on} rows"
    return shown(found.capture) + (", left out" if found.on == "left-out" else "")


def production(found: Production) -> str:
    precision = rate(found.precision)
    if found.precision == 1:  # no false positive was seen, which few rows can do by chance
        precision = f"between {rate(found.least_precision)} and {precision}"
    return (
        f"In production, if {share(found.base_rate)} of flows are attacks, precision is "
        f"{precision}, by the false-positive rate on {evidence(found.evidence)}."
    )


def left_out_caveat(rules: RuleSet) -> str:
    """How the trees that score captures left out differ from the policy."""
    steps = {"compacting": rules.standing == "approximate", "overrides": bool(rules.overrides)}
    skipped = " or ".join(filter(steps.get, steps))
    return skipped and f", with no {skipped}"


def worst_capture(left_out: LeftOut, figure: str) -> str:
    name = left_out.worst(figure) or ""
    return f"{rate(left_out.rates(figure)[name])} on {shown(name)}"


def baseline(found: Baseline) -> str:
    test = found.test
    verdict = {
        "better": "Measurably better than the baseline",
        "worse": "Measurably worse than the baseline",
        "no measurable difference": "Not measurably different from the baseline",
    }[test.outcome]
    question = "the class" if found.question == "class" else "attack or not"
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    seen = {
        True: "was trained on these rows' file, which favours it",
        False: "was trained on other files",
        None: "may have been trained on these rows",
    }[found.saw_these_rows]
    sentence = (
        f"{verdict}: right about {question} on {rate(test.new)} of the same held-out rows, against "
        f"{rate(test.old)} ({counted(test.gained, 'row')} gained, {test.lost:,} lost; {chance}). "
        f"The baseline, {found.fingerprint}, {seen}."
    )
    if found.recall and found.false_positive_rate:
        sentence += (
            f" It catches {rate(found.recall)} of attacks at {rate(found.false_positive_rate)} "
            "false positives."
        )
    return sentence


def budget(cost: BudgetCost, left_out: LeftOut) -> str:
    kept = (
        f"False-positive budget {share(cost.max_fpr)}: at most {rate(cost.bound)}, with 95% "
        f"confidence, on {counted(cost.benign_rows, 'benign row')} that growing did not see. "
        f"That holds only for {'these captures' if left_out.trained_on > 1 else 'this capture'}"
    )
    if (mean := left_out.mean("false_positive_rate")) is None:
        kept += ", and for no other network."
    else:
        worst = worst_capture(left_out, "false_positive_rate")
        kept += f": on captures left out the rate was {rate(mean)}, and at worst {worst}."
    if not cost.recall:
        return kept
    price = f"{100 * cost.recall_cost:.2f} points of" if cost.recall_cost > 0 else "no"
    return (
        f"{kept} It costs {price} recall: {rate(cost.recall)}, against {rate(cost.free_recall)} "
        f"with no budget (at {rate(cost.free_false_positive_rate)} false positives)."
    )


def background(scores: Scores) -> str:
    alerts = scores.alert_rate
    return (
        f"The rules flag {alerts.hits:,} of {counted(alerts.total, 'background row')} "
        f"({rate(alerts)})."
    )


def alerts(found: AlertFigures, rows: str) -> str:
    """`rows` is `labelled`, for the training and held-out rows together, or another kind."""
    on = counted(found.rows, f"{rows} row")
    on = f"all {on}, training rows included" if rows == "labelled" else on
    flows = counted(found.flagged, "flagged flow makes", "flagged flows make")
    sentence = f"On {on}, {flows} {counted(found.total.alerts, 'alert')}"
    if found.per_day:
        days = f"{count(found.hours / 24)} days"
        span = counted(found.hours, "hour") if found.hours < 48 else days
        sentence += f", or {count(found.per_day)} a day over {span}"
    if found.labelled and found.total.alerts:
        sentence += f". Of those, {counted(found.total.false, 'is', 'are')} false"
    return f"{sentence}."


def coverage(found: AlertFigures, name_hosts: bool = False) -> str:
    """Which attacks raised an alert, and which none."""

    def part(total: int, noun: str, silent: Sequence[str], named: bool) -> str:
        none = f" (none for {listed(silent)})" if silent and named else ""
        return f"{total - len(silent):,} of {counted(total, noun)}{none}"

    parts = []
    if len(found.captures) > 1 and found.attacked:
        parts.append(part(len(found.attacked), "attacked capture", found.silent_captures, True))
    if found.hosts:
        parts.append(part(found.hosts, "attacking host", found.silent_hosts, name_hosts))
    return f"There is an alert for {', and for '.join(parts)}." if parts else ""


def alert_key(line: AlertLine) -> str:
    return ", ".join(f"{shown(name)} {shown(value)}" for name, value in line.key.items())


def moment(seconds: float | None) -> str:
    return NOT_MEASURED if seconds is None else time_text(seconds // 1)


def new_missing(found: NewMissing) -> str:
    before = f"against {rate(found.before)} before" if found.before.hits else "and never was before"
    rows = counted(found.now.hits, "row")
    return f"{shown(found.feature)} is missing in {rows} ({rate(found.now)}), {before}."


def unseen_categories(found: UnseenCategories) -> str:
    values = listed(found.values) if found.values else "too many to list"
    rows = counted(found.rows.hits, "row")
    return f"{shown(found.feature)} has unseen values in {rows} ({rate(found.rows)}): {values}."


def decline(found: Decline, schema: Schema) -> str:
    if found.change == "more-false-positives":
        what = "The false-positive rate rose"
    elif found.label is None:
        what = "The share of attacks caught fell"
    else:
        what = f"Recall of {class_name(found.label, schema)} fell"
    return f"{what} from {rate(found.before)} to {rate(found.now)} ({fraction(found.now)})."


def miss(found: Miss, schema: Schema) -> str:
    wording, feature, rows = Wording(schema), found.condition.feature, found.rows
    missed = counted(rows.total, f"missed {class_name(found.label, schema)} row")
    which = (
        f"{rows.hits:,} of {missed}"
        if rows.hits < rows.total
        else f"All {missed}".replace("All 2 ", "Both ", 1)
    )
    return (
        f"{f'The {missed}' if rows.total == 1 else which} {'fails' if rows.hits == 1 else 'fail'} "
        f"“{wording.condition(found.condition)}” in {rule_name(found.rule, schema)}. In an "
        f"example, {wording.name(feature)} is {shown(found.example[feature])}."
    )


def false_positives(score: RuleScore, scores: Scores) -> str:
    return (
        f"{rule_name(score.rule, scores.policy.schema)} causes {score.false_positives:,} of the "
        f"{counted(scores.false_positive_rate.hits, 'false positive')}."
    )


def check(made: Check, drift: Drift) -> str:
    if made.name == "fail-on-drift":
        rules = counted(made.measured.total - len(drift.declines), "rule")
        worse = f", and {counted(len(drift.declines), 'figure')} got worse" * bool(drift.declines)
        return f"{len(drift.by_rule):,} of {rules} drifted{worse}."
    name, within, beyond = {
        "max-fpr": ("The false-positive rate", "within the limit", "over the limit"),
        "min-recall": ("Recall", "no less than the minimum", "under the minimum"),
    }[made.name]
    measured = made.measured
    return (
        f"{name} is {rate(measured)} ({fraction(measured)}), "
        f"{within if made.passed else beyond} of {share(made.limit)}."
    )
