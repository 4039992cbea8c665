"""The warnings that a policy's figures give rise to. Each check yields none, one or several."""

from collections.abc import Iterator, Mapping

import numpy as np

from rulegen import phrases
from rulegen.findings.alerts import AlertFigures
from rulegen.findings.evaluation import Drift, Earlier
from rulegen.findings.review import Baseline
from rulegen.findings.scores import ENOUGH_EVIDENCE, NOISY_RATE, Rate, Scores
from rulegen.model import Notice, RuleSet, Tally, Value
from rulegen.phrases import counted
from rulegen.render import sentences
from rulegen.render.sentences import class_name, listed, rate, rule_name, rule_names
from rulegen.render.wording import Wording, percent, shown

_LEANING_SHARE = 0.01
_DUPLICATE_SHARE = 0.05
_FEW_HOSTS = 3
_NEARLY_ALL = 0.9

NO_COUNTS = (
    "The policy has no figures from training, as when it has been edited. "
    "Give earlier traffic to compare with, with --reference."
)


def nothing_held_out(held_out: Scores | None) -> Iterator[Notice]:
    if held_out is None:
        yield Notice(
            "nothing-held-out",
            "No rows were held out, so every figure is on training rows and flatters the rules.",
        )


def alert_on_empty_record(rules: RuleSet) -> Iterator[Notice]:
    benign = rules.schema.benign
    if benign is not None and (verdict := rules.verdict({})) != benign:
        yield Notice(
            "alert-on-missing",
            f"A record with every field missing gets the verdict "
            f"{class_name(verdict, rules.schema)}, so a broken log source would raise alerts.",
        )


def shortcuts(
    scores: Scores, blanked: Mapping[str, Tally], reasons: Mapping[str, str]
) -> Iterator[Notice]:
    """`reasons` says why each suspect column may describe the capture and not the attack."""
    learned = [score for score in scores.rules.values() if not score.rule.override]
    decisions = sum(score.counts.decided for score in learned)
    for name, reason in reasons.items():
        users = [s for s in learned if any(c.feature == name for c in s.rule.conditions)]
        lean = Rate(sum(score.counts.decided for score in users), decisions)
        if lean.share >= _LEANING_SHARE:
            yield Notice(
                "shortcut",
                f"The rules lean on {shown(name)}, a likely shortcut ({reason}): "
                f"{percent(lean.share, 0)} of their decisions test it"
                f"{_recall_without(scores, blanked[name])}. To do without it, use --drop.",
                name,
            )


def _recall_without(scores: Scores, blanked: Tally) -> str:
    with_it, without = scores.recall.share, Scores(scores.policy, blanked).recall.share
    if with_it - without < _LEANING_SHARE:
        return ""
    return f", and with it blank, recall falls from {percent(with_it, 1)} to {percent(without, 1)}"


def port_ranges(scores: Scores) -> Iterator[Notice]:
    schema = scores.policy.schema
    busiest = sorted(scores.rules.values(), key=lambda score: -score.counts.covered)
    if (marked := [s for s in busiest if s.port_range]) and (example := marked[0].port_range):
        yield Notice(
            "port-range",
            f"A wide range of ports, such as {Wording(schema).condition(example)}, is a likely "
            f"shortcut that may not hold elsewhere: {rule_names(marked, schema)}.",
            example.feature,
        )


def wrong_rules(scores: Scores) -> Iterator[Notice]:
    wrong = [score for score in scores.rules.values() if score.mostly_wrong]
    wrong.sort(key=lambda score: score.precision.high)
    if wrong:
        schema, right = scores.policy.schema, wrong[0].precision
        others = f" Also mostly wrong: {rule_names(wrong[1:], schema)}." if wrong[1:] else ""
        yield Notice(
            "mostly-wrong",
            f"{rule_name(wrong[0].rule, schema)} is wrong on {percent(1 - right.share, 0)} of the "
            f"rows that it covers ({right.total - right.hits:,} of {right.total:,}).{others}",
        )


def little_evidence(held_out: Scores | None) -> Iterator[Notice]:
    """It names the rules on which a whole class rests, and counts the others."""
    if held_out is None:
        return
    flagging = [s for s in held_out.rules.values() if s.alerts and not s.rule.override]
    tested = {score.rule.verdict for score in flagging if not score.little_evidence}
    if not (weak := [score for score in flagging if score.little_evidence]):
        return
    schema = held_out.policy.schema
    message = (
        f"{len(weak):,} of {counted(len(flagging), 'rule')} {'rest' if weak[1:] else 'rests'} on "
        f"fewer than {ENOUGH_EVIDENCE} held-out rows."
    )
    alone = [score for score in weak if score.rule.verdict not in tested]
    if len(alone) == 1:
        only = (
            f"{rule_name(alone[0].rule, schema)} is the only rule for its class, and rests on "
            f"{counted(alone[0].counts.covered, 'held-out row')}."
        )
        message = f"{only} In all, {message}" if weak[1:] else only
    elif alone:
        classes = dict.fromkeys(class_name(score.rule.verdict, schema) for score in alone)
        message += f" They include every rule for {phrases.listed(list(classes), str)}."
    yield Notice("little-evidence", message)


def attacks_let_through(*scored: Scores | None) -> Iterator[Notice]:
    """On all these rows together, which are of one policy."""
    parts = [scores for scores in scored if scores is not None]
    for rule in parts[0].policy.overrides:
        if attacks := sum(scores.rules[rule.id].let_through for scores in parts):
            yield Notice(
                "override-passes-attacks",
                f"The override {rule_name(rule, parts[0].policy.schema)} lets "
                f"{counted(attacks, 'labelled attack')} through.",
            )


def duplicates(held_out: Scores | None, novel: Scores | None) -> Iterator[Notice]:
    if held_out is None or novel is None:
        return
    share = Rate(held_out.rows - novel.rows, held_out.rows).share
    if share >= _DUPLICATE_SHARE:
        others = (
            f"On the other {counted(novel.rows, 'row')}, accuracy is "
            f"{rate(novel.accuracy)}, against {rate(held_out.accuracy)} overall."
            if novel.rows
            else "The figures show what the rules remember, not how they do on new traffic."
        )
        message = f"{percent(share, 1)} of held-out rows have a duplicate in training. {others}"
        yield Notice("duplicates", message)


def unfound_classes(scores: Scores) -> Iterator[Notice]:
    rules = scores.policy
    given = {verdict for verdict, _ in rules.outcomes}
    if unruled := [name for name in rules.schema.classes if name not in given]:
        names = ", ".join(class_name(name, rules.schema) for name in unruled)
        yield Notice("class-not-found", f"No rule finds {names}.")
    recalls = {name: score.recall for name, score in scores.classes.items() if name in given}
    if missed := [name for name, recall in recalls.items() if recall and not recall.hits]:
        names = ", ".join(class_name(name, rules.schema) for name in missed)
        yield Notice("class-missed", f"No row of {names} got the right verdict.")


def unseen_classes(scores: Scores) -> Iterator[Notice]:
    known = scores.policy.schema.classes
    unseen = {name: s for name, s in scores.classes.items() if s.recall and name not in known}
    if unseen:
        names = sorted(unseen, key=lambda name: -unseen[name].recall.total)
        rows = sum(score.recall.total for score in unseen.values())
        yield Notice(
            "unseen-classes",
            f"Training never saw the class of {counted(rows, 'row')}: {listed(names)}.",
        )


def few_hosts(attackers: Mapping[Value, int]) -> Iterator[Notice]:
    """It gives no address, since reports are passed around."""
    running = np.cumsum(sorted(attackers.values(), reverse=True))
    if not len(running):
        return
    count = int(running.searchsorted(_NEARLY_ALL * running[-1])) + 1
    if count <= _FEW_HOSTS:
        yield Notice(
            "few-hosts",
            f"{percent(running[count - 1] / running[-1], 0)} of the attacks in training come from "
            f"{counted(count, 'host')}, so the rules may describe the source and not the attack. "
            "Try them on your own traffic with --background.",
        )


def noisy_rules(background: Scores | None) -> Iterator[Notice]:
    if background is None or background.alert_rate.share <= NOISY_RATE:
        return
    noisy = sorted((s for s in background.rules.values() if s.noisy), key=lambda s: -s.firing.hits)
    culprits = (
        f"Noisy, at over {percent(NOISY_RATE, 0)} each: "
        f"{rule_names(noisy, background.policy.schema)}."
        if noisy
        else "No single rule stands out."
    )
    yield Notice("noisy-rules", f"{sentences.background(background)} {culprits}")


def worse_than_baseline(baseline: Baseline | None) -> Iterator[Notice]:
    if baseline is not None and baseline.test.outcome == "worse":
        yield Notice("worse-than-baseline", "This policy is measurably worse than the baseline.")


def over_budget(scores: Scores, max_fpr: float | None) -> Iterator[Notice]:
    if max_fpr is not None and scores.false_positive_rate.share > max_fpr:
        yield Notice(
            "over-budget",
            f"The false-positive rate on the scored rows, {rate(scores.false_positive_rate)}, is "
            f"over the budget of {sentences.share(max_fpr)}.",
        )


def drifted(drift: Drift, scores: Scores) -> Iterator[Notice]:
    schema = scores.policy.schema
    for decline in drift.declines:
        yield Notice(decline.change, sentences.decline(decline, schema))
    for change, words in sentences.CHANGES.items():
        if rules := [scores.rules[found.rule] for found in drift.rules if found.change == change]:
            yield Notice(change, f"{words.capitalize()}: {rule_names(rules, schema)}.")
    for missing in drift.new_missing:
        yield Notice("new-missing", sentences.new_missing(missing), missing.feature)
    for unseen in drift.unseen_categories:
        yield Notice("unseen-categories", sentences.unseen_categories(unseen), unseen.feature)


def silent_captures(alerts: AlertFigures | None) -> Iterator[Notice]:
    if alerts and (silent := alerts.silent_captures):
        yield Notice("no-alert", f"The attacks in {listed(silent)} raised no alert.")


def alerts_not_counted(rules: RuleSet, alerts: AlertFigures | None, rows: str) -> Iterator[Notice]:
    if rules.alerts and alerts is None:
        yield Notice(
            "alerts-not-counted",
            f"Alerts were not counted on the {rows} rows: that takes the columns "
            f"{listed([rules.alerts.time, *rules.alert_keys])}, and a time in the first.",
        )


def excluded_attacks(attacks: int) -> Iterator[Notice]:
    if attacks:
        yield Notice(
            "excluded-attacks",
            f"The policy's `where` excludes {counted(attacks, 'labelled attack')}, which no rule "
            "can catch and no figure counts.",
        )


def partly_labelled(unlabelled: int) -> Iterator[Notice]:
    if unlabelled:
        rows = counted(unlabelled, "row has", "rows have")
        yield Notice("unlabelled", f"{rows} no label: counted towards drift, but not scored.")


def nothing_to_compare(before: Earlier | None) -> Iterator[Notice]:
    if before is None:
        yield Notice("no-earlier-counts", f"Drift cannot be measured. {NO_COUNTS}")
