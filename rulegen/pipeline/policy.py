"""Models as a program uses them: loaded from disk, and applied to files and frames."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from rulegen import store
from rulegen.model import Model, Rule, RuleSet, Tree
from rulegen.progress import log

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rulegen.table import Data

ModelSource = str | PathLike[str] | Model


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


class Policy(_Predicting, RuleSet):
    """A list of rules that can give verdicts. It prints as `rules.txt` reads."""

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def __str__(self) -> str:
        from rulegen.render import render

        return str(render(self, "text"))


class DecisionTree(_Predicting, Tree):
    """A tree that can give verdicts. It prints indented."""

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


def warn_of_dead_rules(ruleset: RuleSet) -> None:
    from rulegen.verify import dead_rules

    for rule in dead_rules(ruleset):
        log.warning(
            "Rule %r can never fire: it is impossible, or earlier rules take all it matches.",
            rule.id,
        )


def as_model(source: ModelSource) -> Model:
    return source if isinstance(source, RuleSet | Tree) else load(source)


def as_rules(source: ModelSource) -> RuleSet:
    """A tree becomes one rule for each of its leaves."""
    model = as_model(source)
    if isinstance(model, RuleSet):
        return model
    from rulegen.rules import extract

    return extract(model, "paths")
