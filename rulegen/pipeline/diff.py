"""What a new policy changes: on real rows, on every possible record, and rule by rule."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rulegen.errors import bad_option
from rulegen.findings.difference import Difference, Flips, Setting
from rulegen.model import Model, Rows
from rulegen.pipeline.command import Texts, picked
from rulegen.pipeline.policy import ModelSource, as_model, as_rules
from rulegen.progress import step
from rulegen.verify.changes import rule_changes
from rulegen.verify.regions import differing_regions


def diff(
    old: ModelSource,
    new: ModelSource,
    data: Any = None,
    *,
    regions: int = 5,
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
) -> Difference:
    """Compare two policies or trees, overrides included, listing at most `regions` regions."""
    options = dict(locals())
    if regions < 1:
        raise bad_option("regions", "at least 1", regions)
    old, new = as_model(old), as_model(new)
    flips, flipped = (None, None) if data is None else _flips(old, new, data, options)
    step("Comparing verdicts on every possible record")
    return Difference(
        old=old,
        new=new,
        flips=flips,
        regions=differing_regions(old, new, regions, flipped),
        settings=tuple(setting for setting in _settings(old, new) if setting.old != setting.new),
        rules=rule_changes(as_rules(old), as_rules(new)),
    )


def _flips(
    old: Model, new: Model, data: Any, options: Mapping[str, Any]
) -> tuple[Flips, list[Rows]]:
    """The counts, and the rows that flip as each model reads them."""
    from rulegen.table import ReadOptions, read_rows, rereadable

    step("Reading the rows")
    with rereadable(data) as data:  # each model reads the table in its own way
        rows = [
            read_rows(data, model.schema, model.used_features, picked(ReadOptions, options))
            for model in (old, new)
        ]
    before, after = old.verdicts(rows[0]), new.verdicts(rows[1])
    flipped = before != after
    counts = Counter(zip(before[flipped], after[flipped], strict=True))
    return Flips(len(before), dict(counts.most_common())), [read.take(flipped) for read in rows]


def _settings(old: Model, new: Model) -> Iterator[Setting]:
    yield Setting("default", None, old.schema.default, new.schema.default)
    spellings = [tuple(sorted(model.schema.missing_spellings)) for model in (old, new)]
    yield Setting("missing_spellings", None, *spellings)
    still_used = {feature.name: feature for feature in new.used_features}
    for was in old.used_features:
        if now := still_used.get(was.name):
            for name in ("type", "source", "booleans"):
                yield Setting(name, was.name, getattr(was, name), getattr(now, name))
