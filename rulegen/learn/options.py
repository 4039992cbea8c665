"""What a user can ask of learning, and what each algorithm and criterion stands for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

from rulegen.errors import InputError, bad_option, check_choice


class Criterion(NamedTuple):
    entropy: bool
    """Impurity is entropy in bits, not the Gini index."""
    ratio: bool = False
    """Of the splits with at least average gain, take the best gain per bit of the split itself."""


class Algorithm(NamedTuple):
    criterion: str
    prune: str
    multiway: bool = False
    """A branch per category, not two sets of them."""
    rows_in_two_branches: int = 1
    """A split needs two branches with at least this many rows."""
    charges_thresholds: bool = False
    """A number's information gain pays for naming one threshold among all that it could have."""


CRITERIA = {
    "gini": Criterion(entropy=False),
    "entropy": Criterion(entropy=True),
    "gain-ratio": Criterion(entropy=True, ratio=True),
}
ALGORITHMS = {
    "cart": Algorithm("gini", "auto"),
    "c45": Algorithm(
        "gain-ratio", "pessimistic", multiway=True, rows_in_two_branches=2, charges_thresholds=True
    ),
    "id3": Algorithm("entropy", "auto", multiway=True),
}
PRUNING_METHODS = ("auto", "none", "ccp", "rep", "rep-strict", "pessimistic", "validation")
SPLITTERS = ("best", "random")
_FEATURE_COUNTS = {"sqrt": math.sqrt, "log2": math.log2}

_LEAST_COUNTS = {
    "max_depth": 0,
    "max_leaves": 1,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "seed": 0,
}
_MOST_AMOUNTS = {"ccp_alpha": math.inf, "min_gain": math.inf, "min_weight_fraction_leaf": 0.5}


@dataclass(frozen=True)
class LearnOptions:
    """None stands for no limit, or for the algorithm's own choice."""

    algorithm: str = "cart"
    criterion: str | None = None
    prune: str | None = None
    ccp_alpha: float | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_split: int | None = None
    min_samples_leaf: int | None = None
    min_weight_fraction_leaf: float | None = None
    min_gain: float | None = None
    """The least fall in impurity, times the node's share of all the weight."""
    splitter: str = "best"
    max_features: int | float | str | None = None
    """A count, a share, `sqrt` or `log2`."""
    class_weight: str | Mapping[str, float] | None = None
    """`balanced`, or weights by class; a class that is not named has 1."""
    max_fpr: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_choice("criterion", self.criterion_name, CRITERIA)
        check_choice("prune", self.pruning, PRUNING_METHODS)
        check_choice("splitter", self.splitter, SPLITTERS)
        for name, least in _LEAST_COUNTS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise bad_option(name, f"a whole number, {least} or more", value)
        for name, most in _MOST_AMOUNTS.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise bad_option(
                    name, "0 or more" if most == math.inf else f"from 0 to {most}", value
                )
            if value == math.inf:
                raise bad_option(name, "finite", value)
        if self.max_fpr is not None and not 0 < self.max_fpr < 1:
            raise bad_option("max_fpr", "a rate between 0 and 1, such as 0.01", self.max_fpr)
        if self.ccp_alpha is not None and self.pruning != "ccp":
            raise InputError(f"--ccp-alpha is for --prune ccp, not {self.pruning}: drop one.")
        self._check_max_features()
        self._check_class_weight()

    @property
    def criterion_name(self) -> str:
        """Entropy gives shorter rules than Gini, so it takes Gini's place where that is the aim."""
        usual = ALGORITHMS[self.algorithm].criterion
        return self.criterion or ("entropy" if (usual, self.pruning) == ("gini", "auto") else usual)

    @property
    def pruning(self) -> str:
        usual = ALGORITHMS[self.algorithm].prune if self.ccp_alpha is None else "ccp"
        return self.prune or usual

    @property
    def prunes_rules(self) -> bool:
        """That adds splits to the tree, which would defy any limit on it."""
        limits = (self.max_depth, self.max_leaves, self.min_samples_split, self.min_samples_leaf)
        is_limited = any(limit is not None for limit in limits)
        is_limited |= bool(self.min_weight_fraction_leaf or self.min_gain)
        return self.pruning == "auto" and not (is_limited or ALGORITHMS[self.algorithm].multiway)

    def features_per_split(self, feature_count: int) -> int:
        wanted = self.max_features
        if wanted is None or feature_count <= 1:
            return feature_count
        if isinstance(wanted, str):
            return max(1, int(_FEATURE_COUNTS[wanted](feature_count)))
        return max(1, int(wanted * feature_count)) if isinstance(wanted, float) else wanted

    def _check_max_features(self) -> None:
        wanted = self.max_features
        if isinstance(wanted, str):
            check_choice("max_features", wanted, _FEATURE_COUNTS)
        elif wanted is not None and not 0 < wanted <= (1 if isinstance(wanted, float) else wanted):
            raise bad_option("max_features", "a count, a share up to 1.0, sqrt or log2", wanted)

    def _check_class_weight(self) -> None:
        if isinstance(self.class_weight, str):
            check_choice("class_weight", self.class_weight, ("balanced",))
            return
        for weight in (self.class_weight or {}).values():
            if not 0 <= weight < math.inf:
                raise bad_option("class_weight", "a finite number, 0 or more", weight)
