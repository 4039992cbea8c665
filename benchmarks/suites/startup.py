"""Commands that should feel instant."""

import click

import rulegen
from benchmarks.generated import Shape
from benchmarks.markdown import at_most, duration, megabytes, print_table
from benchmarks.measure import command_line, python, race
from benchmarks.subjects import rounds_option, scratch

_IMPORTS = "import numpy, click, yaml, jinja2"
_LEAVES = 280  # about a third of them become rules


@click.command()
@rounds_option(7)
def startup(rounds: int) -> None:
    """`--help`, `export`, `diff` and `verify` on 100 rules, beside importing four libraries."""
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
        costs = race({_IMPORTS: python("-c", _IMPORTS), **commands}, rounds)
    rows = (
        [f"`{name}`", duration(cost), megabytes(cost.peak_bytes)]
        + [at_most(2, cost.seconds / costs[_IMPORTS].seconds)] * (name in commands)
        for name, cost in costs.items()
    )
    title = f"Starting, with {len(result.rules)} rules"
    print_table(["command", "time", "peak memory", "time over the imports"], rows, title)
