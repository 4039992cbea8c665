"""The command line: parse, call the pipeline, print."""

from importlib import import_module
from typing import Any

import click

from rulegen.cli.console import console
from rulegen.errors import RulegenError
from rulegen.version import __version__

# The command `train` is the function `train` in rulegen/cli/train.py, and so on.
COMMANDS = ("train", "apply", "export", "verify", "evaluate", "diff", "compare", "inspect")
_INTERRUPTED = 130


class _Rulegen(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"rulegen.cli.{cmd_name}"), cmd_name)
        return command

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


@click.group(cls=_Rulegen, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rulegen")
def main() -> None:
    """Turn labelled network traffic into small detection rules, proved equal to a decision tree.

    \b
    Example:
      rulegen train flows.csv -o out
      rulegen apply out new_flows.csv
    """
