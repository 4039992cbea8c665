"""Simplifying and proving large trees."""

from collections.abc import Iterator, Sequence

import click

from benchmarks.generated import Shape
from benchmarks.markdown import Row, at_most, duration, print_table, rows_for
from benchmarks.measure import call
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.pipeline.training.proving import proved_rules
from rulegen.rules import extract
from rulegen.table import read_training

_MOST_SECONDS = {1_000: 1, 10_000: 60}


@click.command()
@click.option("--leaves", type=int, multiple=True, default=tuple(_MOST_SECONDS), show_default=True)
def simplify(leaves: Sequence[int]) -> None:
    """Simplify and prove trees of 1,000 and 10,000 leaves, grown on noisy labels."""
    print_table(
        ["leaves allowed", "leaves", "form", "conditions", "on the paths", "simplify and prove"],
        rows_for({f"{count:,}": count for count in leaves}, _rows),
        "Large trees",
    )


def _rows(leaves: int) -> Iterator[Row]:
    dataset = read_training(Shape(rows=20 * leaves, noise=0.2).pair().train).dataset
    tree = learn(Inputs.of(dataset), LearnOptions(prune="none", max_leaves=leaves)).tree
    on_paths, most = extract(tree, "paths").size, _MOST_SECONDS.get(leaves)
    for form in ("standalone", "ordered"):
        cost = call(proved_rules, tree, form)()
        took = at_most(most, cost.seconds, "{:.3g} s".format) if most else duration(cost)
        yield [f"{tree.leaf_count:,}", form, f"{cost.result.size:,}", f"{on_paths:,}", took]
