"""Thresholds as literals that every engine reads back as exactly the same double."""

import math
from decimal import Decimal
from fractions import Fraction

from rulegen.model.values import number_text

_EXACT_DECIMAL_DIGITS = 15
_EXACT_POWER_OF_TEN = 27  # the largest that an 80-bit float holds exactly
_TINY = 1e-290
_TINY_SCALE = 2.0**600


def literal(number: float) -> str:
    """The shortest form that is safe. DuckDB reads a long one as a double only with an exponent."""
    text = number_text(number)
    digits = len(Decimal(text).as_tuple().digits)
    return f"{text}e0" if digits > _EXACT_DECIMAL_DIGITS and "e" not in text else text


def sqlite_literal(number: float) -> str:
    """The same for SQLite, whose older releases read a literal in 80 bits and round it again."""
    if 0 < abs(number) < _TINY:
        # No spelling is safe down here, but dividing by a power of two is exact.
        scaled = sqlite_literal(number * _TINY_SCALE)
        return f"(CAST({scaled} AS DOUBLE PRECISION) / {sqlite_literal(_TINY_SCALE)})"
    shortest = literal(number)
    return shortest if _survives_rounding_twice(shortest, number) else f"{number:.17e}"


def _survives_rounding_twice(text: str, number: float) -> bool:
    """It may not if it lies within the 80-bit error of halfway to the next double."""
    exponent = int(Decimal(text).as_tuple().exponent)
    roundings = 1 if abs(exponent) <= _EXACT_POWER_OF_TEN else 32
    error = Fraction(text) - Fraction(number)
    gap = math.ulp(number if error * Fraction(number) > 0 else math.nextafter(number, 0))
    return abs(error) / Fraction(gap) < Fraction(1, 2) - Fraction(roundings, 2**12)
