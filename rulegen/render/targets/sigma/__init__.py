"""A policy as Sigma rules: a file for each rule that raises an alert."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from rulegen.errors import InputError
from rulegen.model import Rule, RuleSet, VerdictInfo, conjoin
from rulegen.model.ruleset import check_benign
from rulegen.phrases import listed
from rulegen.progress import log
from rulegen.render.environment import fill
from rulegen.render.options import SIEMS, ExportOptions
from rulegen.render.targets import expression
from rulegen.render.targets.expression import FALSE, TRUE, Expression, Not
from rulegen.render.targets.sigma.caveats import caveats
from rulegen.render.targets.sigma.detection import Detection, Selection, detection_of
from rulegen.render.targets.sigma.evidence import Evidence
from rulegen.render.targets.sigma.fields import Fields
from rulegen.render.targets.sigma.values import InexactError, Values
from rulegen.render.targets.spelling import slugs
from rulegen.render.targets.yaml import flow
from rulegen.render.wording import Wording, claim, shown

SPLUNK_PIPELINE = "splunk_cim_pipeline.yaml"
ASIM_PIPELINE = "sentinel_asim_pipeline.yaml"
"""pySigma takes a folder's `.yml` files for rules, and so passes over these."""

_NAMESPACE = uuid5(NAMESPACE_URL, "rulegen:sigma")
_LONGEST_TITLE = 256
_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def render_sigma(ruleset: RuleSet, options: ExportOptions) -> dict[str, str]:
    """The files' texts by name. Together they match exactly the rows that the policy flags."""
    check_benign(ruleset, "Sigma")
    fields = Fields(ruleset, options)
    detections = dict(_detections(ruleset, fields, options.alerts))
    wording = Wording(ruleset.schema, {} if fields.siem else fields.names, stand_ins=False)
    stems = slugs((f"{rule.id} {rule.verdict}" for rule in detections), ascii_only=True)
    common = {
        "policy": ruleset,
        "claim": claim(ruleset),
        "flow": flow,
        "key": _key,
        "fields": fields,
    }
    files, rules_with = {}, defaultdict(list)
    for stem, (rule, detection) in zip(stems, detections.items(), strict=True):
        for caveat in (own_caveats := list(caveats(detection, fields.siem))):
            rules_with[caveat].append(rule.id)
        files[f"rulegen_{stem}.yml"] = fill(
            "sigma/rule.yml.j2",
            **common,
            rule=rule,
            uuid=uuid5(_NAMESPACE, repr((rule.id, rule.verdict))),
            title=_title(rule, wording),
            sentence=wording.rule(rule),
            detection=detection,
            caveats=own_caveats,
            evidence=Evidence.of(ruleset, rule),
            info=ruleset.verdict_info.get(rule.verdict, VerdictInfo()),
            correlation=_correlation(ruleset, rule, stem, fields, wording)
            if options.alerts
            else None,
        )
    for caveat, ids in rules_with.items():
        log.warning("%s This bears on %s.", caveat, listed(ids, shown))
    if ruleset.schema.logsource == "zeek/conn" and not (fields.siem or options.field_map):
        log.info("The fields have Zeek's names. For a SIEM's, add --field-map %s.", "|".join(SIEMS))
    if fields.siem and fields.siem.backend == "splunk":
        cased = any("|expand" in key for each in detections.values() for key, _ in each.tests)
        searches = options.alerts or cased or bool(fields.unmapped)
        files[SPLUNK_PIPELINE] = fill("sigma/splunk_cim.yaml.j2", **common, searches=searches)
    if fields.siem and fields.siem.backend == "kusto":
        files[ASIM_PIPELINE] = fill("sigma/sentinel_asim.yaml.j2", **common)
        if fields.unmapped:
            log.warning(
                f"ASIM has no field for {listed(fields.unmapped, shown)}, so the rules use Zeek's"
                " name, and Sentinel refuses such a query until your Zeek parser keeps that column."
                f" Microsoft's does not. To do without, train again with {fields.drops}."
            )
    return files


def _detections(ruleset: RuleSet, fields: Fields, hits: bool) -> Iterator[tuple[Rule, Detection]]:
    values = Values(ruleset, fields.names, fields.siem)
    for position, rule in enumerate(ruleset.rules):
        if rule.verdict == ruleset.default:
            continue
        tested = (_of_hits if hits else expression.of_rule_alone)(ruleset, position)
        if tested == FALSE or conjoin((*ruleset.schema.where, *rule.conditions)) is None:
            log.warning("Rule %s can never fire, so it gets no Sigma file.", shown(rule.id))
        elif tested == TRUE:
            yield rule, _always(rule, fields)
        else:
            try:
                yield rule, detection_of(tested, values)
            except InexactError as error:
                raise InputError(fields.refusal(*error.args)) from None


def _of_hits(ruleset: RuleSet, position: int) -> Expression:
    """A row is still a hit if a rival matches it only after a rule with this one's verdict."""
    rule, earlier = ruleset.rules[position], ruleset.overlapping(position)
    allies = {at for at in earlier if ruleset.rules[at].verdict == rule.verdict}
    if not allies:
        return expression.of_rule_alone(ruleset, position)

    def unless(at: int, *more: Expression) -> Expression:
        tested = expression.all_of([expression.of_conditions(ruleset.rules[at].conditions), *more])
        return (
            expression.opposite(tested)
            if tested in (TRUE, FALSE)
            else Not(tested, ruleset.rules[at])
        )

    exceptions = [
        unless(at, *(unless(ally) for ally in ruleset.overlapping(at) if ally in allies))
        for at in earlier
        if at not in allies
    ]
    return expression.all_of(
        [expression.of_conditions((*ruleset.schema.where, *rule.conditions)), *exceptions]
    )


def _always(rule: Rule, fields: Fields) -> Detection:
    """Sigma needs a test even for a rule that always matches."""
    if not fields.names:
        raise InputError(f"Rule {shown(rule.id)} tests no field, as Sigma rules must.")
    selection = Selection([{next(iter(fields.names.values())): None}])
    return Detection({"selection": selection}, ["selection or not selection"], long_lists=False)


def _correlation(
    ruleset: RuleSet, rule: Rule, stem: str, fields: Fields, wording: Wording
) -> dict[str, Any]:
    threshold = ruleset.threshold(rule)
    unit, seconds = next(unit for unit in _UNITS if threshold.every % unit[1] == 0)
    return {
        "uuid": uuid5(_NAMESPACE, repr((rule.id, rule.verdict, "alerts"))),
        "name": f"rulegen_{stem}",
        "title": _title(rule, wording, "Alert: "),
        "sentence": wording.threshold(threshold),
        "at_least": threshold.at_least,
        "distinct": threshold.distinct and fields.column(threshold.distinct),
        "by": list(map(fields.column, threshold.by)),
        "timespan": f"{threshold.every // seconds}{unit}",
    }


def _key(key: str) -> str:
    """Unlike `flow`, it leaves a modifier's bar unquoted."""
    return key if flow(plain := key.replace("|", "_")) == plain else flow(key)


def _title(rule: Rule, wording: Wording, start: str = "") -> str:
    """It ends with the rule's id, which keeps it apart from the others however it is cut."""
    what = rule.name or f"{shown(rule.verdict)} traffic where {wording.conditions(rule.conditions)}"
    what, ending = start + what, f" ({rule.id[: _LONGEST_TITLE // 2]})"
    room = _LONGEST_TITLE - len(ending)
    return (what if len(what) <= room else what[: room - 3] + "...") + ending
