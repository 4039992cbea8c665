"""What SQL and Sigma share: both compare a cell's raw text, and name columns their own way."""

import re
from collections.abc import Callable, Iterable

from rulegen.model import Feature, RuleSet, Schema
from rulegen.render.options import ExportOptions
from rulegen.render.wording import shown

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_LONGEST_SLUG_BYTES = 40


def spellings(schema: Schema, name: str, categories: Iterable[str]) -> frozenset[str]:
    """Every trimmed text that reads as one of these categories of a feature."""
    feature = schema.by_name[name]
    return frozenset(
        text
        for category in categories
        for text in feature.spellings(category)
        if schema.category(feature, text) == category
    )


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
    rules = (f"Rule {shown(rule.id)}" for rule in ruleset.rules if feature.name in rule.by_feature)
    return f"{next(rules, 'The policy')} tests {shown(feature.name)}"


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
