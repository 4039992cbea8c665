"""`rules.py`: the policy as a module that needs only the standard library."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.model import Rule, RuleSet, conjoin
from rulegen.model.values import DECIMAL_PATTERN, HEX_PATTERN, PADDING
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.targets.python_source import all_of, bracketed, identifiers, negation, terms
from rulegen.render.wording import Wording, claim, quoted

# Spelling out every exception of a long ordered list would take space quadratic in its length.
_MOST_EXCEPTIONS = 2_000


@dataclass(frozen=True)
class _Predicate:
    name: str
    rule: Rule
    exceptions: Sequence[Rule] | None
    """None if the predicate asks `classify` in place of listing them."""


def render_python(ruleset: RuleSet, options: ExportOptions) -> str:
    fields, used = _fields(ruleset, options), ruleset.used_features
    variables = dict(zip(fields, identifiers(fields.values()), strict=True))
    tested = {c.feature for rule in ruleset.rules for c in conjoin(rule.conditions) or ()}
    return fill(
        "rules.py.j2",
        **_context(ruleset, fields, options),
        claim=claim(ruleset),
        wording=Wording(ruleset.schema, options.field_map, stand_ins=False),
        variables={
            kind: [variables[f.name] if f.name in tested else "_" for f in used if f.type == kind]
            for kind in ("number", "category")
        },
        terms=lambda rule: terms(rule.conditions, variables),
        predicates=_predicates(ruleset),
    )


def python_predicate(ruleset: RuleSet, position: int) -> str:
    """One rule as a function of a record, which is safe alone. It calls `python_reader`'s code."""
    rule = ruleset.rules[position]
    predicate = _Predicate(identifiers([rule.id])[0], rule, ruleset.exceptions(position))
    return _function(predicate, {feature.name: feature.name for feature in ruleset.used_features})


def python_reader(ruleset: RuleSet) -> str:
    """The imports and the function `read`: all that a policy's predicates need."""
    options = ExportOptions()
    fields = _fields(ruleset, options)
    return fill("reader.py.j2", **_context(ruleset, fields, options))


def _fields(ruleset: RuleSet, options: ExportOptions) -> dict[str, str]:
    """The record's key for each feature that the rules test."""
    return {feature.name: options.field_name(feature) for feature in ruleset.used_features}


def _context(ruleset: RuleSet, fields: dict[str, str], options: ExportOptions) -> dict[str, Any]:
    schema, used = ruleset.schema, ruleset.used_features
    sources = {
        feature.name: feature.source
        for feature in schema.features
        if feature.source and feature.name not in options.field_map
    }
    known = [*map(options.field_name, schema.features), *sources.values()]
    return {
        "policy": ruleset,
        "numbers": [fields[feature.name] for feature in used if feature.type == "number"],
        "categories": [fields[feature.name] for feature in used if feature.type == "category"],
        "sources": {name: source for name, source in sources.items() if name in fields},
        "known": list(dict.fromkeys(known)),
        "key": lambda name: sources.get(name, name),
        "nested": any("." in name for name in known),
        "booleans": {fields[feature.name]: feature for feature in used if feature.booleans},
        "padding": PADDING,
        "decimal_pattern": DECIMAL_PATTERN,
        "hex_pattern": HEX_PATTERN,
        "a_number_is_missing": any(map(_reads_as_number, schema.missing_spellings)),
        "bracketed": bracketed,
        "all_of": all_of,
        "function": lambda predicate: _function(predicate, fields),
    }


def _reads_as_number(text: str) -> bool:
    try:
        return not math.isnan(float(text))
    except ValueError:
        return False


def _predicates(ruleset: RuleSet) -> list[_Predicate]:
    predicates, spelt_out = [], 0
    for position, name in enumerate(identifiers(rule.id for rule in ruleset.rules)):
        exceptions = ruleset.exceptions(position) if spelt_out <= _MOST_EXCEPTIONS else None
        spelt_out += len(exceptions or ())
        predicates.append(_Predicate(name, ruleset.rules[position], exceptions))
    return predicates


def _function(predicate: _Predicate, fields: dict[str, str]) -> str:
    rule, rivals = predicate.rule, predicate.exceptions or ()
    tested = {condition.feature for each in (rule, *rivals) for condition in each.conditions}
    values = {feature: f"flow[{quoted(fields[feature])}]" for feature in tested}
    parts = [*terms(rule.conditions, values), *(negation(r.conditions, values) for r in rivals)]
    if predicate.exceptions is None:
        parts.append(f"classify(record) == {quoted(rule.verdict)}")
    return fill("predicate.py.j2", name=predicate.name, rule=rule, parts=parts, all_of=all_of)
