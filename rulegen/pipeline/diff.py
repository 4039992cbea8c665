"""What a new policy changes: on real rows, on every possible record, and rule by rule."""

from collections.abc import Iterator
from typing import Any

from rulegen.errors import bad_option
from rulegen.findings.difference import Difference, Setting
from rulegen.model import Model, RuleSet
from rulegen.pipeline.command import FilePaths, Texts
from rulegen.pipeline.policy import ModelSource, as_model, as_rules
from rulegen.progress import step
from rulegen.render.wording import Wording, duration, shown
from rulegen.verify.changes import rule_changes
from rulegen.verify.regions import differing_regions


def diff(
    old: ModelSource,
    new: ModelSource,
    data: Any = None,
    *,
    regions: int = 5,
    label: str | None = None,
    labels: FilePaths = (),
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
    flips, flipped = None, None
    if data is not None:
        from rulegen.pipeline.assessment.flips import flips_on  # it loads Polars

        step("Reading the rows")
        flips, flipped = flips_on(old, new, data, options)
    step("Comparing verdicts on every possible record")
    return Difference(
        old=old,
        new=new,
        flips=flips,
        regions=differing_regions(old, new, regions, flipped),
        settings=tuple(setting for setting in _settings(old, new) if setting.old != setting.new),
        rules=rule_changes(as_rules(old), as_rules(new)),
    )


def _settings(old: Model, new: Model) -> Iterator[Setting]:
    yield Setting("default", None, old.schema.default, new.schema.default)
    spellings = [tuple(sorted(model.schema.missing_spellings)) for model in (old, new)]
    yield Setting("missing_spellings", None, *spellings)
    yield Setting("where", None, _where(old), _where(new))
    if isinstance(old, RuleSet) and isinstance(new, RuleSet):  # a tree says nothing of alerts
        yield Setting("alerts", None, _alerts(old), _alerts(new))
    still_used = {feature.name: feature for feature in new.used_features}
    for was in old.used_features:
        if now := still_used.get(was.name):
            for name in ("type", "source", "booleans"):
                yield Setting(name, was.name, getattr(was, name), getattr(now, name))


def _where(model: Model) -> str | None:
    return Wording(model.schema).where() if model.schema.where else None


def _alerts(policy: RuleSet) -> str | None:
    if (alerts := policy.alerts) is None:
        return None
    by = f" by {' and '.join(map(shown, alerts.by))}" if alerts.by else ""
    return f"every {duration(alerts.every)} of {shown(alerts.time)}{by}"
