"""The options of `train`, sorted by the stage that uses them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from rulegen.errors import InputError, bad_option, check_choice
from rulegen.learn.options import LearnOptions
from rulegen.model import Form
from rulegen.pipeline.command import check_base_rate, chosen, picked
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
    update: ModelSource | None = None
    overrides: tuple[str, ...] = ()
    background: Data = None
    baseline: ModelSource | None = None
    base_rate: float | None = None
    spark: str | None = None
    """The master to run on."""

    def __post_init__(self) -> None:
        if not 0 <= self.test_size < 1:
            raise bad_option("test_size", "at least 0 and under 1", self.test_size)
        check_base_rate(self.base_rate)
        if self.max_conditions is not None and self.max_conditions < 0:
            raise bad_option("max_conditions", "0 or more", self.max_conditions)
        if self.form is not None:
            check_choice("form", self.form, get_args(Form))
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
        """From a command's `locals()`."""
        kinds = (ReadOptions, ColumnOptions, LearnOptions, TrainOptions)
        groups: list[Any] = [picked(kind, options) for kind in kinds]
        return cls(*groups)

    def chosen(self) -> dict[str, Any]:
        return chosen(self.reading, self.columns, self.learning, self.run)

    def check_for_spark(self) -> None:
        if self.run.update is not None:
            raise InputError(
                "--update does not work on Spark: its search needs the rows on one machine. Give "
                "it a sample of them, or train afresh with --baseline."
            )
        if self.run.approximate:
            option = "--compact" if self.run.compact else "--max-conditions"
            raise InputError(
                f"{option} does not work on Spark: its search needs the rows on one machine. "
                "For the shortest exact rules, use --form ordered."
            )
        splits = {"--split-by": self.columns.split_by, "--split-time": self.columns.split_time}
        for option in filter(splits.get, splits):
            raise InputError(
                f"{option} does not work on Spark. Set the rows aside, and give them with --test."
            )
