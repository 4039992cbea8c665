import click

from benchmarks.suites.size import size


@click.group(commands=[size], context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Run a suite, and print its results as Markdown tables.

    RULEGEN_DATA names the public data folder, and RSCRIPT an Rscript that has the C50 package.
    """


main(prog_name="python -m benchmarks")
