import pytest

import rulegen
from rulegen.store import folder as folder_module
from tests.support.commands import run
from tests.support.data import FLOWS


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
