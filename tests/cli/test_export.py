import json
import sqlite3
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

import rulegen
from rulegen import store
from rulegen.cli.export import DIALECTS, FORMATS
from rulegen.render import TARGETS, render
from rulegen.render.targets import sql
from rulegen.render.targets.json import render_tree_json
from rulegen.verify import dead_rules
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT
from tests.support.models import random_rules
from tests.support.policies import flow_policy, odd_policy, staircase
from tests.support.python_export import run_module
from tests.support.written import random_policy

POLICY = flow_policy()
RULE_FORMATS = [name for name, target in TARGETS.items() if target.from_rules]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(POLICY)
    store.write_file("out/tree.json", render_tree_json(staircase(2)))
    return tmp_path


def save(ruleset):
    store.write_file("out/rules.yaml", render(ruleset, "yaml"))


def export(*arguments, status=0):
    result = run("export", *arguments, status=status)
    return result.stderr if status else result.stdout


def filled(template, *arguments, status=0):
    store.write_file("mine.j2", template)
    return export("out", "--template", "mine.j2", *arguments, status=status)


def test_the_command_offers_every_format_and_dialect():
    assert tuple(TARGETS) == FORMATS
    assert set(sql.DIALECTS) == set(DIALECTS)


@pytest.mark.parametrize("format", RULE_FORMATS)
def test_every_export_of_rules_carries_the_fingerprint_and_the_new_names(format):
    store.write_file("map.yaml", "flow.bytes: source.octets\n")
    plain = export("out/rules.yaml", "--format", format)
    renamed = export("out", "--format", format, "--field-map", "map.yaml")
    assert POLICY.fingerprint in plain
    assert POLICY.fingerprint in renamed
    assert "source.octets" in renamed
    assert "flow.bytes" not in renamed


def test_a_field_map_may_swap_names():
    store.write_file("map.json", json.dumps({"port": "flow.bytes", "flow.bytes": "port"}))
    export("out", "--format", "yaml", "--field-map", "map.json", "-o", "swapped.yaml")
    record = {"port": 2000.0, "service": "dns"}
    assert store.load_rules("swapped.yaml").verdict(record) == "flood"
    rules = run_module(export("out", "--format", "python", "--field-map", "map.json"))
    assert rules.classify(record) == "flood"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("port: p\nservise: s\n", "line 2: The model has no feature 'servise'. Did you mean"),
        ("port: a\nservice: A\n", "'port' and 'service' the same name"),
        ("port: unused\n", "'port' and 'unused' the same name"),
        ("port: a\nport: b\n", "line 2: The key 'port' is given twice"),
        ("port: ' '\n", "line 1: 'port' needs a new name"),
        ("port: [a]\n", "line 1: 'port' must be text"),
        ("port,a\n", "must be a mapping"),
    ],
)
def test_bad_field_maps(text, message):
    store.write_file("map.yaml", text)
    assert message in export("out", "--format", "sql", "--field-map", "map.yaml", status=2)


def test_a_tree_is_drawn_from_its_file_or_folder_and_exported_as_paths():
    assert export("out/tree.json", "--format", "text") == export("out", "--format", "tree")
    rules = run_module(export("out/tree.json", "--format", "python"))
    assert [rules.classify({"x": x}) for x in (0, 1, 2)] == ["normal", "attack", "normal"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out", "either --format"),
        ("out --format sql --template mine.j2", "either --format"),
        ("out --format python --table flows", "--table does not apply to --format python"),
        ("out --format sigma --predicates", "It is for sql."),
        ("out --template mine.j2 --view v", "--view does not apply to --template"),
        ("out --template absent.j2", "absent.j2: There is no such file"),
        ("out --format sql --field-map absent.yaml", "absent.yaml: There is no such file"),
        ("out/rules.yaml --format svg", "draws a tree"),
        ("out --format sql -o out", "This is a folder"),
        ("out/rules.yaml --format sigma -o out/tree.json", "Give -o a folder"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in export(*arguments.split(), status=2)


@pytest.mark.parametrize("output", ["out/rules.yaml", "out/../out/tree.json", "link", "mine.j2"])
def test_the_output_never_replaces_an_input(folder, output):
    (folder / "link").symlink_to("out/rules.yaml")
    store.write_file("mine.j2", "{{ default }}")
    before = (folder / output).read_bytes()
    assert "would replace an input" in export(
        "out", "--template", "mine.j2", "-o", output, status=2
    )
    assert (folder / output).read_bytes() == before


def test_a_failed_export_leaves_the_earlier_file(folder):
    filled("{{ default }}", "-o", "result")
    filled("{{ default }}{{ nope }}", "-o", "result", status=2)
    assert (folder / "result").read_text() == "normal"


def test_sigma_removes_its_stale_files_and_no_others(folder):
    (folder / "sigma").mkdir()
    (folder / "sigma/theirs.yml").write_text("title: Theirs\n")
    export("out", "--format", "sigma", "-o", "sigma")
    assert len(list(folder.glob("sigma/*"))) == 3
    shorter = replace(POLICY, rules=POLICY.rules[:1])
    save(shorter)
    export("out", "--format", "sigma", "-o", "sigma")
    found = {path.name: path.read_text() for path in folder.glob("sigma/*")}
    expected = render(store.load_rules("out"), "sigma")
    assert found == {"theirs.yml": "title: Theirs\n", **expected}


def test_sigma_does_not_replace_a_file_of_other_origin(folder):
    taken = folder / "sigma" / min(render(POLICY, "sigma"))
    taken.parent.mkdir()
    taken.write_text("title: Tuned by us\n")
    assert "or your own" in export("out", "--format", "sigma", "-o", "sigma", status=2)
    assert list(taken.parent.iterdir()) == [taken]


def test_what_a_template_is_given():
    template = (
        "{{ default }} {{ features | join(',') }} {{ table | sql_name }}\n"
        "{% for r in rules %}{{ r.id }} {{ r.verdict }} {{ r.exceptions | length }}"
        "{% for c in r.conditions %} [{{ c.feature }} {{ c.gt }} {{ c.le }} {{ c.in }}]{% endfor %}"
        "\n{% endfor %}"
    )
    assert filled(template, "--raw-names", "--dialect", "spark", "--table", "t").split("\n") == [
        "normal  Flow Bytes,port,service,local `t`",
        "r-1 backdoor 0 [port 4443.5 4444.5 None] [local None None ['F']]",
        "r-2 flood 1 [ Flow Bytes 1000.5 None None] [service None None ['dns', 'ntp']]",
        "",
    ]


def test_a_template_can_write_rules_as_json():
    first, second = json.loads(filled("{{ rules | tojson }}"))
    assert second["conditions"][0]["gt"] == 1000.5
    assert [rival["id"] for rival in second["exceptions"]] == [first["id"]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("{{ nope }}", "'nope' is undefined"),
        ("{{ rules[0].verdikt }}", "verdikt"),
        ("{{ nope | quoted }}", "'nope' is undefined"),
        ("{{ nope | sql_string }}", "'nope' is undefined"),
        ("{{ nope | shown }}", "'nope' is undefined"),
        ("{{ nope | yaml }}", "'nope' is undefined"),
        ("{{ nope | tojson }}", "'nope' is undefined"),
        ("{% for %}", "Expected an expression"),
        ("{{ default | nope }}", "No filter named 'nope'"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ rules.__class__ }}", "unsafe"),
        ("{% include 'out/rules.yaml' %}", "cannot read other files"),
    ],
)
def test_a_mistake_in_a_template_gives_its_line(mistake, message):
    error = filled(f"one\ntwo\n{mistake}\n", status=2)
    assert "mine.j2, line 3: " in error
    assert message in error


def test_the_example_template_keeps_odd_text_as_text():
    ruleset = odd_policy()
    ruleset = replace(ruleset, rules=tuple(r for r in ruleset.rules if "\0" not in r.id))
    save(ruleset)
    database = sqlite3.connect(":memory:")
    database.executescript(export("out", "--template", ROOT / "examples/catalogue.sql.j2"))
    rows = database.execute("SELECT rule, verdict FROM rule_catalogue").fetchall()
    assert rows == [(rule.id, rule.verdict) for rule in ruleset.rules]
    database.close()


def test_the_example_script_prints_an_alert_for_each_hit():
    export("out", "--format", "python", "-o", "out/rules.py")
    header = "src_ip,port,local,flow.bytes,service\n"
    store.write_file("flows.csv", header + "10.0.0.1,443,F,,\n10.0.0.2,4444,F,,\n")
    command = [sys.executable, ROOT / "examples/detect.py", "out", "flows.csv"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == {
        "src_ip": "10.0.0.2",
        "verdict": "backdoor",
        "rule": "r-1",
        "reason": "IF port = 4444 AND local is F THEN backdoor",
    }


def test_a_dash_for_the_output_is_stdout():
    assert export("out", "--format", "text", "-o", "-") == export("out", "--format", "text")


def samples_of(ruleset, **options):
    return list(map(json.loads, rulegen.export(ruleset, "tests", **options).splitlines()))


def test_test_records_sit_on_both_sides_of_a_bound():
    match, miss, *_ = samples_of(POLICY, field_map={"port": "dpt"})
    fields = {"flow.bytes": None, "dpt": 4444, "service": "http", "local": "F"}
    expected = {"test_case": "r-1 matches", "expected_verdict": "backdoor", "expected_rule": "r-1"}
    assert match == expected | fields
    assert (miss["expected_verdict"], abs(miss["dpt"] - 4444)) == ("normal", 1)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("make", [random_rules, random_policy])
def test_each_live_rule_gets_a_record_that_it_decides_and_one_a_value_away(make, seed):
    ruleset = make(seed)
    samples = {sample["test_case"]: sample for sample in samples_of(ruleset)}
    names = [feature.name for feature in ruleset.used_features]
    for rule in set(ruleset.rules) - set(dead_rules(ruleset)):
        match = samples[f"{rule.id} matches"]
        assert match["expected_rule"] == rule.id
        if rule.conditions:
            miss = samples[f"{rule.id} just misses"]
            assert not rule.matches(miss)
            assert sum(match[name] != miss[name] for name in names) == 1
    if samples and names:
        rules = run_module(render(ruleset, "python"))
        assert all(rules.match(each) == each["expected_rule"] for each in samples.values())


def test_apply_gives_test_records_their_expected_verdicts():
    run("train", FLOWS, "--overrides", ROOT / "examples/overrides.yaml", "-o", "demo")
    export("demo", "--format", "tests", "-o", "tests.jsonl")
    run("apply", "demo", "tests.jsonl", "--keep", "expected_verdict", "-o", "got.csv")
    got = pl.read_csv("got.csv")
    assert len(got) == 2 * len(rulegen.load("demo"))
    assert got["verdict"].to_list() == got["expected_verdict"].to_list()
    assert got["verdict"][:2].to_list() == ["benign", "port_scan"]  # allowed, and its neighbour


def test_overrides_replace_the_policys_own():
    allow = "rules: [{id: ok, if: [{feature: port, in: [4444]}], then: normal}]"
    store.write_file("allow.yaml", allow)
    rules = run_module(export("out", "--format", "python", "--overrides", "allow.yaml"))
    assert rules.match({"port": 4444, "local": "F"}) == "ok"
    assert "draws the tree" in export(
        "out", "--format", "svg", "--overrides", "allow.yaml", status=2
    )
