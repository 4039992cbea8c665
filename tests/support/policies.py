"""Small policies and trees, some with awkward names and values."""

from rulegen.model import (
    Branch,
    Feature,
    Node,
    Range,
    Rule,
    RuleSet,
    Schema,
    Tree,
    with_ids,
)
from tests.support.conditions import above, at_most, one_of

ODD_TEXTS = (
    *("id.orig_h", "Flow Bytes/s", "class", "order", 'a"b', "a\\b", "脐部", "a b", "a_b", "l"),
    *("record", "read", "isnan", "match", "ﬁ", "fi", "²", "1", "080", "+", "\u0430"),
    *('"""', "end\\", "two\nlines", "\u202eevil", "nul\0", "{{ 1 }}", "${x}", "<b>&amp;", "=1+1"),
    *("# type: ignore", "it's", "😀", "long " * 40 + "text"),
)


def policy(features, *rules, standing="unproved", **settings):
    classes = tuple(sorted({"normal", *(rule.verdict for rule in rules)}))
    schema = Schema("label", tuple(features), classes, "normal", "normal", **settings)
    return RuleSet(schema, with_ids(rules), "ordered", standing)


def flow_policy(**settings):
    features = (
        Feature("flow.bytes", "number", source=" Flow Bytes"),
        Feature("port", "number", whole=True, stand_in=443.0),
        Feature("service", "category", stand_in="http"),
        Feature("local", "category", booleans=("F", "T")),
        Feature("unused", "number"),
    )
    backdoor = Range(feature="port", gt=4443.5, le=4444.5, missing=False)
    return policy(
        features,
        Rule((backdoor, one_of("local", "F")), "backdoor", "r-1"),
        Rule((above("flow.bytes", 1000.5), one_of("service", "dns", "ntp")), "flood", "r-2"),
        **settings,
    )


def odd_policy():
    """Each odd text is a field's name, a category, a verdict, an id, a name and a note."""
    features = [Feature(text, ("number", "category")[i % 2]) for i, text in enumerate(ODD_TEXTS)]
    rules = [
        Rule((above(f.name, 0) if f.type == "number" else one_of(f.name, f.name),), *[f.name] * 4)
        for f in features
    ]
    return policy(features, *rules)


def staircase(depth, feature="x", verdicts=("normal", "attack")):
    """A tree with a leaf on every level."""
    schema = Schema("label", (Feature(feature, "number"),), tuple(sorted(verdicts)), verdicts[0])
    nodes = []
    for level in range(depth):
        left = Branch(at_most(feature, level, missing=True), 2 * level + 1)
        right = Branch(above(feature, level), 2 * level + 2)
        nodes.append(Node(verdicts[0], (depth - level + 1,) * 2, (left, right)))
        nodes.append(Node(verdicts[level % 2], (1, 1)))
    return Tree(schema, (*nodes, Node(verdicts[depth % 2], (1, 1))))
