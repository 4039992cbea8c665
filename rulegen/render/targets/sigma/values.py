"""A test as Sigma's maps of field to value, in the type and the spellings that the field has."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, assert_never

from rulegen.model import Feature, RuleSet, Schema
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.render.targets.expression import (
    Bound,
    EndsWith,
    InNumbers,
    InSubnets,
    InTexts,
    IsMissing,
    Test,
    Within,
)
from rulegen.render.targets.sigma.schemas import SiemSchema
from rulegen.render.targets.spelling import is_whole_number

Maps = list[dict[str, Any]]
"""Any one of the maps may match; in a map, every key must."""

_MODIFIERS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_HISTORY = "history"
"""In Zeek's, letter case tells the two sides apart."""
_ESCAPES = str.maketrans({special: f"\\{special}" for special in "\\*?"})


class InexactError(Exception):
    """Sigma cannot say a test exactly. The arguments are its feature, and why with the fix."""


class Values:
    def __init__(self, ruleset: RuleSet, names: Mapping[str, str], siem: SiemSchema | None) -> None:
        """`names` gives each feature's name where the rules will run."""
        self.names, self._siem, self._schema = names, siem, ruleset.schema
        self._features = {feature.name: feature for feature in ruleset.used_features}
        self._source_known = bool(siem or self._schema.logsource or self._schema.missing_seen)
        self._missing = siem.missing if siem else _missing_spellings(ruleset.schema)
        # A user may have named a number, such as -1, as a spelling of missing.
        spellings = ruleset.schema.missing_spellings
        self._codes = sorted(float(t) for t in spellings if re.fullmatch(r"-?\d+(\.\d+)?", t))
        self._seen = {
            name: {
                text for each in ruleset.tallies.values() for text in each.categories.get(name, ())
            }
            for name in self._features
        }

    def maps(self, test: Test | IsMissing) -> Maps:
        """Where a test holds that is not negated."""
        feature = self._features[test.feature]
        maps = self._values(test, feature) if isinstance(test, Test) else []
        if isinstance(test, Test) and not test.missing:
            return maps
        field = self.names[feature.name]
        typed = feature.type != "category" or (self._source_known and self._is_typed(feature))
        if typed:
            maps += [{field: self._scaled(feature, code)} for code in self._codes]
        elif self._missing:
            # The spellings join a plain list, if there is one.
            plain = maps.pop() if maps and isinstance(maps[-1].get(field), list) else {field: []}
            maps.append({field: [*plain[field], *(t.translate(_ESCAPES) for t in self._missing)]})
        return [*maps, {field: None}]

    def not_null(self, field: str) -> dict[str, Any]:
        """`exists` is the plainer, but not every backend has it."""
        return {f"{field}|exists": True} if self._siem else {f"{field}|neq": None}

    def _values(self, test: Test, feature: Feature) -> Maps:
        field = self.names[feature.name]
        if feature.type == "time":
            raise InexactError(
                feature.name,
                "Sigma cannot compare times. If the field holds Unix seconds where the rule will"
                " run, write the bound as a number and not as a date.",
            )
        match test.values:
            case Within(bounds):
                return [
                    {
                        f"{field}|{_MODIFIERS[b.operator]}": self._scaled(feature, b.number)
                        for b in part
                    }
                    for part in _without(bounds, self._codes)
                ]
            case InNumbers(numbers):
                listed = [
                    {field: self._scaled(feature, n)} for n in numbers if n not in self._codes
                ]
                return listed or [{f"{field}|gt": 0, f"{field}|lt": 0}]  # which nothing meets
            case InTexts(texts):
                return self._categories(feature, texts)
            case InSubnets(networks) if self._siem and self._siem.backend == "kusto":
                if any(network.version == 6 for network in networks):
                    reason = "pySigma's Kusto backend reads only IPv4 subnets. Leave out the rest."
                    raise InexactError(feature.name, reason)
                # Without the dot, an IPv6 address would give null, under a `not` too.
                return [{f"{field}|cidr": str(n), f"{field}|contains": "."} for n in networks]
            case InSubnets(networks):
                return [{f"{field}|cidr": str(network)} for network in networks]
            case EndsWith() if self._siem and feature.name in self._siem.texts:
                raise InexactError(
                    feature.name, f"{self._siem.title} respells it. List its values."
                )
            case EndsWith(suffixes):
                cased = any(suffix.lower() != suffix.upper() for suffix in suffixes)
                return [self._texts(feature, [suffix], "|endswith", cased) for suffix in suffixes]
            case _:
                assert_never(test.values)

    def _scaled(self, feature: Feature, number: float) -> float:
        ticks = self._siem.ticks.get(feature.name, 1) if self._siem else 1
        return float(Decimal(repr(number)) * ticks)

    def _is_typed(self, feature: Feature) -> bool:
        """Whether the category is a field of booleans or of whole numbers."""
        known = feature.listed | self._seen[feature.name]
        return bool(feature.booleans or (known and all(map(is_whole_number, known))))

    def _categories(self, feature: Feature, categories: Sequence[str]) -> Maps:
        field, typed = self.names[feature.name], self._is_typed(feature)
        if self._siem and (held := self._siem.texts.get(feature.name)):
            categories = [held.get(category, category) for category in categories]
        spelt = (value for c in categories for value in self._spellings(feature, c))
        values = [int(v) if typed and type(v) is str and is_whole_number(v) else v for v in spelt]
        maps: Maps = [{field: value} for value in values if not isinstance(value, str)]
        if texts := [value for value in values if isinstance(value, str)]:
            cased = not typed and self._confusable(feature, texts)
            if feature.name == _HISTORY and not (cased or typed):
                # Most backends refuse one cased value, but convert a list of them.
                texts, cased = texts if texts[1:] else texts * 2, True
            maps.append(self._texts(feature, texts, "", cased))
        return maps

    def _spellings(self, feature: Feature, category: str) -> Iterable[str | bool]:
        if not (feature.booleans and category in feature.booleans and self._source_known):
            return feature.spellings(category)
        truth = category == feature.booleans[1]
        if self._siem or category in ("true", "false"):
            return [truth]
        # A SIEM may have typed the field, or kept the log's own text.
        return [category] if is_whole_number(category) else [truth, category]

    def _confusable(self, feature: Feature, texts: Sequence[str]) -> bool:
        """Whether ignoring letter case may well let in a value that is not listed."""
        folded, seen = set(map(str.casefold, texts)), self._seen[feature.name]
        others = {*feature.listed, *seen, *self._missing}.difference(texts)
        if not folded.isdisjoint(map(str.casefold, others)):
            return True
        if self._siem and (feature.name == _HISTORY or feature.name in self._siem.texts):
            return feature.name == _HISTORY
        # A spelling like ShADadfF shows that case counts. Most backends refuse one cased value,
        # so that is left alone where training saw nothing that it could be confused with.
        irregular = any(text not in (text.lower(), text.upper(), text.title()) for text in texts)
        return irregular and (len(texts) > 1 or not seen or self._siem is not None)

    def _texts(
        self, feature: Feature, texts: list[str], modifier: str, cased: bool
    ) -> dict[str, Any]:
        field = self.names[feature.name]
        case = self._siem.case if self._siem else "modifier"
        if cased and case == "regex":
            start = "" if modifier else "^"
            return {f"{field}|re": f"{start}({'|'.join(map(re.escape, texts))})$"}
        if cased and case == "placeholder":
            if modifier or not all(re.fullmatch(r"[\w^]+", text) for text in texts):
                reason = "letter case counts there, and Splunk's search can only heed it in a word."
                raise InexactError(feature.name, f"{reason} Leave that condition out.")
            return {f"{field}|expand": [f"%{text}%" for text in texts]}
        key = field + modifier + "|cased" * (cased and case == "modifier")
        escaped = [text.translate(_ESCAPES) for text in texts]
        return {key: escaped[0] if modifier else escaped}


def _without(bounds: Sequence[Bound], numbers: Sequence[float]) -> list[Sequence[Bound]]:
    """The parts of a range that lie between these numbers, which ascend."""
    lower, upper = ([b for b in bounds if b.operator[0] == side] for side in "><")
    parts: list[Sequence[Bound]] = []
    for number in numbers:
        if all(_COMPARE[b.operator](number, b.number) for b in bounds):
            parts.append([*lower, Bound("<", number)])
            lower = [Bound(">", number)]
    return [*parts, [*lower, *upper]]


def _missing_spellings(schema: Schema) -> tuple[str, ...]:
    """Those that the source has, if that is known: what training met, and what a user added."""
    if schema.missing_seen is None and schema.logsource is None:
        return tuple(dict.fromkeys(schema.missing_spellings))
    has = {
        *(schema.missing_seen or ()),
        *set(schema.missing_spellings).difference(MISSING_SPELLINGS),
    }
    if schema.logsource:
        has.discard("")  # these logs leave out what is unset
        has.update("-" * schema.logsource.startswith("zeek/"))
    return tuple(text for text in dict.fromkeys(schema.missing_spellings) if text in has)
