"""Weka's J48 (C4.5) and JRip (RIPPER), with their default settings."""

import os
import re
import shutil
from pathlib import Path

import polars as pl

from benchmarks.arff import write_arff
from benchmarks.measure import AbsentError
from benchmarks.tables import Pair

J48 = "weka.classifiers.trees.J48"
JRIP = "weka.classifiers.rules.JRip"


def command(learner: str, files: Pair) -> list[object]:
    """The files become ARFF beforehand, which is not timed."""
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    if not (shutil.which("java") and jar.exists()):
        raise AbsentError("Weka needs Java and weka.jar (Debian has `weka`), or WEKA_JAR.")
    train, test = files.train.with_suffix(".arff"), files.test.with_suffix(".arff")
    if not test.exists():
        frames = [pl.read_csv(path, infer_schema_length=None) for path in (files.train, files.test)]
        both = pl.concat(frames, how="vertical_relaxed")
        write_arff(frames[0], train, declared=both)
        write_arff(frames[1], test, declared=both)
    no_training_figures = "-v"
    return ["java", "-cp", jar, learner, "-t", train, "-T", test, no_training_figures]


def quality(printed: str) -> tuple[float, int]:
    """Accuracy on the test file, and the conditions in JRip's rules or on J48's paths."""
    right, wrong = map(int, re.findall(r"orrectly Classified Instances +(\d+)", printed))
    in_rules = sum(rule.count("(") for rule in re.findall(r"^(.*) => ", printed, re.MULTILINE))
    leaves = re.findall(r"^((?:\|   )*)\S+ [<=>]+ \S+: ", printed, re.MULTILINE)
    return right / (right + wrong), in_rules + sum(bars.count("|") + 1 for bars in leaves)
