import json
import math
import re

import pytest
import yaml

import rulegen
from rulegen.model.formats import EXPORTS
from rulegen.pipeline.verify import verify
from tests.support.commands import run
from tests.support.data import ROOT

FLOWS, NEW_FLOWS = ROOT / "examples" / "flows.csv", ROOT / "examples" / "new_flows.csv"


def report(*arguments, status):
    return json.loads(run("verify", *arguments, "--json", status=status).stdout)


def edit_policy(folder, change):
    document = yaml.safe_load((folder / "rules.yaml").read_text())
    change(document)
    (folder / "rules.yaml").write_text(yaml.safe_dump(document, sort_keys=False))


def move_a_threshold_one_double(document):
    condition = next(c for rule in document["rules"] for c in rule["if"] if "gt" in c)
    condition["gt"] = math.nextafter(condition["gt"], -math.inf)


def export_again(folder):
    for name, format in EXPORTS.items():
        run("export", folder, "--format", format, "-o", folder / name)


def append(path, text):
    path.write_text(path.read_text() + text)


def test_a_fresh_folder_passes_both_questions(trained):
    text = run("verify", trained).stdout
    assert "Do the exports match the policy? Yes." in text
    assert "Does the policy equal the tree? Yes." in text
    assert rulegen.load(trained).fingerprint in text
    assert verify(trained).passed


def test_a_threshold_moved_by_one_double_gives_a_record_that_apply_confirms(trained):
    edit_policy(trained, move_a_threshold_one_double)
    result = report(trained, status=1)
    assert (result["standing"], set(result["exports"].values())) == ("edited", {"stale"})
    found = result["counterexample"]
    assert found["policy"] != found["tree"]
    line = json.dumps(found["record"])
    assert line in run("verify", trained, status=1).stdout
    for model, verdict in ((trained, found["policy"]), (trained / "tree.json", found["tree"])):
        row = run("apply", model, "-", stdin=line + "\n").stdout.splitlines()[1]
        assert row.split(",")[0] == verdict


def test_the_two_questions_are_answered_apart(trained):
    edit_policy(trained, move_a_threshold_one_double)
    export_again(trained)
    result = report(trained, "--data", NEW_FLOWS, status=1)
    assert (result["exports_match"], result["equals_tree"]) == (True, False)


def test_an_edit_that_keeps_every_verdict_passes_once_exported(trained):
    edit_policy(trained, lambda document: document["rules"].reverse())
    result = report(trained, status=1)
    assert (result["exports_match"], result["equals_tree"]) == (False, True)
    export_again(trained)
    assert "report.html describes another policy" in run("verify", trained).stderr


def test_layout_and_line_ends_are_no_change(trained):
    edit_policy(trained, lambda document: document["rules"][0].update(note="Reviewed."))
    (trained / "tree.json").write_text(json.dumps(json.loads((trained / "tree.json").read_text())))
    run("verify", trained)


def test_exports_are_known_without_the_summary_and_with_other_line_ends(trained):
    (trained / "summary.json").unlink()
    (trained / "rules.sql").write_bytes(
        (trained / "rules.sql").read_bytes().replace(b"\n", b"\r\n")
    )
    run("verify", trained)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_changed_or_missing_export_is_named(trained, name):
    others = dict.fromkeys(EXPORTS, "matches")
    append(trained / name, "\n")
    assert report(trained, status=1)["exports"] == others | {name: "changed"}
    (trained / name).write_bytes(b"\xff")
    assert report(trained, status=1)["exports"] == others | {name: "changed"}
    (trained / name).unlink()
    assert report(trained, "--data", NEW_FLOWS, status=1)["exports"] == others | {name: "missing"}


def test_a_changed_tree_fails_even_where_the_rules_equal_it(trained):
    tree = json.loads((trained / "tree.json").read_text())
    tree["nodes"][0]["counts"][0] += 1
    (trained / "tree.json").write_text(json.dumps(tree))
    result = report(trained, status=1)
    assert (result["equals_tree"], result["tree_changed"]) == (True, True)


def test_no_code_runs_without_data(trained, tmp_path):
    witness = tmp_path / "ran"
    append(trained / "rules.py", f"open({str(witness)!r}, 'w').close()\nprint('hello')\n")
    run("verify", trained, status=1)
    assert not witness.exists()
    python, _ = report(trained, "--data", NEW_FLOWS, status=1)["runs"]
    assert witness.exists()
    assert (python["error"], python["mismatches"]) == (None, 0)
    assert not (trained / "__pycache__").exists()


def test_with_data_both_files_run_on_every_row_and_on_edges(trained):
    rows = len(NEW_FLOWS.read_text().splitlines()) - 1
    runs = report(trained, "--data", NEW_FLOWS, status=0)["runs"]
    assert [(r["file"], r["rows"], r["mismatches"]) for r in runs] == [
        ("rules.py", rows, 0),
        ("rules.sql", rows, 0),
    ]
    assert all(r["edge_records"] > 50 for r in runs)


@pytest.mark.parametrize("name", ["rules.py", "rules.sql"])
def test_edge_records_catch_an_export_that_is_one_double_off(trained, name):
    signed = (trained / "rules.yaml").read_bytes()
    edit_policy(trained, move_a_threshold_one_double)
    run("export", trained, "--format", EXPORTS[name], "-o", trained / name)
    (trained / "rules.yaml").write_bytes(signed)
    (wrong,) = [
        r for r in report(trained, "--data", NEW_FLOWS, status=1)["runs"] if r["mismatches"]
    ]
    assert wrong["file"] == name
    assert wrong["example"]["policy"] == rulegen.load(trained).verdict(wrong["example"]["record"])
    assert wrong["example"]["export"] != wrong["example"]["policy"]


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("rules.py", "def classify(record):\n    return 1 / 0\n", "ZeroDivisionError"),
        ("rules.py", "raise SystemExit(3)\n", "status 3"),
        ("rules.py", "import numpy\n", "No module named"),
        ("rules.sql", "SELECT 'benign'", "1 verdicts for"),
        ("rules.sql", "DELETE FROM flows", "readonly"),
        ("rules.sql", "SELEC", "syntax error"),
    ],
)
def test_an_export_that_does_not_run_fails_the_check(trained, name, text, complaint):
    (trained / name).write_text(text)
    printed = run("verify", trained, "--data", NEW_FLOWS, status=1).stdout
    assert re.search(f"Running {name} failed: .*{complaint}", printed)


def test_expect_checks_the_meaning_and_not_what_the_file_says_of_itself(trained):
    signed = rulegen.load(trained).fingerprint
    assert "is the expected policy" in run("verify", trained, "--expect", signed.upper()).stdout
    run("verify", trained, "--expect", "", status=1)
    edit_policy(trained, lambda document: document["rules"].reverse())
    export_again(trained)
    assert signed in (trained / "rules.yaml").read_text()
    assert "not the expected policy" in run("verify", trained, "--expect", signed, status=1).stdout


def test_overrides_are_outside_the_proof_but_inside_the_exports(tmp_path):
    trained = tmp_path / "out"
    run("train", FLOWS, "-o", trained, "--overrides", ROOT / "examples" / "overrides.yaml")
    assert "leaves out 1 override" in run("verify", trained, "--data", NEW_FLOWS).stdout


def test_approximate_rules_make_no_claim_until_they_are_edited(tmp_path):
    trained = tmp_path / "out"
    run("train", FLOWS, "-o", trained, "--max-conditions", 3)
    text = run("verify", trained).stdout
    assert "equal the tree? No.\n  It makes no claim to" in text
    assert "the tree says" in text
    edit_policy(trained, lambda document: document["rules"].pop())
    export_again(trained)
    assert "no claim" not in run("verify", trained, status=1).stdout


def test_standalone_rules_must_be_true_alone(trained):
    def add_a_shadowed_rival(document):
        document["rules"].append({"id": "rival", "if": document["rules"][0]["if"], "then": "worm"})

    edit_policy(trained, add_a_shadowed_rival)
    export_again(trained)
    result = report(trained, status=1)
    assert result["equals_tree"]
    assert result["conflict"]["rules"][1] == "rival"
    assert "rival says worm" in run("verify", trained, status=1).stdout
    edit_policy(trained, lambda document: document.update(form="ordered"))
    export_again(trained)
    run("verify", trained)


def test_a_policy_with_no_rules_runs_too(tmp_path):
    data, trained = tmp_path / "flat.csv", tmp_path / "out"
    data.write_text("x,label\n" + "1,normal\n2,normal\n" * 20 + "1,attack\n2,attack\n")
    run("train", data, "-o", trained)
    assert not rulegen.load(trained).rules
    assert [r["rows"] for r in report(trained, "--data", data, status=0)["runs"]] == [42, 42]


@pytest.mark.parametrize("given", ["absent", "rules.yaml", "."])
def test_what_is_no_trained_folder_is_bad_input(trained, given):
    (trained / "tree.json").unlink()
    assert "Give one that `train` wrote" in run("verify", trained / given, status=2).stderr


@pytest.mark.parametrize(("old", "new"), [("then: c2", "then: beacon"), ("- id: r-", "- id: our-")])
def test_an_edited_policy_passes_exports_only_once_its_exports_are_current(trained, old, new):
    policy = trained / "rules.yaml"
    policy.write_text(policy.read_text().replace(old, new))
    (trained / "tree.json").unlink()
    run("verify", trained, "--exports-only", status=1)
    for name, format in EXPORTS.items():
        run("export", trained, "--format", format, "-o", trained / name)
    found = rulegen.verify_policy(trained, exports_only=True)
    assert (found.passed, found.summary()["equals_tree"]) == (True, None)
    assert repr(found).endswith(": passed>")


def test_editing_one_rule_leaves_the_others_their_counts_and_sigma_levels(trained):
    def levels():
        files = rulegen.export(trained, "sigma").values()
        return {rule["id"]: rule["level"] for rule in map(yaml.safe_load, files)}

    before, policy = levels(), trained / "rules.yaml"
    policy.write_text(re.sub(r"gt: [0-9.]+", "gt: 12345", policy.read_text(), count=1))
    edited = rulegen.load(trained)
    assert len(edited.held_out.rules) == len(edited.rules) - 1
    assert "high" in before.values()
    assert len(before.items() - levels().items()) <= 1
