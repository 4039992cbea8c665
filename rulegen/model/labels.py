"""What a label's spelling says: which labels are one class, and which of them mean benign."""

import re
import unicodedata
from collections.abc import Collection

from rulegen.model.values import MISSING_SPELLINGS, name_key

ATTACK = "attack"

BENIGN_WORDS = frozenset(
    {"benign", "normal", "legitimate", "legit", "benigntraffic", "normaltraffic", "正常", "良性"}
    | {"nonattack", "noattack", "notattack", "nonmalicious", "notmalicious", "正常流量"}
)
OTHER_KINDS_OF_LABEL = (
    ".*(flow|mpls|ipv6|dns|domain)|(longest|max|avg|mean) ?label"
    "|(cs|cn|cfp|c6a|.*(string|number|date))[0-9] ?label"  # the captions of CEF's custom fields
)
"""The start of a name such as `flow_label`, which ends in `label` but holds no class."""
_ALLOWING_WORDS = frozenset(
    {"allow", "allowed", "accept", "accepted", "permit", "permitted", "pass", "允许"}
    | {"clean", "good", "safe", "ok"}
)
_TWO_VALUED = (("0", "1"), ("false", "true"), ("f", "t"))
_NEGATIONS = frozenset({"not", "non", "no", "un", "or", "vs"})
_ATTACK_WORDS = re.compile(
    "attack|malicious|malware|anomal|abnormal|intrusion|suspicious|exploit|scan|flood|brute|backdoor"
    "|botnet|trojan|ransom|inject|spoof|phish|infiltr|exfil|recon(naissance|$| )|shellcode|fuzzer"
    r"|\b(d?r?dos|bot|c c|c2|xss|worms?|probe|mitm|r2l|u2r|mirai|spam)\b"
)

# `None` and `NULL` are names of classes too (no attack; a kind of scan), and `-` may be one.
_NO_LABEL = frozenset(MISSING_SPELLINGS) - {"None", "NULL", "null", "-"}
_PLACEHOLDER = re.compile("no(t|ne)?label(l?ed)?|unlabell?ed|needs?(manual)?label(l?ing)?")
_UNDECIDED = re.compile("(unknown|undefined|unclassified|undetermined|unidentified)(traffic|flow)?")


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


def says_attack(label: str) -> bool:
    return _ATTACK_WORDS.search(" ".join([*name_words(label), label.lower()])) is not None


def mentions_benign(label: str) -> bool:
    """As in `flow=From-Normal-V42-Stribrek`, but not in `not normal` or `normal-rate scan`."""
    words = name_words(label)
    is_denied = says_attack(label) or not _NEGATIONS.isdisjoint(words)
    return says_benign(label, BENIGN_WORDS) or not (is_denied or BENIGN_WORDS.isdisjoint(words))


def is_placeholder(label: str) -> bool:
    """It means no label, whatever the other labels are."""
    return label.strip() in _NO_LABEL or bool(_PLACEHOLDER.fullmatch("".join(name_words(label))))


def is_undecided(label: str) -> bool:
    """Traffic that nobody judged, such as CTU's `Background`: no label beside real verdicts."""
    words = name_words(label)
    if label.strip() == "-" or _UNDECIDED.fullmatch("".join(words)):
        return True
    return "background" in words and not (says_attack(label) or mentions_benign(label))


def says_unlabelled(label: str) -> bool:
    return is_placeholder(label) or is_undecided(label)


def known_benign(column: str, keys: Collection[str]) -> list[str]:
    """Those of a label column's keys that mean benign, by their names alone."""
    named = [key for key in keys if says_benign(key)]
    named += [key for key in keys if mentions_benign(key) and key not in named]
    if named:
        # Where every class mentions it, as in `normal-http` and `normal-dns`, they must stay apart.
        return named if len(named) < len(keys) else list(filter(says_benign, named))
    asks = says_attack(column) or _true_means_benign(column)
    for no, yes in (*_TWO_VALUED, *([("no", "yes")] if asks else ())):
        if set(keys) - {"-"} == {no, yes}:
            return [yes if _true_means_benign(column) else no]
    # A column that names each attack has nothing to name in a benign row.
    if "-" in keys and (asks or any(map(says_attack, keys)) or "detailed" in name_words(column)):
        return ["-"]
    return ["none"] if "none" in keys and ATTACK in name_words(column) else []


def _true_means_benign(column: str) -> bool:
    """In a column such as `is_benign`, it is 1 that means benign."""
    words = name_words(column)
    return any(map(says_benign, words)) and {*_NEGATIONS, ATTACK}.isdisjoint(words)
