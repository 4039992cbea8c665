"""Columns that repeat the label, told by their name, their values and how well they match it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rulegen.model.labels import (
    BENIGN_WORDS,
    OTHER_KINDS_OF_LABEL,
    label_key,
    says_attack,
    says_benign,
)
from rulegen.table.header import Heading
from rulegen.table.survey.profile import Profile

_BEFORE = "(is|sub|detailed|binary|multi|true|orig|original|traffic|encoded|main){0,2}"
_AFTER = (
    "(cat|category|subcategory|type|subtype|name|id|family|class|label|flag|code|description"
    "|tactic|technique|binary|bin|multi|num|enc|encoded|details?|map|detected|[0-9]+){0,3}"
)
_LABEL_NAME = (
    f"{_BEFORE}(labels?|attack|malicious|malware|anomaly|intrusion|benign|groundtruth|标签){_AFTER}"
    f"|(?!{OTHER_KINDS_OF_LABEL}).*label|alert(signature|signatureid|category|severity)"
)
_LIKELY_LABEL_NAME = (
    f"{_BEFORE}(class|classification|target|verdict|category|family|threat|类别){_AFTER}"
)
_POSSIBLE_LABEL_NAME = "(sub|traffic)?type|action|result|outcome|stage|activity|status|tag"

_MOST_VALUES = 200
_KDD_WIDTH, _KDD_LEARNERS = 43, 21


def is_second_label(profile: Profile) -> bool:
    """The surer the name and the values, the less closely the column need follow the label."""
    if profile.labels is None:
        return False
    if _is_kdd_difficulty(profile):
        return True
    if profile.is_number and not (profile.is_whole and profile.distinct <= _MOST_VALUES):
        return False
    if profile.is_named(_LABEL_NAME):
        return _shared_information(profile) > 0.3
    values = _keys(profile.column.levels)
    names_benign = any(says_benign(value) or value == "none" for value in values)
    if names_benign and profile.is_named(f"{_LIKELY_LABEL_NAME}|{_POSSIBLE_LABEL_NAME}"):
        return _shared_information(profile) > 0.8
    if sum(map(says_attack, values)) > max(1, len(values) / 2):
        return _shared_information(profile) > 0.8
    speaks_of_classes = any(says_benign(value, BENIGN_WORDS) for value in values) or (
        len(values & _keys(profile.labels.levels)) > 1 and profile.benign is not None
    )
    is_likely = profile.is_named(_LIKELY_LABEL_NAME) and profile.distinct <= profile.rows / 10
    return (speaks_of_classes or is_likely) and _shared_information(profile) > 0.95


def second_labels_by_place(profiles: Sequence[Profile], label: Heading | None) -> Iterator[Heading]:
    """Beside the label of a table with no header: the attack's name, or the label as 0 and 1."""
    places = [place for place, profile in enumerate(profiles) if profile.heading == label]
    if not places or not profiles[0].header.numbered:
        return
    for profile in profiles[max(places[0] - 1, 0) : places[0] + 2]:
        if profile.heading != label and profile.benign is not None and _marks_attacks(profile):
            yield profile.heading


def _marks_attacks(profile: Profile) -> bool:
    """Whether the attacks are just the rows that have a name in it, or a 1."""
    assert profile.labels is not None
    ranks, labels, rows = profile.against_labels()
    if not profile.is_number and 1 < profile.distinct <= _MOST_VALUES:
        is_marked = ranks < profile.distinct
    elif profile.column.levels.tolist() == [0, 1] and len(profile.labels.levels) > 2:
        is_marked = ranks == 1
    else:
        return False
    is_attack = (profile.labels.levels != profile.benign)[labels]
    smaller = min(rows[is_attack].sum(), rows[~is_attack].sum())
    return bool(rows[is_marked != is_attack].sum() < smaller / 100)


def _keys(levels: NDArray[np.generic]) -> set[str]:
    is_few_texts = levels.dtype == object and len(levels) <= _MOST_VALUES
    return set(map(label_key, levels)) if is_few_texts else set()


def _is_kdd_difficulty(profile: Profile) -> bool:
    """NSL-KDD's last column, under any name: how many of 21 learners got the row right."""
    if not (profile.is_whole and profile.values_between(0, _KDD_LEARNERS)):
        return False
    header = profile.header
    is_kdd = len(header) == _KDD_WIDTH and header.find("dst_host_srv_rerror_rate") is not None
    return profile.name_has("^difficulty") or (is_kdd and profile.heading == header.headings[-1])


def _shared_information(profile: Profile) -> float:
    """From 0 for a column unrelated to the label, to 1 if either settles the other.

    The label counts both class by class and as benign or not, whichever is the closer.
    """
    assert profile.labels is not None
    ranks, labels, rows = profile.against_labels()
    is_benign = (profile.labels.levels == profile.benign).astype(np.intp)
    shares = [0.0]
    for classes in (labels, is_benign[labels]):
        own, other = _entropy(ranks, rows), _entropy(classes, rows)
        both = _entropy(ranks * len(profile.labels.levels) + classes, rows)
        if min(own, other) > 0:
            shares.append((own + other - both) / min(own, other))
    return max(shares)


def _entropy(values: NDArray[np.intp], rows: NDArray[np.intp]) -> float:
    shares = np.bincount(np.unique(values, return_inverse=True)[1], rows) / rows.sum()
    return float(-(shares * np.log2(shares)).sum())
