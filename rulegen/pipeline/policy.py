"""Models as a program uses them: loaded from disk, and applied to files and frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from rulegen import store
from rulegen.model import Feature, Model, Rule, RuleSet, Tree
from rulegen.phrases import counted, listed
from rulegen.pipeline.command import FilePaths, Texts, as_texts
from rulegen.progress import log

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rulegen.table import Data

ModelSource = str | PathLike[str] | Model
AnyModel = TypeVar("AnyModel", bound=Model)

_DEAD_RULES_NAMED = 10


class _Predicting:
    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})

    def predict(self: Any, data: Data) -> NDArray[np.object_]:
        """The verdict for each row of a frame, an array, a list of dicts or a file."""
        from rulegen.table import read_rows

        verdicts: NDArray[np.object_] = self.verdicts(
            read_rows(data, self.schema, self.used_features)
        )
        return verdicts

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return f"<pre>{escape(str(self))}</pre>"


class Policy(_Predicting, RuleSet):
    """A list of rules that can give verdicts. It prints as `rules.txt` reads."""

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def __repr__(self) -> str:
        sizes = f"{counted(len(self), 'rule')}, {counted(self.size, 'condition')}"
        return f"<Policy {self.fingerprint[:8]}: {sizes}, {self.standing}>"

    def __str__(self) -> str:
        from rulegen.render import render

        return str(render(self, "text"))


class DecisionTree(_Predicting, Tree):
    """A tree that can give verdicts. It prints indented."""

    def __repr__(self) -> str:
        return f"<DecisionTree: {counted(self.leaf_count, 'leaf', 'leaves')}, depth {self.depth}>"

    def __str__(self) -> str:
        from rulegen.render import render

        return str(render(self, "tree"))


def load(path: str | PathLike[str]) -> Policy | DecisionTree:
    """Open a `rules.yaml`, a `tree.json`, or the policy in a folder that `train` wrote."""
    model = store.load_model(Path(path))
    if isinstance(model, Tree):
        return DecisionTree.of(model)
    if model.standing in ("edited", "unproved"):
        warn_of_dead_rules(model)
    return Policy.of(model)


def warn_of_dead_rules(ruleset: RuleSet, thoroughly: bool = False) -> None:
    from rulegen.verify.dead import dead_rules, plainly_dead_rules

    dead = (dead_rules if thoroughly else plainly_dead_rules)(ruleset)
    for rule in dead[:_DEAD_RULES_NAMED]:
        log.warning(
            "Rule %r can never fire: it is impossible, or earlier rules take all it matches.",
            rule.id,
        )
    if more := [rule.id for rule in dead[_DEAD_RULES_NAMED:]]:
        log.warning("Nor can %s.", listed(more))


def as_model(source: ModelSource, overrides: FilePaths = (), where: Texts = ()) -> Model:
    """How every command opens a model.

    `overrides` take the place of the policy's own, and turn a tree into rules. A `where` is the
    reader's to apply, so here it only ends the one that the model holds.
    """
    model = source if isinstance(source, RuleSet | Tree) else load(source)
    if where and model.schema.where:
        from rulegen.render.wording import Wording

        own = Wording(model.schema).where()
        log.warning("--where replaces the policy's own, which is: %s.", own)
        model = replace(model, schema=replace(model.schema, where=()))
    if not (paths := as_texts(overrides)):
        return model
    policy = as_rules(model)
    if own_count := len(policy.overrides):
        log.warning("--overrides replaces the policy's own %s.", counted(own_count, "override"))
    return with_overrides(policy, store.Overrides(*paths))


def as_rules(source: ModelSource, overrides: FilePaths = (), where: Texts = ()) -> RuleSet:
    """A tree becomes one rule for each of its leaves."""
    model = as_model(source, overrides, where)
    if isinstance(model, RuleSet):
        return model
    from rulegen.rules import extract

    return extract(model, "paths")


def with_overrides(
    policy: RuleSet, overrides: store.Overrides, features: Sequence[Feature] | None = None
) -> RuleSet:
    """`features` are those of the overrides, where a training table has settled them."""
    overridden = overrides.applied_to(policy, features)
    warn_of_dead_rules(overridden)
    return overridden


def for_picked_rows(model: AnyModel, where: Sequence[str]) -> AnyModel:
    """Where `--where` only picks rows to look at, the model's own stays on the other columns."""
    from rulegen.table.where import parse_tests

    schema = model.schema
    named = {schema.find(test.name) for test in parse_tests(where)}
    kept = tuple(test for test in schema.where if schema.by_name[test.feature] not in named)
    return replace(model, schema=replace(schema, where=kept))
