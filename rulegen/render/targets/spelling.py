"""What SQL and Sigma share: both compare a cell's raw text, and name columns their own way."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from rulegen.model import Categories, Condition, Feature, RuleSet, Schema
from rulegen.render.options import ExportOptions
from rulegen.render.wording import shown

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_LONGEST_SLUG_BYTES = 40


def spelt_out(ruleset: RuleSet) -> RuleSet:
    """The same policy, in which each category list holds every text that reads as a member."""
    rules = (
        replace(rule, conditions=tuple(_spelt_out(c, ruleset.schema) for c in rule.conditions))
        for rule in ruleset.rules
    )
    return replace(ruleset, rules=tuple(rules))


def _spelt_out(condition: Condition, schema: Schema) -> Condition:
    if not isinstance(condition, Categories):
        return condition
    feature = schema.by_name[condition.feature]
    texts = frozenset(
        text
        for category in condition.values
        for text in feature.spellings(category)
        if schema.category(feature, text) == category
    )
    return replace(condition, values=texts)


def listed_categories(ruleset: RuleSet) -> dict[str, set[str]]:
    """For each feature that the rules use, the categories that any of them names."""
    listed: dict[str, set[str]] = {feature.name: set() for feature in ruleset.used_features}
    for rule in ruleset.rules:
        for condition in rule.conditions:
            if isinstance(condition, Categories):
                listed[condition.feature] |= condition.values
    return listed


def is_whole_number(category: str) -> bool:
    """Whether a column of numbers could hold this category: `80`, but not `080`."""
    return _WHOLE_NUMBER.fullmatch(category) is not None


def name_clash(ruleset: RuleSet, options: ExportOptions, key: Callable[[str], str]) -> str | None:
    """The start of a sentence about a rule that would read another feature's column, if any."""
    sharing: dict[str, list[str]] = {}
    for feature in ruleset.schema.features:
        sharing.setdefault(key(options.field_name(feature)), []).append(feature.name)
    for feature in ruleset.used_features:
        names = sharing[key(options.field_name(feature))]
        if len(names) > 1:
            listed = " and ".join(map(shown, names))
            return f"{rule_that_tests(ruleset, feature)}, but {listed}"
    return None


def rule_that_tests(ruleset: RuleSet, feature: Feature) -> str:
    """How a refusal that is about a feature starts."""
    rules = (r for r in ruleset.rules if any(c.feature == feature.name for c in r.conditions))
    return f"Rule {shown(next(rules).id)} tests {shown(feature.name)}"


def slugs(names: Iterable[str], *, ascii_only: bool = False) -> list[str]:
    """A short word for each name. They are distinct, whatever the letter case."""
    taken: dict[str, None] = {}
    for name in names:
        words = "_".join(re.findall(r"\w+", name.casefold(), re.ASCII if ascii_only else 0))
        slug = words.encode()[:_LONGEST_SLUG_BYTES].decode(errors="ignore") or "unnamed"
        while slug in taken:
            slug = f"{slug}_{len(taken) + 1}"
        taken[slug] = None
    return list(taken)
