import dataclasses
import math
import subprocess
import sys

import cloup
import pytest
from click.testing import CliRunner

from rulegen.cli.learning import learning_options
from rulegen.errors import InputError
from rulegen.learn import LearnOptions
from tests.support.learning import dataset, tree_of


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "c4.5"}, "Did you mean 'c45'"),
        ({"max_depth": -1}, "--max-depth must be a whole number, 0 or more"),
        ({"max_depth": "3"}, "--max-depth must be"),
        ({"min_samples_leaf": 1.5}, "--min-samples-leaf must be a whole number"),
        ({"min_gain": math.nan}, "--min-gain"),
        ({"max_fpr": 5}, "between 0 and 1"),
        ({"max_features": 1.5}, "--max-features"),
        ({"ccp_alpha": 0.1, "prune": "rep"}, "--prune ccp"),
        ({"class_weight": {"a": -1}}, "--class-weight"),
        ({"class_weight": {"atack": 2}}, "Did you mean 'attack'"),
        ({"class_weight": {"attack": 0, "normal": 0}}, "weight zero"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        tree_of(dataset(["attack", "normal"], x=[1, 2]), **options)


def parsed(*arguments):
    command = cloup.command()(learning_options(lambda **given: given))
    return CliRunner().invoke(command, arguments, standalone_mode=False).return_value


def test_the_command_line_has_every_option():
    assert parsed().keys() == dataclasses.asdict(LearnOptions()).keys()


def test_weights_and_feature_counts_are_parsed():
    given = parsed("--class-weight", "a=b=2", "--class-weight", "c=0.5", "--max-features", "0.5")
    assert (given["class_weight"], given["max_features"]) == ({"a=b": 2, "c": 0.5}, 0.5)


def test_options_and_holding_out_load_no_numba():
    script = "from rulegen.learn import hold_out; import sys; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["ccp_alpha", "min_gain"])
def test_an_infinite_amount_is_refused_since_json_cannot_record_it(name):
    with pytest.raises(InputError, match="must be finite"):
        LearnOptions(**{name: float("inf")})
