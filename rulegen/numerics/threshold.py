"""The number that stands for a cut between two neighbouring values."""

import math
import sys
from functools import lru_cache

_TOLERANCE = 0.02
_LARGEST = sys.float_info.max


@lru_cache(maxsize=1 << 14)  # the trees of one table mostly cut at the same places
def threshold_between(low: float, high: float) -> float:
    """The shortest decimal within 2% of the gap from the midpoint; the nearest, if several.

    It is finite, and `low <= threshold < high`.
    """
    if low == -math.inf and high == math.inf:
        return 0.0
    # An infinite neighbour counts as a point as far from the other as that is from zero.
    if low == -math.inf:
        low = max(high - max(abs(high), 1), -_LARGEST)
    elif high == math.inf:
        high = min(low + max(abs(low), 1), _LARGEST)
    # Halving first cannot overflow.
    middle, reach = low / 2 + high / 2, (high / 2 - low / 2) * (2 * _TOLERANCE)
    if reach > 0:
        # At this many places some decimal is always in reach, and at one fewer at most one is.
        places = -math.floor(math.log10(2 * reach))
        fine, coarse = _rounded(middle, places), _rounded(middle, places - 1)
        in_reach = abs(coarse - middle) <= reach * (1 + 1e-9)
        has_one_digit = 0 < abs(fine) < 9.5 * 10.0 ** min(-places, 307)
        middle = coarse if in_reach and (coarse == 0 or not has_one_digit) else fine
    return (middle if low <= middle < high else low) + 0.0


def _rounded(number: float, places: int) -> float:
    try:
        return round(number, places)
    except OverflowError:
        return math.inf
