"""Every `sh` and `python` block in the README and the docs runs, in order, as it is written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from rulegen.cli import COMMANDS, main
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ALL_TEXT = "\n".join(page.read_text() for page in PAGES)
RUNNERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_snippets_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, code in blocks(page):
        done = subprocess.run(
            [*RUNNERS[language], code],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_the_rules_that_the_demo_prints(tmp_path):
    printed = run("train", FLOWS, "-o", tmp_path).stdout
    rules = re.findall("^IF .*", printed, re.MULTILINE)
    assert rules == re.findall("^IF .*", PAGES[0].read_text(), re.MULTILINE) != []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"docs/{page.name}" not in readme.read_text()] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example_and_the_docs_name_every_option(name):
    assert re.search(rf"Example:\s+.*rulegen {name} ", run(name, "--help").stdout)
    command = main.get_command(click.Context(main), name)
    options = [param for param in command.params if isinstance(param, click.Option)]
    assert all(option.help for option in options)
    assert [o.name for o in options if not any(flag in ALL_TEXT for flag in o.opts)] == []
