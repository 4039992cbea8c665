import subprocess
import sys
from importlib import import_module

import click

from benchmarks import ROOT
from benchmarks.machine import describe_machine
from benchmarks.measure import failures

# Each is the command of that name in the module of that name.
SUITES = (
    *("size", "train", "fit", "compare", "predict", "startup"),
    *("simplify", "engines", "parts", "shapes", "scale", "spark"),
    *("transfer", "alerts", "tuning", "policies"),
)


class _Suites(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUITES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUITES:
            return None
        return getattr(import_module(f"benchmarks.suites.{cmd_name}"), cmd_name)


@click.group(
    cls=_Suites,
    chain=True,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--bare", is_flag=True, help="Leave out the hardware and versions.")
def main(bare: bool) -> None:
    """Run the named suites, or all of them, and print their results as Markdown tables.

    RULEGEN_DATA names the public data folder, and RSCRIPT an Rscript that has the C50 package.
    A missed target is a result; the exit status is 1 only if a measurement failed.
    """
    if not bare:
        click.echo(f"{describe_machine()}\n")


@main.result_callback()
def _finish(suites_run: list[None], bare: bool) -> None:
    if not suites_run:
        # A process for each, so that none inherits another's memory or dies of its crash.
        for suite in SUITES:
            command = [sys.executable, "-m", "benchmarks", "--bare", suite]
            if subprocess.run(command, cwd=ROOT).returncode:
                failures.append(suite)
    if failures:
        raise click.ClickException(f"failed: {', '.join(failures)}.")


main(prog_name="python -m benchmarks")
