"""Sigma rules as their users meet them: loaded, validated and converted by pySigma, or run."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

NEED_THE_INTERNET = {"attacktag", "d3_fendtag"}


def collection(name, text):
    sigma_collection = pytest.importorskip("sigma.collection")
    from sigma.exceptions import SigmaRuleLocation

    return sigma_collection.SigmaCollection.from_yaml(text, source=SigmaRuleLocation(Path(name)))


def issues(files):
    """The names of what pySigma's offline validators find."""
    rules = [rule for name, text in files.items() for rule in collection(name, text).rules]
    from sigma.validation import SigmaValidator
    from sigma.validators.core import validators

    offline = [check for name, check in validators.items() if name not in NEED_THE_INTERNET]
    return {type(issue).__name__ for issue in SigmaValidator(offline).validate_rules(rules)}


BACKENDS = {
    "sqlite": ("sqlite", "sqliteBackend"),
    "splunk": ("splunk", "SplunkBackend"),
    "splunk_spl2": ("splunk", "SplunkSPL2Backend"),
    "kusto": ("kusto", "KustoBackend"),
    "lucene": ("elasticsearch", "LuceneBackend"),
    "eql": ("elasticsearch", "EqlBackend"),
    "esql": ("elasticsearch", "ESQLBackend"),
}


def convert(files, backend, **settings):
    """Each file's last rule, which is its correlation if it has one, with its query."""
    module, name = BACKENDS[backend]
    converter = getattr(pytest.importorskip(f"sigma.backends.{module}"), name)(**settings)
    loaded = [collection(name, text) for name, text in files.items()]
    return [(each.rules[-1], converter.convert(each)[-1]) for each in loaded]


def sigma_convert(*arguments):
    """The queries that the command `sigma convert` prints."""
    from click.testing import CliRunner

    command = pytest.importorskip("sigma.cli.convert").convert
    result = CliRunner().invoke(command, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout.strip().split("\n\n")


def tenzir_matches(files, reading, folder):
    """The `rulegen` key of the rule, and the event's `n`, for each match in Tenzir's own engine.

    `reading` is the start of a pipeline, which gives the events.
    """
    program = os.environ.get("TENZIR") or shutil.which("tenzir")
    if program is None:
        pytest.skip("no Tenzir: `pip install tenzir`, and put it on PATH or set TENZIR")
    (folder / "rules").mkdir()
    for name, text in files.items():
        (folder / "rules" / name).write_text(text, encoding="utf-8")
    steps = 'sigma path="rules" | select rule=policy.data.rulegen, n=evidences[0].data.n'
    command = [program, f"{reading} | {steps} | write_ndjson"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return [(each["rule"], each["n"]) for each in map(json.loads, result.stdout.splitlines())]


_CHECK_KUSTO = """
const parser = "@kusto/language-service-next/";
require(parser + "bridge.js");
require(parser + "Kusto.Language.Bridge.js");
const {KustoCode, GlobalState} = Kusto.Language;
const found = JSON.parse(require("fs").readFileSync(0, "utf8")).map((query) => {
  const list = KustoCode.ParseAndAnalyze(query, GlobalState.Default).GetDiagnostics();
  return Array.from({length: list.Count}, (_, i) => list.getItem(i).Message);
});
console.log(JSON.stringify(found));
"""


def kusto_errors(queries, table, columns):
    """For each query, what Microsoft's parser finds wrong in its syntax, names and types."""
    folder = os.environ.get("KUSTO_PARSER")
    if folder is None or shutil.which("node") is None:
        pytest.skip(
            "no Kusto parser: `npm install --prefix DIR @kusto/language-service-next`, and set"
            " KUSTO_PARSER to DIR"
        )
    typed = ", ".join(f"{name}: {kind}" for name, kind in columns.items())
    programs = [f"let {table} = datatable({typed})[];\n{query}" for query in queries]
    command = ["node", "--eval", _CHECK_KUSTO]
    result = subprocess.run(
        command, cwd=folder, input=json.dumps(programs), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
