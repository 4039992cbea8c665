"""Which of a label column's values are one class, and which class is benign."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from rulegen import phrases
from rulegen.errors import InputError, suggestion
from rulegen.model import Schema
from rulegen.model.labels import (
    ATTACK,
    BENIGN_WORDS,
    is_placeholder,
    is_undecided,
    known_benign,
    label_key,
    mentions_benign,
    name_words,
    says_benign,
)
from rulegen.table import limits
from rulegen.table.header import plainness


@dataclass(frozen=True)
class Classes:
    of_label: Mapping[str, str]
    """The class of each text in the label column. A text that is not here is no label."""
    sizes: Mapping[str, int]
    """The rows of each class, sorted by code point."""
    benign: str | None
    undecided: Sequence[str] = ()
    """The labels, such as `Background`, that were taken for none."""

    @property
    def undecided_note(self) -> str:
        return f", counting {listed_classes(self.undecided)} as none" if self.undecided else ""

    @property
    def default(self) -> str:
        return self.benign or max(self.sizes, key=self.sizes.__getitem__)

    @property
    def aliases(self) -> tuple[tuple[str, str], ...]:
        folded = {(text.strip(), name) for text, name in self.of_label.items()}
        return tuple(sorted((text, name) for text, name in folded if text != name))


def find_classes(
    column: str,
    counts: Mapping[str, int],
    benign: Sequence[str] = (),
    binary: bool = False,
    given: Collection[str] = (),
) -> Classes:
    """The classes, from the number of rows that have each text in the label column.

    `given` are the labels that came from `CLASS=PATH` or `--labels`.
    """
    asked = [label_key(str(value)) for value in benign]
    labelled = {
        text: rows
        for text, rows in counts.items()
        if rows and (not is_placeholder(text) or label_key(text) in asked)
    }
    spelling = _commonest_spellings(labelled)
    given_keys = set(map(label_key, given))
    benign_keys = _asked_benign(column, asked, spelling) or _benign(column, spelling, given_keys)
    benign_keys += [key for key in spelling if key in given_keys and says_benign(key, BENIGN_WORDS)]
    if benign_keys:
        others = spelling.keys() - benign_keys
        undecided = {key for key in others - given_keys if is_undecided(spelling[key])}
        if undecided == others:  # with no other attack, these are the class to be found
            undecided &= {"-"}
        labelled = {
            text: rows for text, rows in labelled.items() if label_key(text) not in undecided
        }
    benign_name = _benign_name(benign_keys, spelling, bool(asked))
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
    worded = [t for t, rows in counts.items() if rows and t not in labelled and name_words(t)]
    return Classes(of_label, dict(sorted(sizes.items())), benign_name, worded)


def _benign(column: str, keys: Collection[str], given: Collection[str]) -> list[str]:
    """A column's 0 is benign even beside the classes that were given to other rows."""
    own = [key for key in keys if key not in given or key in ("0", "1")]
    return list(dict.fromkeys(known_benign(column, own) + known_benign(column, keys)))


def _benign_name(keys: Sequence[str], spelling: Mapping[str, str], asked: bool) -> str | None:
    if not keys:
        return None
    # Labels such as `From-Normal-V42-Stribrek` are too particular to name the whole class.
    is_one_of_many = len(set(keys)) > 1 and not (asked or says_benign(keys[0]) or keys[0] in "01")
    return "benign" if is_one_of_many else spelling[keys[0]] or "benign"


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
            advice = (
                suggestion(key, spelling.values())
                or f" It has {listed_classes(spelling.values())}."
            )
            raise InputError(f"No row has the --benign value {key!r}.{advice}", column=column)
    return asked


def _check_binary(column: str, benign: str | None, classes: Collection[str]) -> None:
    if benign is None:
        problem = "--binary needs to know the benign class. Name it with --benign"
        raise InputError(f"{problem}: {listed_classes(classes)}.", column=column)
    if benign == ATTACK:
        raise InputError(f"With --binary, the benign class cannot be {ATTACK!r}.", column=column)


def listed_classes(classes: Collection[str]) -> str:
    return phrases.listed(sorted(classes)) or "no label at all"


class LabelReader:
    """Folds new labels as training folded its own. A class that it never saw stays as it is."""

    def __init__(self, schema: Schema, given: Collection[str] = ()) -> None:
        self._schema, self._given = schema, given
        pairs = (*schema.label_aliases, *((name, name) for name in schema.classes))
        self._exact = dict(pairs)
        self._by_key = {label_key(label): name for label, name in pairs}

    def __call__(self, text: str) -> str | None:
        text, key, benign = text.strip(), label_key(text), self._schema.benign
        if text in self._exact:
            return self._exact[text]
        if is_placeholder(text):
            return None
        if key in self._by_key:
            return self._by_key[key]
        if is_undecided(text) and text not in self._given:
            return None
        if benign is not None and mentions_benign(text):
            return benign
        return ATTACK if self._schema.binary else self._by_key.setdefault(key, text)
