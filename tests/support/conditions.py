"""Short ways to write a condition."""

import math

from rulegen.model import Categories, Range


def number(feature, gt=-math.inf, le=math.inf, missing=False):
    return Range(feature=feature, gt=gt, le=le, missing=missing)


def above(feature, bound, missing=False):
    return number(feature, gt=bound, missing=missing)


def at_most(feature, bound, missing=False):
    return number(feature, le=bound, missing=missing)


def one_of(feature, *values, missing=False, negated=False):
    return Categories(feature=feature, values=frozenset(values), negated=negated, missing=missing)


def service(*values, **flags):
    return one_of("service", *values, **flags)
