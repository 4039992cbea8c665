"""What holds for every command: repeated options, and streams that are closed."""

import json
import subprocess
import sys

import click
import pytest

from rulegen.cli import COMMANDS, main
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT

LATER = ROOT / "examples" / "new_flows.csv"
REPEATING = {"--only", "--labels", "--overrides", "--background", "--test"}


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_either_repeats_or_refuses_a_second_value(name):
    for option in main.get_command(None, name).params:
        if not isinstance(option, click.Option) or option.is_flag or option.multiple:
            continue
        assert REPEATING.isdisjoint(option.opts)
        first, second = getattr(option.type, "choices", ("1", "2"))[:2]
        result = run(name, "a", option.opts[0], first, "b", f"{option.opts[-1]}={second}", status=2)
        assert f"{option.opts[-1]} takes one value, and was given {first!r}" in result.stderr


def test_the_same_value_may_come_twice(trained):
    run("diff", trained, trained, "--regions", "2", "--json", "--regions=02", "--json")


def test_every_test_and_background_file_counts(tmp_path):
    twice = ["--test", FLOWS, "--test", LATER, "--background", FLOWS, "--background", LATER]
    run("train", FLOWS, "--max-depth", 2, *twice, "-o", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    rows = sum(len(path.read_text().splitlines()) - 1 for path in (FLOWS, LATER))
    assert summary["held_out"]["rows"] == summary["background"]["rows"] == rows


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (f"apply . {FLOWS} >&-", 2, "Error: stdout: It is closed.\n"),
        ("export . --format text >&-", 2, "Error: stdout: It is closed.\n"),
        ("apply . - <&-", 2, "Error: stdin: It is closed.\n"),
        (f"apply . {FLOWS} -o verdicts.csv <&- >&- 2>&-", 0, ""),
    ],
)
def test_a_closed_stream_is_a_plain_error_and_only_if_it_is_used(command, status, message, trained):
    line = ["bash", "-c", f"{sys.executable} -m rulegen {command}"]
    done = subprocess.run(line, cwd=trained, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (status, message)
