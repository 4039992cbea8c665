"""Commands that should feel instant."""

import os
from unittest.mock import patch

import click

import rulegen
from benchmarks.generated import Shape
from benchmarks.markdown import at_most, duration, megabytes, print_table
from benchmarks.measure import command_line, python, race
from benchmarks.subjects import rounds_option, scratch

_IMPORTS = "import numpy, click, yaml, jinja2"
_MOST_SECONDS_COMPILING = 6
_LEAVES = 280  # about a third of them become rules


@click.command()
@rounds_option(7)
def startup(rounds: int) -> None:
    """`--help`, `export`, `diff` and `verify` on 100 rules, beside importing four libraries.

    Also what compiling adds to the first `train`.
    """
    table = Shape(rows=30_000).pair().train
    with scratch() as folder:
        old, new = folder / "old", folder / "new"
        for seed, policy in enumerate((old, new)):
            result = rulegen.train(table, prune="none", max_leaves=_LEAVES, seed=seed)
            result.save(policy)
        commands = {
            "--help": command_line("--help"),
            "export --format sql": command_line("export", new, "--format", "sql"),
            "export --format python": command_line("export", new, "--format", "python"),
            "diff": command_line("diff", old, new, status=1),
            "verify": command_line("verify", new),
        }
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
            first, later = (command_line("train", table, "-o", folder / "out")() for _ in range(2))
        costs = race({_IMPORTS: python("-c", _IMPORTS), **commands}, rounds)
    rows = (
        [f"`{name}`", duration(cost), megabytes(cost.peak_bytes)]
        + [at_most(2, cost.seconds / costs[_IMPORTS].seconds)] * (name in commands)
        for name, cost in costs.items()
    )
    title = f"Starting, with {len(result.rules)} rules"
    print_table(["command", "time", "peak memory", "time over the imports"], rows, title)
    compiling = at_most(_MOST_SECONDS_COMPILING, first.seconds - later.seconds, "{:.1f} s".format)
    print_table(["target", "result"], [["compiling, in the first `train`", compiling]])
