"""What a count of errors shows about the true rate."""

import numpy as np
from numpy.typing import ArrayLike

from rulegen.numerics.kernel import Floats


def highest_rate(errors: ArrayLike, rows: ArrayLike, confidence: float) -> Floats:
    """The exact one-sided binomial bound (Clopper-Pearson). Counts need not be whole."""
    from scipy.special import betaincinv  # slow to import, and most runs never get here

    correct = np.subtract(rows, errors)
    return np.where(correct > 0, betaincinv(np.add(errors, 1), correct, confidence), 1)
