"""C5.0's rules, through R's C50 package."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks import CACHE
from benchmarks.score import Score
from benchmarks.tables import Pair


def command(pair: Pair) -> list[str | Path]:
    """The whole process: read both files, learn the rules and print the test rows' verdicts."""
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript is None:
        raise click.ClickException(
            "C5.0 needs R with the C50 and data.table packages (conda-forge has both). "
            "Put its Rscript on PATH, or name it in RSCRIPT."
        )
    return [rscript, Path(__file__).with_suffix(".R"), pair.train, pair.test]


def score(pair: Pair) -> Score:
    """C5.0 is deterministic, so it runs once for each table."""
    saved, rules_file = (CACHE / f"{pair.name}.c50.{kind}" for kind in ("json", "rules"))
    if not (saved.exists() and rules_file.exists()):
        printed = subprocess.check_output([*command(pair), rules_file], text=True)
        rules, conditions, *verdicts = printed.splitlines()
        # A list of categories is one condition, and an item for each of its values.
        lists = re.findall(r"elts=(.*)", rules_file.read_text())
        items = int(conditions) + sum(listed.count(",") for listed in lists)
        measured = Score.of(int(rules), int(conditions), pair.test_labels(), verdicts, items)
        saved.write_text(json.dumps(asdict(measured)))
    return Score(**json.loads(saved.read_text()))
