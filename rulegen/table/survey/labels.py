"""Which column is the label, which of its values are one class, and which class is benign."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from rulegen import phrases
from rulegen.errors import InputError, suggestion
from rulegen.model import Schema
from rulegen.model.labels import (
    ATTACK,
    BENIGN_WORDS,
    known_benign,
    label_key,
    name_words,
    says_benign,
)
from rulegen.model.values import MISSING_SPELLINGS, name_key
from rulegen.table import limits
from rulegen.table.header import Header, Heading, plainness

USUAL_LABEL_NAMES = ("label", "labels", "class", "target")
_LABEL_NAMES = (
    *USUAL_LABEL_NAMES,
    *("class label", "attack label", "binary label", "ground truth", "标签", "类别"),
    *("is attack", "attack", "is malicious", "malicious", "is anomaly", "anomaly", "intrusion"),
    *("is benign", "attack cat", "attack category", "attack type", "attack class", "attack name"),
    *("classification", "verdict", "outcome"),
)
_ENDS_IN_LABEL = r"(?!.*(flow|mpls|ipv6|dns|domain)).* label"
# These also name features, so they count only if the column has a benign class.
_POSSIBLE_LABEL_NAMES = ("action", "category", "type", "traffic type", "result", "threat", "tag")

# `None` and `NULL` are names of classes too (no attack; a kind of scan), and `-` may be one.
_NO_LABEL = frozenset(MISSING_SPELLINGS) - {"None", "NULL", "null", "-"}


def _named(header: Header, names: Sequence[str]) -> list[Heading]:
    by_words = {" ".join(name_words(heading.name)): heading for heading in header}
    return [by_words[name] for name in names if name in by_words]


def named_label(header: Header) -> Heading | None:
    """By a whole name or else, as in `traffic_label`, by its last word."""
    ending = (h for h in header if re.fullmatch(_ENDS_IN_LABEL, " ".join(name_words(h.name))))
    return next(iter(_named(header, _LABEL_NAMES)), None) or next(ending, None)


def possible_labels(header: Header) -> list[Heading]:
    return _named(header, _POSSIBLE_LABEL_NAMES)


def find_label(header: Header, schema: Schema) -> Heading | None:
    """A trained model's label in a new table, where `class` may be called `label`."""
    synonyms = USUAL_LABEL_NAMES if name_key(schema.label) in USUAL_LABEL_NAMES else ()
    return header.find(schema.label) or header.find(*synonyms)


@dataclass(frozen=True)
class Classes:
    of_label: Mapping[str, str]
    """The class of each text in the label column. A text that is not here is no label."""
    sizes: Mapping[str, int]
    """The rows of each class, sorted by code point."""
    benign: str | None

    @property
    def default(self) -> str:
        return self.benign or max(self.sizes, key=self.sizes.__getitem__)

    @property
    def aliases(self) -> tuple[tuple[str, str], ...]:
        folded = {(text.strip(), name) for text, name in self.of_label.items()}
        return tuple(sorted((text, name) for text, name in folded if text != name))


def find_classes(
    column: str, counts: Mapping[str, int], benign: Sequence[str] = (), binary: bool = False
) -> Classes:
    """Settle the classes, from the number of rows that have each text in the label column."""
    asked = [label_key(str(value)) for value in benign]
    no_label = _NO_LABEL | ({"-"} if any(map(says_benign, counts)) else set())
    labelled = {
        text: rows
        for text, rows in counts.items()
        if rows and (text.strip() not in no_label or label_key(text) in asked)
    }
    spelling = _commonest_spellings(labelled)
    benign_keys = _asked_benign(column, asked, spelling) or known_benign(column, spelling)
    benign_name = (spelling[benign_keys[0]] or "benign") if benign_keys else None
    if binary:
        _check_binary(column, benign_name, spelling.values())
    class_of = {key: ATTACK if binary else name for key, name in spelling.items()}
    class_of.update(dict.fromkeys(benign_keys, benign_name or ""))
    of_label = {text: class_of[label_key(text)] for text in labelled}
    sizes: Counter[str] = Counter()
    for text, rows in labelled.items():
        sizes[of_label[text]] += rows
    if len(sizes) > limits.CLASSES:
        raise InputError(
            f"It has {len(sizes):,} different values, and the limit is {limits.CLASSES:,} classes. "
            "Name the label column with --label, or fold the attacks with --binary.",
            column=column,
        )
    return Classes(of_label, dict(sorted(sizes.items())), benign_name)


def _commonest_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """By key, commonest first. Of equally common spellings, lower case wins."""
    trimmed: Counter[str] = Counter()
    for text, rows in counts.items():
        trimmed[text.strip()] += rows
    spelling: dict[str, str] = {}
    for text in sorted(trimmed, key=lambda text: (-trimmed[text], plainness(text))):
        spelling.setdefault(label_key(text), text)
    return spelling


def _asked_benign(column: str, asked: list[str], spelling: Mapping[str, str]) -> list[str]:
    for key in asked:
        if key not in spelling:
            advice = suggestion(key, spelling.values()) or f" It has {listed(spelling.values())}."
            raise InputError(f"No row has the --benign value {key!r}.{advice}", column=column)
    return asked


def _check_binary(column: str, benign: str | None, classes: Collection[str]) -> None:
    if benign is None:
        problem = (
            f"--binary needs to know the benign class. Name it with --benign: {listed(classes)}."
        )
        raise InputError(problem, column=column)
    if benign == ATTACK:
        raise InputError(f"With --binary, the benign class cannot be {ATTACK!r}.", column=column)


def listed(classes: Collection[str]) -> str:
    return phrases.listed(sorted(classes)) or "no label at all"


class LabelReader:
    """Folds new labels as training folded its own. A class that it never saw stays as it is."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        pairs = (*schema.label_aliases, *((name, name) for name in schema.classes))
        self._exact = dict(pairs)
        self._by_key = {label_key(label): name for label, name in pairs}

    def __call__(self, text: str) -> str | None:
        text, key, benign = text.strip(), label_key(text), self._schema.benign
        if text in self._exact:
            return self._exact[text]
        if text in _NO_LABEL or text == "-":
            return None
        if key in self._by_key:
            return self._by_key[key]
        if benign is not None and says_benign(text, BENIGN_WORDS) and says_benign(benign):
            return benign
        return ATTACK if self._schema.binary else self._by_key.setdefault(key, text)
