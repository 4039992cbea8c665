"""How `rules.py` finds and reads each feature's cell."""

from dataclasses import dataclass

from rulegen.model import Feature, RuleSet
from rulegen.model.values import name_key, retyped_text
from rulegen.render.options import ExportOptions
from rulegen.render.targets.python.layout import identifiers
from rulegen.render.wording import quoted


@dataclass(frozen=True)
class Field:
    name: str
    """As the export calls it."""
    key: str
    """As a record most likely spells it."""
    variable: str
    type: str
    options: tuple[str, ...]
    """The keyword arguments that reading it takes."""
    has_gaps: bool
    """Its cells may often be missing."""

    @property
    def reading(self) -> str:
        """The code that gives its value."""
        function = "read_typed_category" if self.options else f"read_{self.type}"
        return f"{function}({', '.join(('record', quoted(self.key), *self.options))})"


def fields_of(ruleset: RuleSet, options: ExportOptions) -> dict[str, Field]:
    """The features that the policy tests, by their own names."""
    used = ruleset.used_features
    names = [options.field_name(feature) for feature in used]
    return {
        f.name: Field(name, key_of(f, options), variable, f.type, _options(f), f.stand_in is None)
        for f, name, variable in zip(used, names, identifiers(names), strict=True)
    }


def key_of(feature: Feature, options: ExportOptions) -> str:
    return options.field_map.get(feature.name) or feature.source or feature.name


def aliases(fields: dict[str, Field]) -> dict[str, str]:
    """The name of each field whose key is another word, not just another case or padding."""
    return {f.key: f.name for f in fields.values() if name_key(f.key) != name_key(f.name)}


def lookalikes(ruleset: RuleSet, options: ExportOptions) -> list[str]:
    """The keys of features that only case or padding tells from another feature's."""
    alike: dict[str, dict[str, str]] = {}
    for feature in ruleset.schema.features:
        for key in (key_of(feature, options), options.field_name(feature)):
            alike.setdefault(name_key(key), {})[key] = feature.name
    return [key for keys in alike.values() if len(set(keys.values())) > 1 for key in keys]


def _options(feature: Feature) -> tuple[str, ...]:
    options = []
    if feature.booleans:
        options.append(f"booleans=({', '.join(map(quoted, feature.booleans))})")
    listed = feature.listed.difference(feature.booleans or ())
    if retyped := sorted(set(filter(None, map(retyped_text, listed)))):
        options.append(f"text_only=[{', '.join(map(quoted, retyped))}]")
    return tuple(options)
