import json
import shutil
import signal
import subprocess
import sys

import pytest

import rulegen
from rulegen.model.formats import FILE_NAMES
from rulegen.store import content_hash
from rulegen.store import folder as folder_module
from tests.support.commands import run
from tests.support.data import FLOWS
from tests.support.models import random_tree


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_retraining_replaces_our_files_and_leaves_others(trained):
    (trained / "notes.md").write_text("mine")
    before = contents(trained)
    run("train", FLOWS, "--max-depth", 1, "-o", trained)
    assert {name for name, text in contents(trained).items() if text == before[name]} == {
        "notes.md"
    }


def test_even_a_comment_in_the_policy_stops_retraining_until_forced(trained):
    with (trained / "rules.yaml").open("a") as file:
        file.write("# reviewed in March\n")
    before = contents(trained)
    assert "--force" in run("train", FLOWS, "-o", trained, status=2).stderr
    with pytest.raises(rulegen.InputError, match="edited"):
        rulegen.train(FLOWS).save(trained)
    assert contents(trained) == before
    run("train", FLOWS, "-o", trained, "--force")
    assert b"March" not in contents(trained)["rules.yaml"]


def test_a_file_that_only_shares_a_name_with_ours_is_kept(tmp_path):
    (tmp_path / "rules.py").write_text("mine")
    run("train", FLOWS, "-o", tmp_path, status=2)
    assert contents(tmp_path) == {"rules.py": b"mine"}


def test_bad_data_leaves_the_earlier_output_whole(trained, tmp_path):
    before = contents(trained)
    (tmp_path / "ragged.csv").write_text("a,b,label\n1,2,x\n3,y\n")
    run("train", tmp_path / "ragged.csv", "-o", trained, status=2)
    assert contents(trained) == before


def test_an_interrupt_between_two_files_leaves_the_earlier_output_whole(trained, monkeypatch):
    before, move = contents(trained), folder_module.move_into_place

    def interrupt_at_the_tree(staged, target):
        if target.name == "tree.json":
            raise KeyboardInterrupt
        move(staged, target)

    monkeypatch.setattr(folder_module, "move_into_place", interrupt_at_the_tree)
    with pytest.raises(KeyboardInterrupt):
        rulegen.train(FLOWS, max_depth=1).save(trained)
    assert contents(trained) == before


def edit(path):
    path.write_text(path.read_text() + "\n# tuned\n")


@pytest.mark.parametrize("name", sorted(set(FILE_NAMES) - {"summary.json"}))
def test_an_edit_to_any_file_stops_retraining(name, trained):
    edit(trained / name)
    before = contents(trained)
    assert f"{name}: This file was edited" in run("train", FLOWS, "-o", trained, status=2).stderr
    assert contents(trained) == before


def test_an_edit_to_the_summary_stops_retraining(trained):
    summary = json.loads((trained / "summary.json").read_text())
    (trained / "summary.json").write_text(json.dumps(summary | {"signed_by": "SOC"}))
    assert (
        "summary.json: This file was edited" in run("train", FLOWS, "-o", trained, status=2).stderr
    )


def test_a_copy_of_a_trained_file_needs_no_checksum(trained, tmp_path):
    """As with what 0.1.0 wrote."""
    summary = json.loads((trained / "summary.json").read_text())
    summary["files"]["rules.py"] = content_hash("earlier")
    (trained / "summary.json").write_text(json.dumps(summary))
    for text, status in (("earlier, and edited", 2), ("earlier", 0)):
        (tmp_path / "deployed.py").write_text(text)
        run("export", trained, "--format", "python", "-o", tmp_path / "deployed.py", status=status)


@pytest.mark.parametrize("command", ["apply", "alerts"])
def test_results_replace_earlier_ones_but_no_policy_or_export(command, trained, tmp_path):
    before = contents(trained)
    for path in (trained / "summary.json", shutil.copy(trained / "rules.py", tmp_path / "a.py")):
        assert "is a policy" in run(command, trained, FLOWS, "-o", path, status=2).stderr
    assert contents(trained) == before
    (tmp_path / "found.csv").write_text("earlier")
    run(command, trained, FLOWS, "-o", tmp_path / "found.csv")


def test_other_line_ends_and_our_own_exports_are_no_edits(trained):
    for path in trained.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    run("export", trained, "--format", "sql", "--dialect", "duckdb", "-o", trained / "rules.sql")
    run("train", FLOWS, "-o", trained)


@pytest.mark.parametrize("format", ["python", "sql", "text", "yaml", "dot", "tests"])
def test_an_export_replaces_an_earlier_one_unless_that_was_edited(format, trained, tmp_path):
    output = tmp_path / "deployed"
    rulegen.export(random_tree(seed=0), format, output=output)
    run("export", trained, "--format", format, "-o", output)
    edit(output)
    assert "--force" in run("export", trained, "--format", format, "-o", output, status=2).stderr
    assert "# tuned" in output.read_text()
    run("export", trained, "--format", format, "-o", output, "--force")
    assert "# tuned" not in output.read_text()


@pytest.mark.parametrize("format", ["yaml", "dot"])
def test_no_export_replaces_an_edited_policy(format, trained, tmp_path):
    edit(trained / "rules.yaml")
    (tmp_path / "mine.yaml").write_text("format: rulegen/2\n")
    for policy in (trained / "rules.yaml", tmp_path / "mine.yaml"):
        before = policy.read_bytes()
        run("export", trained / "tree.json", "--format", format, "-o", policy, status=2)
        assert policy.read_bytes() == before


def test_a_tuned_sigma_file_is_neither_replaced_nor_removed(trained, tmp_path):
    folder = tmp_path / "sigma"
    run("export", trained, "--format", "sigma", "-o", folder)
    first, *_ = sorted(folder.iterdir())
    edit(shutil.copy(first, folder / "tuned.yml"))
    before = contents(folder)
    assert "tuned.yml" in run("export", trained, "--format", "sigma", "-o", folder).stderr
    assert contents(folder) == before
    edit(first)
    run("export", trained, "--format", "sigma", "-o", folder, status=2)
    assert "# tuned" in first.read_text()
    run("export", trained, "--format", "sigma", "-o", folder, "--force")
    assert contents(folder) == {name: text for name, text in before.items() if name != "tuned.yml"}


KILLED_WRITE = """
import json, os, pathlib, signal, sys
from rulegen import store

folder, moves, mark = pathlib.Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
files = {name: f"{name} {mark}" for name in ("rules.yaml", "tree.json", "rules.py")}
hashes = {name: store.content_hash(text) for name, text in files.items()}

def kill_before_a_move(event, arguments):
    global moves
    if event == "os.rename" and (moves := moves - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_before_a_move)
store.write_folder(folder, {"summary.json": json.dumps({"files": hashes}), **files})
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("is_first_run", [False, True])
def test_a_killed_run_leaves_files_of_one_run_and_none_that_looks_edited(is_first_run, trained):
    folder = trained / "new" if is_first_run else trained
    for moves in (1, 3, 0, 2):  # each also starts from what the one before it left
        command = [sys.executable, "-c", KILLED_WRITE, folder, str(moves), str(moves)]
        assert subprocess.run(command, timeout=60).returncode == -signal.SIGKILL
        left = {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}
        names = ("rules.yaml", "tree.json", "rules.py")[: moves or 1]
        assert left == {name: f"{name} {moves or 3}" for name in names}
    with_an_edit = shutil.copytree(folder, trained.parent / "copy")
    edit(with_an_edit / "rules.yaml")
    run("train", FLOWS, "-o", with_an_edit, status=2)
    run("train", FLOWS, "-o", folder)
    assert contents(folder).keys() == set(FILE_NAMES)
    assert rulegen.verify_policy(folder).passed


@pytest.mark.parametrize("below", ["", "inside"])
def test_a_loop_of_links_is_refused_in_words(below, trained, tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    for command in (
        ("train", FLOWS),
        ("apply", trained, FLOWS),
        ("export", trained, "--format", "sql"),
        ("export", trained, "--format", "sigma"),
    ):
        assert "symbolic links" in run(*command, "-o", loop / below, status=2).stderr
