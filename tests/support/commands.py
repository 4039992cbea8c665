from click.testing import CliRunner

from rulegen.cli import main


def run(*arguments, status=0, stdin=None):
    """Run a command in this process, and check its exit status."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
