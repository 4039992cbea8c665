"""How mixed a set of rows is. Impurities here are multiplied by the set's weight, so they add."""

import math

import numpy as np

from rulegen.numerics.kernel import Floats, Ints, helper, kernel

TIE = 1e-12
"""Impurities within this share of a node's weight are equal: they differ only by rounding."""

_SMALL = np.arange(2048)
_SMALL_BITS = _SMALL * np.log2(np.maximum(_SMALL, 1))


@helper
def weighted_log(weight: int) -> float:
    return float(_SMALL_BITS[weight]) if weight < len(_SMALL_BITS) else weight * math.log2(weight)


@helper
def impurity(weights: Ints, classes: Ints, entropy: bool) -> float:
    """Of a set with these weights by class. Only the given classes may have any."""
    total, terms = 0, 0.0
    for label in classes:
        total += weights[label]
        terms += term(weights[label], entropy)
    return impurity_of_terms(total, terms, entropy)


@helper
def term(weight: int, entropy: bool) -> float:
    """One class's part in the sum that a set's impurity comes from."""
    return weighted_log(weight) if entropy else float(weight) * weight


@helper
def impurity_of_terms(total: int, terms: float, entropy: bool) -> float:
    if entropy:
        return weighted_log(total) - terms
    return total - terms / total if total else 0.0


def impurities(weights: Ints, entropy: bool) -> Floats:
    """Of each node, given its weights by class."""
    found = np.empty(len(weights))
    _fill_impurities(
        weights.astype(np.int64, copy=False), np.arange(weights.shape[1]), entropy, found
    )
    return found


@kernel
def _fill_impurities(weights: Ints, classes: Ints, entropy: bool, found: Floats) -> None:
    for node in range(len(weights)):
        found[node] = impurity(weights[node], classes, entropy)
