"""The command line: parse, call the pipeline, print."""

from importlib import import_module
from typing import Any

import click

from rulegen.cli.console import console
from rulegen.errors import InputError, RulegenError
from rulegen.phrases import listed
from rulegen.version import __version__

# The command `train` is the function `train` in rulegen/cli/train.py, and so on.
COMMANDS = (
    "train",
    "apply",
    "alerts",
    "explain",
    "export",
    "verify",
    "evaluate",
    "diff",
    "compare",
    "inspect",
)
_INTERRUPTED = 130


class _Rulegen(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"rulegen.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with console():
                return super().invoke(ctx)
        except RulegenError as error:
            message, status = str(error), error.exit_status
        except KeyboardInterrupt:  # click would exit with 1, which says that a check failed
            message, status = "Interrupted.", _INTERRUPTED
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            status = RulegenError.exit_status
        click.echo(f"Error: {message}", err=True)
        raise click.exceptions.Exit(status)


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """click keeps only an option's last value, so parse once with a copy that keeps them all."""
    options = [param for param in command.params if isinstance(param, click.Option)]
    copies = {
        option: click.Option(option.opts, is_flag=option.is_flag or None, multiple=True)
        for option in options
    }
    lenient = click.Command(command.name, params=[*copies.values()], add_help_option=False)
    given = lenient.make_context(
        command.name, [*arguments], resilient_parsing=True, ignore_unknown_options=True
    )
    for option, copy in copies.items():
        texts = given.params.get(str(copy.name)) or ()
        if not option.multiple and len({option.type(text, option) for text in texts}) > 1:
            raise InputError(
                f"{option.opts[-1]} takes one value, and was given {listed(texts)}. Give one."
            )


@click.group(cls=_Rulegen, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rulegen")
def main() -> None:
    """Turn labelled network traffic into small detection rules, proved equal to a decision tree.

    \b
    Example:
      rulegen train flows.csv -o out
      rulegen apply out new_flows.csv
    """
