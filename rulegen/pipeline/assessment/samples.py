"""Test records: for each rule, one that it decides and the nearest that it does not match."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import assert_never

from rulegen.findings.columns import output_names
from rulegen.model import (
    Categories,
    Condition,
    NumberSet,
    Range,
    Record,
    Rule,
    RuleSet,
    Subnets,
    Suffixes,
    Value,
)
from rulegen.model.condition.addresses import LAST_ADDRESS, address, address_text
from rulegen.model.documents import json_record
from rulegen.progress import log
from rulegen.render.options import ExportOptions
from rulegen.verify.bitsets import before
from rulegen.verify.search import uncovered
from rulegen.verify.space import Space, common

_OURS = ("test_case", "expected_verdict", "expected_rule")
_VALUES_TRIED = 20


def render_samples(policy: RuleSet, options: ExportOptions) -> str:
    """JSON lines: what each record tests and must get, and then its fields."""
    names = {feature.name: options.field_name(feature) for feature in policy.used_features}
    # The fields keep their names, so it is ours that give way.
    ours = output_names(_OURS, [name.casefold() for name in names.values()]).values()
    lines = []
    for test, record in _samples(policy):
        rule = policy.first_match(record)
        said = (test, rule.verdict if rule else policy.default, rule and rule.id)
        fields = json_record({names[name]: record.get(name) for name in names})
        lines.append(json.dumps(dict(zip(ours, said, strict=True)) | fields) + "\n")
    return "".join(lines)


def _samples(policy: RuleSet) -> Iterator[tuple[str, Record]]:
    space = Space(policy)
    for position, rule in enumerate(policy.rules):
        if (found := _decided(policy, space, position)) is None:
            log.warning("Rule %r can never fire, so it gets no test record.", rule.id)
            continue
        match = _lifelike(policy, position, *found)
        yield f"{rule.id} matches", match
        misses = [
            {**match, condition.feature: value}
            for condition in rule.conditions
            for value in _near_edges(policy, condition)
            if not condition.holds(value)
        ]
        if misses:
            yield (
                f"{rule.id} just misses",
                min(misses, key=lambda m: _distance(policy, rule, match, m)),
            )


def _decided(policy: RuleSet, space: Space, position: int) -> tuple[Record, list[Rule]] | None:
    """A record that the rule is the first to match, and the rules that it must go on matching.

    An allow-list shows only on a record that a later rule would flag, so it gets one of those.
    """
    rule, later = policy.rules[position], range(position + 1, len(policy.rules))
    flagging = [at for at in later if rule.verdict == policy.default != policy.rules[at].verdict]
    for other in (*flagging, position):
        both = common(space.boxes[position], space.boxes[other])
        region = uncovered(space, both, before(position))
        if region is not None:
            return space.record(region), [rule, policy.rules[other]]
    return None


def _lifelike(policy: RuleSet, position: int, record: Record, needed: list[Rule]) -> Record:
    """With values just inside the rule's bounds, and ordinary ones elsewhere."""
    earlier = [policy.rules[at] for at in policy.overlapping(position)]
    conditions = needed[1].by_feature | needed[0].by_feature
    for feature in policy.used_features:
        condition = conditions.get(feature.name)
        for value in _near_edges(policy, condition) if condition else [feature.stand_in]:
            moved = {**record, feature.name: value}
            if (
                all(rule.matches(moved) for rule in needed)
                and policy.schema.admits(moved)
                and not any(rule.matches(moved) for rule in earlier)
            ):
                record = moved
                break
    return record


def _distance(policy: RuleSet, rule: Rule, match: Record, miss: Record) -> tuple[bool, float]:
    """A miss that changes the verdict goes first, since a deployment may show nothing else."""
    ((old, new),) = (
        (match.get(name), value) for name, value in miss.items() if value != match.get(name)
    )
    if isinstance(old, float) and isinstance(new, float):
        gap = abs(old - new) / (abs(old) + abs(new) + 1)
    else:
        gap = 1 + (new is None)
    return policy.verdict(miss) == rule.verdict, gap


def _near_edges(policy: RuleSet, condition: Condition) -> list[Value]:
    """Values on both sides of a condition, as a log might hold them."""
    schema, feature = policy.schema, policy.schema.by_name[condition.feature]
    values: list[Value]
    match condition:
        case Range():
            values = [n for bound in condition.bounds for n in _around(bound.value, feature.whole)]
        case NumberSet():
            listed = condition.values[:_VALUES_TRIED]
            values = [n for number in listed for n in (number, number + 1)]
        case Categories():
            seen = policy.training.categories.get(feature.name, ()) if policy.training else ()
            others = sorted({*seen, *(feature.booleans or ())} - condition.values)
            named = sorted(condition.values)[:_VALUES_TRIED]
            next_hosts = [address_text(point ^ 1) for point in map(address, named) if point]
            values = [*named, *next_hosts, *others[:_VALUES_TRIED]]
        case Subnets():
            spans = condition.spans[:_VALUES_TRIED]
            points = (point for _, last in spans for point in (last, last + 1))
            values = [address_text(point) for point in points if point <= LAST_ADDRESS]
        case Suffixes():
            suffixes = condition.values[:_VALUES_TRIED]
            values = [text for suffix in suffixes for text in (f"a{suffix}", f"a{suffix}x")]
        case _:
            assert_never(condition)
    values += [feature.stand_in, "other" if feature.type == "category" else 0.0]
    # A value counts only if it reads back as itself.
    kept = (
        v
        for v in values
        if v is not None and (type(v) is float or schema.category(feature, str(v)) == v)
    )
    return [*kept, None]


def _around(bound: float, whole: bool) -> list[float]:
    """The bound and its neighbours: whole numbers, or those with one more decimal place."""
    exact = Decimal(repr(bound))
    step = Decimal(1) if whole else Decimal(1).scaleb(min(int(exact.as_tuple().exponent), -1) - 1)
    middle = Decimal(math.floor(bound)) if whole else exact
    return [float(number) for number in (middle, middle + step, middle - step)]
