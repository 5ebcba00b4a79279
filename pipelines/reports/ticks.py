"""Where an axis is labelled, on a page or on paper."""

import numpy as np


def round_ticks(low: float, high: float, most: int = 7, least_step: float = 0.01) -> list[float]:
    """From `low` to short of `high`, in steps of 1, 2 or 5 times a power of ten."""
    least_step = max(least_step, (high - low) / most)
    power = 10.0 ** np.floor(np.log10(least_step))
    step = next(power * it for it in (1, 2, 5, 10) if power * it >= least_step)
    # Adding 0 turns -0 into 0.
    return (np.arange(np.ceil(low / step) * step, high, step).round(9) + 0.0).tolist()
