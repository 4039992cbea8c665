"""Models for testing the proof, and a slow, obvious way to judge raw text."""

from hypothesis import strategies as st

from rulegen.model import Rule, RuleSet, conjoin, with_ids
from rulegen.model.values import cell_text, parse_number
from rulegen.verify.space import REFUSED
from tests.support.models import SCHEMA, random_rules, random_tree

models = st.builds(random_tree, st.integers()) | st.builds(random_rules, st.integers())


def listing(*rules, schema=SCHEMA, form="ordered"):
    return RuleSet(schema, with_ids(rules), form)


def paths(tree):
    leaves = [(conjoin(conditions), tree.nodes[leaf].verdict) for leaf, conditions in tree.paths()]
    rules = [Rule(conditions, verdict) for conditions, verdict in leaves if conditions is not None]
    return listing(*rules, schema=tree.schema, form="paths")


def verdict_on_text(model, row):
    """The verdict once the row is written to a file, and read as this model reads files."""
    schema, record = model.schema, {}
    for feature in model.used_features:
        text = cell_text(row[feature.source or feature.name])
        if feature.type == "category":
            record[feature.name] = schema.category(feature, text)
            continue
        try:
            record[feature.name] = parse_number(text, schema.missing_spellings)
        except ValueError:
            return REFUSED
    return model.verdict(record)
