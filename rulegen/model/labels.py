"""What a label's spelling says: which labels are one class, and which of them mean benign."""

import re
import unicodedata
from collections.abc import Collection

from rulegen.model.values import name_key

ATTACK = "attack"

BENIGN_WORDS = frozenset(
    {"benign", "normal", "legitimate", "legit", "benigntraffic", "normaltraffic", "正常", "良性"}
    | {"nonattack", "noattack", "notattack", "nonmalicious", "notmalicious", "正常流量"}
)
_ALLOWING_WORDS = frozenset(
    {"allow", "allowed", "accept", "accepted", "permit", "permitted", "pass", "允许"}
    | {"clean", "good", "safe", "ok"}
)
_TWO_VALUED = (("0", "1"), ("false", "true"), ("f", "t"))


def name_words(name: str) -> list[str]:
    """`srcIP`, `Src IP` and `src_ip` all give `src` and `ip`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def label_key(label: str) -> str:
    """Labels with the same key are one class: `Normal`, `normal.`; `1`, `1.0`."""
    key = unicodedata.normalize("NFC", name_key(label))
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", key).removesuffix(".") or key


def says_benign(label: str, words: Collection[str] = BENIGN_WORDS | _ALLOWING_WORDS) -> bool:
    return re.sub(r"[ ._-]", "", name_key(label)) in words


def known_benign(column: str, keys: Collection[str]) -> list[str]:
    """Those of a label column's keys that mean benign, by their names alone."""
    if named := [key for key in keys if says_benign(key)]:
        return named
    for no, yes in _TWO_VALUED:
        if set(keys) == {no, yes}:
            return [yes if _true_means_benign(column) else no]
    return ["none"] if "none" in keys and ATTACK in name_words(column) else []


def _true_means_benign(column: str) -> bool:
    """In a column such as `is_benign`, it is 1 that means benign."""
    words = name_words(column)
    return any(map(says_benign, words)) and {"not", "non", "or", "vs", ATTACK}.isdisjoint(words)
