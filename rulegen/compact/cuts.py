"""Kernels that find each feature's best term, from histograms of the rows helped and harmed."""

import math

from rulegen.compact.bitsets import ROW_COST, Codes, Histograms
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints, helper, kernel

_SMOOTHING = 3 * ROW_COST


@kernel
def best_cuts(
    helped: Histograms,
    harmed: Histograms,
    features: Codes,
    bin_counts: Ints,
    is_category: Mask,
    alerts: bool,
    look_ahead: bool,
    listing_price: float,
    scratch: Codes,
    merits: Floats,
    accepted: Mask,
) -> None:
    """For each feature, fill in a merit and, if that is above zero, the bins to accept."""
    for index, feature in enumerate(features):
        count, category = bin_counts[feature], is_category[feature]
        good, bad = helped[index, :count], harmed[index, :count]
        order = scratch[: _list_filled_bins(good, bad, scratch)]
        if category:
            _sort_by_share(order, good, bad)
        merits[index], cut, keep_first, missing_first = _best_cut(
            order, good, bad, alerts, look_ahead, listing_price if category else 0.0
        )
        accepts = accepted[index, :count]
        if category:
            _accept_categories(order, cut, keep_first, alerts, accepts)
        else:
            _accept_numbers(order, cut, keep_first, accepts)
        accepts[-1] = missing_first == keep_first


@helper
def _list_filled_bins(good: Histograms, bad: Histograms, listed: Codes) -> int:
    count = 0
    for bin_ in range(len(good) - 1):
        listed[count] = bin_
        count += good[bin_] + bad[bin_] > 0
    return count


@helper
def _sort_by_share(order: Codes, good: Histograms, bad: Histograms) -> None:
    """Least helped first. It is an insertion sort because kernels cannot allocate."""
    for end in range(1, len(order)):
        bin_, at = order[end], end
        while at > 0 and good[order[at - 1]] * bad[bin_] > good[bin_] * bad[order[at - 1]]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = bin_


@helper
def _best_cut(
    order: Codes,
    good: Histograms,
    bad: Histograms,
    alerts: bool,
    look_ahead: bool,
    listing_price: float,
) -> tuple[float, int, bool, bool]:
    """The merit, the bins before the cut, whether those are kept, and whether missing is one."""
    all_good, all_bad = 0.0 + good[-1], 0.0 + bad[-1]
    for bin_ in order:
        all_good += good[bin_]
        all_bad += bad[bin_]

    best = (0.0, 0, False, False)
    for with_missing in range(2 if good[-1] + bad[-1] > 0 else 1):
        first_good, first_bad = with_missing * good[-1], with_missing * bad[-1]
        for cut in range(len(order) + 1):
            if cut > 0:
                first_good += good[order[cut - 1]]
                first_bad += bad[order[cut - 1]]
            if 0 < cut < len(order) and _are_alike(order[cut - 1], order[cut], good, bad):
                continue
            keep_first = first_good * all_bad > first_bad * all_good
            kept_good = first_good if keep_first else all_good - first_good
            kept_bad = first_bad if keep_first else all_bad - first_bad
            merit = _merit(kept_good, kept_bad, all_good, all_bad, look_ahead)
            merit -= listing_price * max(0, (cut if keep_first == alerts else len(order) - cut) - 1)
            if merit > best[0]:
                best = (merit, cut, keep_first, with_missing == 1)
    return best


@helper
def _are_alike(bin_: int, other: int, good: Histograms, bad: Histograms) -> bool:
    """The best cut never falls between two bins that are both all helped, or both all harmed."""
    return bool(good[bin_] + good[other] == 0) | bool(bad[bin_] + bad[other] == 0)


@helper
def _merit(good: float, bad: float, all_good: float, all_bad: float, look_ahead: bool) -> float:
    """The gain at once or, looking ahead to further terms, FOIL's information gain."""
    if not look_ahead:
        return (all_bad - bad) - (all_good - good)
    lift = good * (all_good + all_bad + _SMOOTHING) / ((good + bad + _SMOOTHING) * all_good)
    return good * math.log(lift) if lift > 1 else 0.0


@helper
def _accept_categories(
    order: Codes, cut: int, keep_first: bool, alerts: bool, accepts: Mask
) -> None:
    """Categories that have no row here lead to no alert."""
    for bin_ in range(len(accepts)):
        accepts[bin_] = not alerts
    for at, bin_ in enumerate(order):
        accepts[bin_] = (at < cut) == keep_first


@helper
def _accept_numbers(order: Codes, cut: int, keep_first: bool, accepts: Mask) -> None:
    """The two sides share the empty bins between them."""
    edge = 0 if cut == 0 else len(accepts)
    if 0 < cut < len(order):
        edge = (order[cut - 1] + order[cut] + 1) // 2
    for bin_ in range(len(accepts)):
        accepts[bin_] = (bin_ < edge) == keep_first
