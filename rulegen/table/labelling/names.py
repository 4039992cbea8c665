"""Which column is the label, as far as a header can say."""

import re
from collections.abc import Sequence

from rulegen.model import Schema
from rulegen.model.labels import OTHER_KINDS_OF_LABEL, name_words
from rulegen.model.values import name_key
from rulegen.table.header import Header, Heading
from rulegen.table.labelling.given import given_label
from rulegen.table.options import NOT_FOR_THE_LABEL, ColumnOptions

USUAL_LABEL_NAMES = ("label", "labels", "class", "target")
_LABEL_NAMES = (
    *USUAL_LABEL_NAMES,
    *("class label", "attack label", "binary label", "ground truth", "标签", "类别"),
    *("is attack", "attack", "is malicious", "malicious", "is anomaly", "anomaly", "intrusion"),
    *("is benign", "attack cat", "attack category", "attack type", "attack class", "attack name"),
)
_LIKELY_LABEL_NAMES = ("classification", "verdict", "outcome")
_ENDS_IN_LABEL = f"(?!{OTHER_KINDS_OF_LABEL}).* label"
# These also name features, so they count only if the column has a benign class.
_POSSIBLE_LABEL_NAMES = (
    *("action", "act", "fw action"),
    *("category", "type", "traffic type", "result", "threat", "tag"),
)


def _named(header: Header, names: Sequence[str]) -> list[Heading]:
    by_words = {" ".join(name_words(heading.name)): heading for heading in header}
    return [by_words[name] for name in names if name in by_words]


def named_label(header: Header, beyond_doubt: bool = False) -> Heading | None:
    """By a whole name or else, as in `traffic_label`, by its last word."""
    names = _LABEL_NAMES if beyond_doubt else _LABEL_NAMES + _LIKELY_LABEL_NAMES
    ending = (h for h in header if re.fullmatch(_ENDS_IN_LABEL, " ".join(name_words(h.name))))
    return next(iter(_named(header, names)), None) or next(ending, None)


def unassigned(header: Header, options: ColumnOptions) -> Header:
    """The columns to which no option gives a part, so that one of them may be the label."""
    return header.without([*options.named(*NOT_FOR_THE_LABEL), header.weights])


def own_label(options: ColumnOptions, header: Header) -> Heading | None:
    """A file's label column where labels are also given, and so it need have none."""
    if options.label is not None:
        return header.find(options.label)
    return named_label(unassigned(header, options).without(options.keep), beyond_doubt=True)


def possible_labels(header: Header) -> list[Heading]:
    return _named(header, _POSSIBLE_LABEL_NAMES)


def find_label(header: Header, schema: Schema) -> Heading | None:
    """A trained model's label in a new table, where `class` may be called `label`."""
    synonyms = USUAL_LABEL_NAMES if name_key(schema.label) in USUAL_LABEL_NAMES else ()
    others = (name for name in synonyms if not schema.find(name))
    return given_label(header) or header.find(schema.label) or header.find(*others)
