"""How the rules of two policies correspond: kept, changed, removed and added."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product

from rulegen.findings.difference import Change, RuleChanges
from rulegen.model import Rule, RuleSet
from rulegen.model.ruleset import digest


def _content(rule: Rule) -> Hashable:
    return digest(rule.meaning)


def _is_kept(pair: Change) -> bool:
    return _content(pair.old) == _content(pair.new) and pair.old.alert == pair.new.alert


def _shapes(rule: Rule) -> Iterator[Hashable]:
    """Two rules share a shape if they have one verdict and, but for one each, the same features."""
    features = frozenset(rule.by_feature)
    yield rule.verdict, features
    yield from ((rule.verdict, features - {feature}) for feature in features)


class _Traits:
    """What rules are compared by. It is worked out once, as each rule meets many others."""

    def __init__(self, rule: Rule) -> None:
        self._features = set(rule.by_feature)
        self._marks = {*rule.conditions, *((c.feature, *c.tests) for c in rule.conditions)}

    def likeness(self, other: "_Traits") -> float:
        """A condition counts in full if it is unchanged, and half if only its values moved."""
        features = len(self._features | other._features)
        return len(self._marks & other._marks) / 2 / features if features else 1.0


# In turn, each pairs rules that share a key and are at least so alike.
_PAIRINGS: tuple[tuple[Callable[[Rule], Iterable[Hashable]], float], ...] = (
    (lambda rule: [(rule.id, _content(rule))], 0),
    (lambda rule: [_content(rule)], 0),
    (lambda rule: [rule.id] if rule.id else [], 0),
    (lambda rule: [frozenset(rule.conditions)], 0),
    (_shapes, 0.5),
)


def rule_changes(old: RuleSet, new: RuleSet) -> RuleChanges:
    removed, added = dict(enumerate(old.rules)), dict(enumerate(new.rules))
    origin: dict[int, int] = {}
    for keys_of, least in _PAIRINGS:
        for was, now in _likeliest_first(removed, added, keys_of, least):
            if was in removed and now in added:
                origin[now] = was
                del removed[was], added[now]
    pairs = [Change(old.rules[origin[now]], new.rules[now]) for now in sorted(origin)]
    old_order = [origin[now] for now in sorted(origin)]
    return RuleChanges(
        kept=tuple(pair.new for pair in pairs if _is_kept(pair)),
        changed=tuple(pair for pair in pairs if not _is_kept(pair)),
        removed=tuple(removed.values()),
        added=tuple(added.values()),
        reordered=old_order != sorted(old_order),
    )


def _likeliest_first(
    old: dict[int, Rule],
    new: dict[int, Rule],
    keys_of: Callable[[Rule], Iterable[Hashable]],
    least: float,
) -> list[tuple[int, int]]:
    sharing: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, rules in enumerate((old, new)):
        for position, rule in rules.items():
            for key in keys_of(rule):
                sharing[key][side].append(position)
    pairs = {pair for sides in sharing.values() for pair in product(*sides)}
    before = {was: _Traits(old[was]) for was in {was for was, _ in pairs}}
    after = {now: _Traits(new[now]) for now in {now for _, now in pairs}}
    ranked = sorted((-before[was].likeness(after[now]), was, now) for was, now in pairs)
    return [(was, now) for unlikeness, was, now in ranked if -unlikeness >= least]
