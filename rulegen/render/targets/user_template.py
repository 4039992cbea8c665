"""Users' own Jinja templates. They rely on the names given here, which docs/exports.md lists."""

from pathlib import Path
from traceback import walk_tb
from types import SimpleNamespace
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from rulegen.errors import InputError
from rulegen.model import Condition, Rule, RuleSet, Tally
from rulegen.render.environment import FILTERS
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sql import sql_filters
from rulegen.render.targets.yaml import flow
from rulegen.render.wording import Wording, claim


class Item(SimpleNamespace):
    """Plain data with no methods, so that a mistyped name is undefined. It prints as its text."""

    def __str__(self) -> str:
        return str(self.text)


def render_user_template(ruleset: RuleSet, source: str, path: Path, options: ExportOptions) -> str:
    jinja = SandboxedEnvironment(
        loader=DictLoader({}), undefined=StrictUndefined, keep_trailing_newline=True
    )
    jinja.filters.update(FILTERS | sql_filters(options), yaml=flow)
    jinja.policies["json.dumps_kwargs"] = {"default": _as_json}
    context = _Context(ruleset, options).names()
    try:
        return jinja.from_string(source).render(context)
    except TemplateSyntaxError as error:
        raise InputError(str(error.message), path=path, line=error.lineno) from error
    except Exception as error:  # a template is a program, and can fail in any way that one can
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        other_file = isinstance(error, TemplateNotFound)
        problem = "A template cannot read other files." if other_file else str(error)
        raise InputError(problem, path=path, line=lines[-1] if lines else None) from error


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
            conditions=[self._condition(condition) for condition in rule.conditions],
            verdict=rule.verdict,
            text=self._wording.rule(rule),
            name=rule.name,
            note=rule.note,
            override=rule.override,
            training=_counts(self._ruleset.training, rule),
            held_out=_counts(self._ruleset.held_out, rule),
        )

    def _condition(self, condition: Condition) -> Item:
        return Item(
            feature=self._names[condition.feature],
            type=self._ruleset.schema.by_name[condition.feature].type,
            **dict.fromkeys(("gt", "le", "in", "not_in")) | condition.tests,
            any_value=condition.all_values,
            no_value=condition.no_values,
            missing=condition.missing,
            text=self._wording.condition(condition),
        )


def _counts(tally: Tally | None, rule: Rule) -> dict[str, Any] | None:
    if tally is None:
        return None
    counts = tally.rules[rule.id]
    return {"covered": counts.covered, "correct": counts.correct, "precision": counts.precision}
