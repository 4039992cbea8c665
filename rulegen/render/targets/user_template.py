"""Users' own Jinja templates. They rely on the names given here, which docs/templates.md lists."""

from collections import defaultdict
from pathlib import Path
from traceback import walk_tb
from types import SimpleNamespace
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from rulegen.errors import InputError
from rulegen.model import Condition, Range, Rule, RuleSet, Tally
from rulegen.render.environment import FILTERS
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sql import sql_filters
from rulegen.render.targets.yaml import flow
from rulegen.render.wording import Wording, claim, shown


class Item(SimpleNamespace):
    """Plain data with no methods, so that a mistyped name is undefined. It prints as its text."""

    def __str__(self) -> str:
        return str(self.text)


_TESTS = ("gt", "ge", "lt", "le", "in", "not_in", "cidr", "not_cidr", "endswith", "not_endswith")


class _Sandbox(SandboxedEnvironment):
    """It notes which names a template reads from each item."""

    def __init__(self) -> None:
        super().__init__(
            loader=DictLoader({}), undefined=StrictUndefined, keep_trailing_newline=True
        )
        self.read: dict[int, set[str]] = defaultdict(set)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        self.read[id(obj)].add(attr)
        return super().is_safe_attribute(obj, attr, value)


def render_user_template(ruleset: RuleSet, source: str, path: Path, options: ExportOptions) -> str:
    jinja = _Sandbox()
    jinja.filters.update(FILTERS | sql_filters(options), yaml=flow)
    jinja.policies["json.dumps_kwargs"] = {"default": _as_json}
    context = _Context(ruleset, options).names()
    try:
        text = jinja.from_string(source).render(context)
    except TemplateSyntaxError as error:
        raise InputError(str(error.message), path=path, line=error.lineno) from error
    except Exception as error:  # a template is a program, and can fail in any way that one can
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        other_file = isinstance(error, TemplateNotFound)
        problem = "A template cannot read other files." if other_file else str(error)
        raise InputError(problem, path=path, line=lines[-1] if lines else None) from error
    for rule in context["rules"]:
        for condition in rule.conditions:
            if dropped := _dropped(condition, jinja.read[id(condition)]):
                raise InputError(
                    f"Rule {shown(rule.id)} has the condition {condition.text}, but the template "
                    f"never reads its `{dropped}`, and so would leave it out. Add that test to it.",
                    path=path,
                )
    return text


def _dropped(condition: Item, read: set[str]) -> str | None:
    """A test that rulegen/1 lacked, where a template spells out tests but passed this one over."""
    if read.isdisjoint((*_TESTS, "any_value", "no_value")):
        return None
    known = {"number": ("gt", "le"), "category": ("in", "not_in")}.get(condition.type, ())
    present = (key for key in _TESTS if getattr(condition, key) is not None)
    return next((key for key in present if key not in (*known, *read)), None)


def _as_json(value: Any) -> Any:
    return vars(value) if isinstance(value, Item) else str(value)  # str fails on an undefined name


class _Context:
    def __init__(self, ruleset: RuleSet, options: ExportOptions) -> None:
        self._ruleset, self._options = ruleset, options
        self._names = {f.name: options.field_name(f) for f in ruleset.schema.features}
        self._wording = Wording(ruleset.schema, self._names, stand_ins=False)

    def names(self) -> dict[str, Any]:
        ruleset, schema = self._ruleset, self._ruleset.schema
        rules = {rule.id: self._rule(rule) for rule in ruleset.rules}
        return {
            "rules": [
                Item(**vars(rule), exceptions=[rules[r.id] for r in ruleset.exceptions(position)])
                for position, rule in enumerate(rules.values())
            ],
            "default": ruleset.default,
            "features": [
                Item(name=self._names[f.name], type=f.type, text=self._names[f.name])
                for f in ruleset.used_features
            ],
            "label": schema.label,
            "form": ruleset.form,
            "missing_spellings": list(schema.missing_spellings),
            "claim": claim(ruleset),
            "fingerprint": ruleset.fingerprint,
            "table": self._options.table,
        }

    def _rule(self, rule: Rule) -> Item:
        return Item(
            id=rule.id,
            # With `where` among them, a template honours it without knowing of it.
            conditions=list(map(self._condition, (*self._ruleset.schema.where, *rule.conditions))),
            verdict=rule.verdict,
            text=self._wording.rule(rule),
            name=rule.name,
            note=rule.note,
            override=rule.override,
            threshold=self._threshold(rule),
            training=_counts(self._ruleset.training, rule),
            held_out=_counts(self._ruleset.held_out, rule),
        )

    def _threshold(self, rule: Rule) -> Item | None:
        ruleset = self._ruleset
        if ruleset.alerts is None or rule.verdict == ruleset.default:
            return None
        threshold, name = ruleset.threshold(rule), self._column
        return Item(
            time=name(ruleset.alerts.time),
            by=list(map(name, threshold.by)),
            every=threshold.every,
            at_least=threshold.at_least,
            distinct=threshold.distinct and name(threshold.distinct),
            text=self._wording.threshold(threshold),
        )

    def _column(self, name: str) -> str:
        return self._names.get(name) or self._options.field_map.get(name, name)

    def _condition(self, condition: Condition) -> Item:
        bounds = condition.bounds if isinstance(condition, Range) else ()
        return Item(
            feature=self._names[condition.feature],
            type=self._ruleset.schema.by_name[condition.feature].type,
            **dict.fromkeys(_TESTS) | condition.tests | {b.key: b.value for b in bounds},
            dates={bound.key: bound.date for bound in bounds if bound.date},
            any_value=condition.all_values,
            no_value=condition.no_values,
            missing=condition.missing,
            text=self._wording.condition(condition),
        )


def _counts(tally: Tally | None, rule: Rule) -> dict[str, Any] | None:
    counts = tally.rules.get(rule.id) if tally else None
    if counts is None:
        return None
    return {"covered": counts.covered, "correct": counts.correct, "precision": counts.precision}
