"""The options of every command that grows a tree. Their names are `LearnOptions`' fields."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click
import cloup

from rulegen.learn.options import ALGORITHMS, CRITERIA, PRUNING_METHODS, SPLITTERS

Command = TypeVar("Command", bound=Callable[..., Any])


def _feature_count(text: str) -> int | float | str:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _class_weights(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> str | dict[str, float] | None:
    if given == ("balanced",):
        return "balanced"
    try:
        pairs = [text.rsplit("=", 1) for text in given]
        return {name: float(weight) for name, weight in pairs} or None
    except ValueError:
        raise click.BadParameter("Write 'balanced' alone, or CLASS=WEIGHT.") from None


_learning = cloup.option_group(
    "Learning",
    cloup.option(
        "--algorithm",
        type=click.Choice(list(ALGORITHMS)),
        help="cart splits in two; c45 and id3 give each category a branch.  [default: cart]",
    ),
    cloup.option(
        "--criterion",
        type=click.Choice(list(CRITERIA)),
        help="What makes a split good.  [default: the algorithm's own; entropy for auto]",
    ),
    cloup.option(
        "--prune",
        type=click.Choice(PRUNING_METHODS),
        help="How to prune.  [default: auto; pessimistic for c45]",
    ),
    cloup.option(
        "--ccp-alpha",
        type=float,
        metavar="ALPHA",
        help="Prune by cost-complexity at this price per leaf.",
    ),
    cloup.option(
        "--max-fpr",
        type=float,
        metavar="RATE",
        help="Find the most attacks while the false-positive rate stays within RATE.",
    ),
    cloup.option(
        "--class-weight",
        multiple=True,
        callback=_class_weights,
        metavar="CLASS=WEIGHT",
        help="Weigh a class (repeats), or 'balanced' to weigh all classes alike.",
    ),
    cloup.option(
        "--seed", default=0, show_default=True, help="Settles the held-out rows and the folds."
    ),
)

_limits = cloup.option_group(
    "Limits on growing",
    cloup.option("--max-depth", type=int, metavar="N", help="At most N splits on any path."),
    cloup.option("--max-leaves", type=int, metavar="N", help="At most N leaves, best first."),
    cloup.option(
        "--min-samples-split", type=int, metavar="N", help="Split no node of fewer than N rows."
    ),
    cloup.option("--min-samples-leaf", type=int, metavar="N", help="At least N rows in a leaf."),
    cloup.option(
        "--min-weight-fraction-leaf",
        type=float,
        metavar="SHARE",
        help="At least this share of all the weight in a leaf.",
    ),
    cloup.option(
        "--min-gain",
        type=float,
        metavar="GAIN",
        help="The least fall in impurity, times the node's share of the rows.",
    ),
    cloup.option(
        "--splitter",
        type=click.Choice(SPLITTERS),
        default="best",
        show_default=True,
        help="Try every cut of a feature, or one at random.",
    ),
    cloup.option(
        "--max-features",
        type=_feature_count,
        metavar="N",
        help="Features to draw for each split: a count, a share, sqrt or log2.",
    ),
)


def learning_options(command: Command) -> Command:
    return _learning(_limits(command))
