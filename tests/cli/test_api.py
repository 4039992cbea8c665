"""Every command is a function of `rulegen`, and its options are that function's keywords."""

import inspect

import polars as pl
import pytest

import rulegen
from rulegen.cli import COMMANDS, main
from tests.support.commands import run
from tests.support.data import FLOWS


@pytest.mark.parametrize("name", COMMANDS)
def test_the_options_of_a_command_are_the_typed_keywords_of_its_function(name):
    options = {option.name for option in main.get_command(None, name).params}
    function = getattr(rulegen, "verify_policy" if name == "verify" else name)
    keywords = inspect.signature(function).parameters
    assert set(keywords) == options - {"as_json"}  # a result has summary()
    assert all(keyword.annotation is not keyword.empty for keyword in keywords.values())


def test_apply_returns_the_frame_that_the_command_prints(trained):
    printed = run("apply", trained, FLOWS, "--keep", "src_ip").stdout_bytes
    assert rulegen.apply(trained, FLOWS, keep="src_ip").equals(pl.read_csv(printed))


def test_train_writes_the_folder_that_the_command_does(trained, tmp_path):
    rulegen.train(FLOWS, output=tmp_path / "api")
    for name in ("rules.yaml", "summary.json"):
        assert (tmp_path / "api" / name).read_text() == (trained / name).read_text()
