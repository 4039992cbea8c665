"""A rule's `detection`: named selections, and the condition that joins them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.model import Categories, Condition, Range, Rule, RuleSet, conjoin
from rulegen.render.targets.spelling import is_whole_number, listed_categories, slugs

Selection = list[dict[str, Any]]
"""Any one of the maps may match; in a map, every key must."""

_MODIFIERS = {"gt": "gt", "le": "lte"}
_ESCAPES = str.maketrans({special: f"\\{special}" for special in "\\*?"})

# Sigma can only write this as an escaped wildcard, which pySigma's validators reject.
UNSAID_MISSING = "?"


@dataclass(frozen=True)
class Detection:
    selections: Mapping[str, Selection]
    terms: Sequence[str]
    """All must hold."""
    features: Sequence[str]

    @property
    def cased(self) -> bool:
        keys = (key for maps in self.selections.values() for each in maps for key in each)
        return any(key.endswith("|cased") for key in keys)


class Detections:
    def __init__(self, ruleset: RuleSet, fields: Mapping[str, str]) -> None:
        """`fields` gives each feature's name where the rules will run."""
        self._ruleset, self._fields = ruleset, fields
        self._missing = [t for t in ruleset.schema.missing_spellings if t != UNSAID_MISSING]
        self._seen: dict[str, set[str]] = defaultdict(set)
        for tally in filter(None, (ruleset.training, ruleset.held_out)):
            for feature, categories in tally.categories.items():
                self._seen[feature] |= categories
        self._alike: dict[tuple[str, str], set[str]] = defaultdict(set)
        for feature, listed in listed_categories(ruleset).items():
            for text in (*listed, *self._seen[feature], *self._missing):
                self._alike[feature, text.casefold()].add(text)

    def of(self, position: int) -> Detection | None:
        """None if the rule can match nothing."""
        clauses = self._clauses(position)
        if clauses is None:
            return None
        tested = [part for clause in clauses for each in clause for part in _positive_parts(each)]
        parts = list(dict.fromkeys(tested))
        stems = slugs((self._fields[part.feature] for part in parts), ascii_only=True)
        names = {part: f"selection_{stem}" for part, stem in zip(parts, stems, strict=True)}
        return Detection(
            selections={name: self._selection(part) for part, name in names.items()},
            terms=[_term(clause, names) for clause in clauses],
            features=list(dict.fromkeys(part.feature for part in parts)),
        )

    def _clauses(self, position: int) -> list[tuple[Condition, ...]] | None:
        """The rule minus its earlier rivals: one condition of every clause must hold."""
        conditions = conjoin(self._ruleset.rules[position].conditions)
        if conditions is None:
            return None
        clauses = [(condition,) for condition in conditions] + [
            _ways_to_miss(rival, conditions) for rival in self._ruleset.exceptions(position)
        ]
        if not clauses:
            # Sigma needs a test even for a rule that always matches.
            missing = Range.only_missing(self._ruleset.schema.features[0].name)
            return [(missing, *missing.complement())]
        return list(dict.fromkeys(clauses)) if all(clauses) else None

    def _selection(self, condition: Condition) -> Selection:
        field = self._fields[condition.feature]
        if isinstance(condition, Range):
            bounds = condition.tests.items()
            maps = [{f"{field}|{_MODIFIERS[side]}": bound for side, bound in bounds}]
        else:
            maps = self._lists(field, condition)
        return [*filter(None, maps), *([{field: None}] if condition.missing else [])]

    def _lists(self, field: str, condition: Categories) -> Selection:
        texts = dict.fromkeys([*sorted(condition.values), *self._missing * condition.missing])
        lists = defaultdict(list)
        for text in texts:
            key = f"{field}|cased" if self._confusable(condition, text, texts) else field
            lists[key].append(int(text) if is_whole_number(text) else text.translate(_ESCAPES))
        return [{key: values} for key, values in lists.items()]

    def _confusable(self, condition: Categories, text: str, listed: Iterable[str]) -> bool:
        """Whether ignoring letter case would let in a value that is not listed."""
        if self._alike[condition.feature, text.casefold()].difference(listed):
            return True
        # With no record of the values seen, only a spelling like ShADadfF shows that it counts.
        unrecorded = text in condition.values and not self._seen[condition.feature]
        return unrecorded and text not in (text.lower(), text.upper(), text.title())


def _ways_to_miss(rival: Rule, given: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """Backends disagree on `not` over a null field, so the opposite is spelt out instead."""
    ways = (way for condition in rival.conditions for way in condition.complement())
    return tuple(way for way in ways if conjoin((*given, way)) is not None)


def _is_negative(condition: Condition) -> bool:
    return condition.negated if isinstance(condition, Categories) else condition.all_values


def _positive_parts(condition: Condition) -> tuple[Condition, ...]:
    """What selections can state: the condition, or else its opposite and maybe a test for null."""
    if not _is_negative(condition):
        return (condition,)
    null = (Range.only_missing(condition.feature),) if condition.missing else ()
    return (*condition.complement(), *null)


def _term(clause: Iterable[Condition], names: Mapping[Condition, str]) -> str:
    ways = []
    for condition in clause:
        first, *rest = (names[part] for part in _positive_parts(condition))
        ways += [f"not {first}" if _is_negative(condition) else first, *rest]
    return ways[0] if len(ways) == 1 else f"({' or '.join(ways)})"
