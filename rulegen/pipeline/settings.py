"""The options of `train`, sorted by the stage that heeds them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, get_args

from rulegen.errors import InputError, suggestion
from rulegen.learn.options import LearnOptions
from rulegen.model import Form
from rulegen.model.values import cell_text
from rulegen.pipeline.command import plain
from rulegen.pipeline.evaluate import check_base_rate
from rulegen.pipeline.policy import ModelSource
from rulegen.table import ColumnOptions, Data, ReadOptions


@dataclass(frozen=True)
class TrainOptions:
    test: Data = None
    test_size: float = 0.25
    validation: Data = None
    form: Form | None = None
    compact: bool = False
    max_conditions: int | None = None
    overrides: str | os.PathLike[str] | None = None
    background: Data = None
    baseline: ModelSource | None = None
    base_rate: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.test_size < 1:
            raise InputError(f"--test-size must be at least 0 and under 1, not {self.test_size}.")
        check_base_rate(self.base_rate)
        if self.max_conditions is not None and self.max_conditions < 0:
            raise InputError(f"--max-conditions must be 0 or more, not {self.max_conditions}.")
        if self.form not in (None, *get_args(Form)):
            raise InputError(f"--form is one of {', '.join(get_args(Form))}, not {self.form!r}.")
        if self.approximate and self.form not in (None, "ordered"):
            raise InputError(
                f"--compact and --max-conditions make an ordered list. Drop --form {self.form}."
            )
        if self.baseline is not None and self.test is None and not self.test_size:
            raise InputError(
                "--baseline compares two policies on held-out rows, and none are held out. "
                "Give --test, or a --test-size above 0."
            )

    @property
    def approximate(self) -> bool:
        return self.compact or self.max_conditions is not None


@dataclass(frozen=True)
class Settings:
    reading: ReadOptions
    columns: ColumnOptions
    learning: LearnOptions
    run: TrainOptions

    def __post_init__(self) -> None:
        if self.run.approximate and self.learning.max_fpr is not None:
            raise InputError(
                "--max-fpr bounds the tree's false positives, and --compact or --max-conditions "
                "would let the rules differ from the tree. Give one or the other."
            )
        splits = [self.run.test, self.columns.split_by, self.columns.split_time]
        if sum(split is not None for split in splits) > 1:
            raise InputError(
                "--test, --split-by and --split-time each choose the held-out rows. Give one."
            )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Settings:
        """From keyword arguments. None leaves an option at its default."""
        kinds = (ReadOptions, ColumnOptions, LearnOptions, TrainOptions)
        known = [field.name for kind in kinds for field in fields(kind)]
        for name in options.keys() - known:
            raise InputError(f"there is no option {name!r}.{suggestion(name, known)}")
        return cls(*(_picked(kind, options) for kind in kinds))

    def chosen(self) -> dict[str, Any]:
        """The options that are not at their defaults, ready for JSON."""
        return {
            field.name: plain(value)
            for group in (self.reading, self.columns, self.learning, self.run)
            for field in fields(group)
            if (value := getattr(group, field.name)) is not None
            and plain(value) != plain(field.default)
        }


def _picked(kind: Any, options: Mapping[str, Any]) -> Any:
    given = {}
    for field in fields(kind):
        if (value := options.get(field.name)) is None:
            continue
        if field.default == ():  # an option that may repeat also takes a single value
            value = tuple(
                map(cell_text, value if isinstance(value, list | tuple | set) else [value])
            )
        given[field.name] = value
    return kind(**given)
