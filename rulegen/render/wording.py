"""Conditions, rules and claims as a person writes them, each on one safe line."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import assert_never

from rulegen.model import (
    Categories,
    Condition,
    NumberSet,
    Range,
    Rule,
    RuleSet,
    Schema,
    Subnets,
    Suffixes,
    Threshold,
    Value,
)
from rulegen.model.values import number_text
from rulegen.phrases import counted

_PLAIN = re.compile(r"\w[\w./:+-]*|-[0-9.]+")
_OUR_WORDS = frozenset({"IF", "AND", "THEN", "is", "not", "one", "missing", "present", "anything"})


def printable(text: str) -> str:
    """The text on one line: line breaks, control and bidi characters become backslash escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    """The text in double quotes, as both Python and YAML read it back exactly."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def shown(value: Value) -> str:
    """A user's name, label or value inside a sentence: quoted unless it is one plain word."""
    if value is None:
        return "missing"
    if not isinstance(value, str):
        return number_text(value)
    return value if _PLAIN.fullmatch(value) and value not in _OUR_WORDS else quoted(value)


def percent(share: float, digits: int = 2) -> str:
    """Only all is 100% and only none is 0%: rounding must not hide a rare miss."""
    least = 10.0 ** -(digits + 2)
    if 0 < share < 1:
        share = min(max(share, least), 1 - least)
    return f"{share:.{digits}%}"


def claim(ruleset: RuleSet) -> str:
    """What the policy may say of itself. Every export prints it, with the fingerprint."""
    overrides = len(ruleset.overrides)
    rules = "The learned rules" if overrides else "These rules"
    measured = ""
    if ruleset.agreement is not None:
        measured = f"; they agreed with it on {percent(ruleset.agreement)} of held-out rows"
    sentence = {
        "proved": f"{rules} are proved to give the tree's verdict on every possible record.",
        "approximate": f"{rules} are an approximation, and may differ from the tree{measured}.",
        "edited": "These rules were edited after training: the proof does not apply to them.",
        "unproved": "These rules have not been checked against a tree.",
    }[ruleset.standing]
    if overrides and ruleset.standing in ("proved", "approximate"):
        outside = "the proof" if ruleset.standing == "proved" else "that comparison"
        sentence += f" Ahead of them, and outside {outside}: {counted(overrides, 'override')}."
    return sentence


@dataclass(frozen=True)
class Wording:
    schema: Schema
    field_map: Mapping[str, str] = field(default_factory=dict)
    stand_ins: bool = True
    """The page lists the stand-ins for missing values, so conditions need not repeat them."""

    def name(self, feature: str) -> str:
        return shown(self.field_map.get(feature, feature))

    def rule(self, rule: Rule) -> str:
        return f"IF {self.conditions(rule.conditions)} THEN {shown(rule.verdict)}"

    def where(self) -> str:
        return replace(self, stand_ins=False).conditions(self.schema.where)

    def conditions(self, conditions: Iterable[Condition]) -> str:
        return " AND ".join(map(self.condition, conditions)) or "anything"

    def condition(self, condition: Condition) -> str:
        name = self.name(condition.feature)
        if condition.no_values:
            return f"{name} is missing" if condition.missing else f"{name} is nothing"
        if condition.all_values:
            return f"{name} is anything" if condition.missing else f"{name} is present"
        return self._test(name, condition) + self._missing_note(condition)

    def _test(self, name: str, condition: Condition) -> str:
        match condition:
            case Range():
                whole = self.single_whole(condition)
                return bounds(name, condition) if whole is None else f"{name} = {whole}"
            case Categories():
                values = list(map(shown, sorted(condition.values)))
                verbs = "is", "is not", "is one of", "is none of"
            case NumberSet():
                values = list(map(shown, condition.values))
                verbs = "=", "is not", "is one of", "is none of"
            case Subnets():
                values = list(condition.values)
                verbs = "is in", "is not in", "is in one of", "is in none of"
            case Suffixes():
                values = list(map(quoted, condition.values))
                verbs = "ends with", "does not end with", "ends with one of", "ends with none of"
            case _:
                assert_never(condition)
        return f"{name} {verbs[2 * (len(values) > 1) + condition.negated]} {', '.join(values)}"

    def threshold(self, threshold: Threshold) -> str:
        """What it takes to alert: `30 different values of port for one src in 1 minute`."""
        amount = counted(threshold.at_least, "hit")
        if threshold.distinct is not None:
            values = counted(threshold.at_least, "value", "different values")
            amount = f"{values} of {self.name(threshold.distinct)}"
        key = f" for one {' and '.join(map(self.name, threshold.by))}" if threshold.by else ""
        return f"{amount}{key} in {duration(threshold.every)}"

    def single_whole(self, condition: Range) -> int | None:
        """The one value that a range holds in a column of whole numbers, if it holds just one."""
        if list(condition.tests) != ["gt", "le"] or any(b.date for b in condition.bounds):
            return None
        highest = math.floor(condition.le)
        whole = self.schema.by_name[condition.feature].whole
        return highest if whole and highest - math.floor(condition.gt) == 1 else None

    def _missing_note(self, condition: Condition) -> str:
        stand_in = self.schema.by_name[condition.feature].stand_in
        if self.stand_ins and stand_in is not None:
            expected = condition.holds(stand_in)
            if condition.missing == expected:
                return ""
        elif not condition.missing and (isinstance(condition, Range) or not condition.negated):
            return ""  # nobody expects a missing value to be above 5, or to be http
        return " (or missing)" if condition.missing else " (and not missing)"


def bounds(name: str, condition: Range) -> str:
    """A range as it was written, which is exactly as it runs."""
    *lower, last = [
        (bound.sign, bound.date or number_text(bound.value)) for bound in condition.bounds
    ]
    before = "".join(f"{value} {sign.replace('>', '<')} " for sign, value in lower)
    return f"{before}{name} {last[0]} {last[1]}"


def duration(seconds: int) -> str:
    units = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
    return next(
        counted(seconds // size, unit) for unit, size in units.items() if not seconds % size
    )
