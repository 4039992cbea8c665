import json
from importlib.resources import files

import jsonschema
import pytest
import yaml

from rulegen.render.targets.yaml import render_yaml
from rulegen.store import common_fields, conditions, rule_fields, rules_file
from tests.support.models import random_rules

SCHEMA = json.loads(files("rulegen").joinpath("rules.schema.json").read_text())


@pytest.mark.parametrize(
    ("described", "loaded"),
    [
        (SCHEMA, [*rules_file.REQUIRED_KEYS, *rules_file.OPTIONAL_KEYS]),
        (SCHEMA["definitions"]["feature"], ["type", *common_fields.FEATURE_KEYS]),
        (SCHEMA["definitions"]["rule"], ["if", "then", *rule_fields.RULE_KEYS]),
        (SCHEMA["definitions"]["condition"], ["feature", *conditions.CONDITION_KEYS]),
    ],
)
def test_editors_and_the_loader_know_the_same_keys(described, loaded):
    assert set(described["properties"]) == set(loaded)


def test_it_accepts_what_we_write_and_rejects_a_mistyped_key():
    text = render_yaml(random_rules(seed=0))
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace("missing: ", "mising: ")), SCHEMA)
