"""A policy as Sigma rules: a file for each rule that raises an alert."""

import re
from collections.abc import Iterable, Mapping
from uuid import NAMESPACE_URL, uuid5

from rulegen.errors import InputError
from rulegen.findings.scores import Rate
from rulegen.model import Rule, RuleSet
from rulegen.phrases import counted
from rulegen.progress import log
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sigma.detection import Detection, Detections
from rulegen.render.targets.spelling import name_clash, rule_that_tests, slugs, spelt_out
from rulegen.render.targets.yaml import flow
from rulegen.render.wording import Wording, claim, shown

_NAMESPACE = uuid5(NAMESPACE_URL, "rulegen:sigma")
_LONGEST_TITLE = 256
_SAFE_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# The lowest that a rule's precision may be, at 95% confidence, for each level.
_LEVELS = (("high", 0.95), ("medium", 0.5), ("low", 0.0))


def render_sigma(ruleset: RuleSet, options: ExportOptions) -> dict[str, str]:
    """The files' texts by name. Together they match exactly the rows that the policy flags."""
    fields = {feature.name: options.field_name(feature) for feature in ruleset.schema.features}
    _check_fields(ruleset, options)
    alerts = _alerts(ruleset, Detections(spelt_out(ruleset), fields))
    _warn_of_limits(alerts.values(), fields)
    wording = Wording(ruleset.schema, fields, stand_ins=False)
    stems = slugs((f"{rule.id} {rule.verdict}" for rule in alerts), ascii_only=True)
    common = {"policy": ruleset, "claim": claim(ruleset), "flow": flow}
    files = {}
    for stem, (rule, detection) in zip(stems, alerts.items(), strict=True):
        counts = ruleset.held_out.rules.get(rule.id) if ruleset.held_out else None
        precision = Rate(counts.correct, counts.covered) if counts else Rate()
        files[f"rulegen_{stem}.yml"] = fill(
            "sigma.yml.j2",
            **common,
            rule=rule,
            uuid=uuid5(_NAMESPACE, repr((rule.id, rule.verdict))),
            title=_title(rule, wording),
            sentence=wording.rule(rule),
            detection=detection,
            unsafe_fields=_unsafe(fields[feature] for feature in detection.features),
            counts=counts,
            precision=precision,
            level=_level(precision),
        )
    return files


def _check_fields(ruleset: RuleSet, options: ExportOptions) -> None:
    advice = "Give it another name with --field-map."
    if clash := name_clash(ruleset, options, str):
        raise InputError(f"{clash} would be one field in Sigma. {advice}")
    for feature in ruleset.used_features:
        if "|" in options.field_name(feature):
            reason = "but Sigma reads what follows a | in a field's name as a modifier"
            raise InputError(f"{rule_that_tests(ruleset, feature)}, {reason}. {advice}")
    if ruleset.rules and not ruleset.schema.features:
        raise InputError(f"Rule {shown(ruleset.rules[0].id)} tests no field, as Sigma rules must.")


def _alerts(ruleset: RuleSet, detections: Detections) -> dict[Rule, Detection]:
    alerts = {}
    for position, rule in enumerate(ruleset.rules):
        if rule.verdict == ruleset.default:
            continue
        if detection := detections.of(position):
            alerts[rule] = detection
        else:
            log.warning("Rule %s can never fire, so it gets no Sigma file.", shown(rule.id))
    return alerts


def _warn_of_limits(detections: Iterable[Detection], fields: Mapping[str, str]) -> None:
    detections = list(detections)
    if cased := sum(detection.cased for detection in detections):
        log.warning(
            "Letter case matters in %s. pySigma's Splunk, Kusto, Lucene and ES|QL backends"
            " refuse or ignore the modifier that says so.",
            counted(cased, "Sigma rule"),
        )
    if unsafe := _unsafe(fields[feature] for each in detections for feature in each.features):
        log.warning(
            "pySigma's Kusto backend misreads the field names %s. For it, use --field-map.",
            ", ".join(map(shown, unsafe)),
        )


def _unsafe(fields: Iterable[str]) -> list[str]:
    return sorted({field for field in fields if not _SAFE_FIELD.fullmatch(field)})


def _title(rule: Rule, wording: Wording) -> str:
    """It ends with the rule's id, which keeps it apart from the others however it is cut."""
    what = rule.name or f"{shown(rule.verdict)} traffic where {wording.conditions(rule.conditions)}"
    ending = f" ({rule.id[: _LONGEST_TITLE // 2]})"
    room = _LONGEST_TITLE - len(ending)
    return (what if len(what) <= room else what[: room - 3] + "...") + ending


def _level(precision: Rate) -> str:
    if not precision:
        return "medium"
    return next(level for level, least in _LEVELS if precision.low >= least)
