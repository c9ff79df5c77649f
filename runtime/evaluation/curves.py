"""How safely and how quickly a policy learned, as Chang et al. and Chen et al. (2017) measure it.

A *training curve* is the success that users met, whoever was acting. A *test curve* is the
student's success alone, at some of the dialogues along the way.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Curve = NDArray[np.float64]

WINDOW = 250
LOSS_WINDOW = 1000

_SCALES = 400


def moving_success(outcomes: ArrayLike, window: int = WINDOW) -> Curve:
    """The mean of the last `window` outcomes after each dialogue, or of all, while fewer."""
    totals = np.cumsum(outcomes, dtype=np.float64)
    totals[window:] -= totals[:-window].copy()
    return totals / np.minimum(np.arange(1, len(totals) + 1), window)


def worst_window(outcomes: ArrayLike, window: int = WINDOW) -> float | None:
    """The lowest success over a full window. None for a run that is shorter than one."""
    full = moving_success(outcomes, window)[window - 1 :]
    return float(full.min()) if len(full) else None


def final_success(outcomes: ArrayLike) -> float:
    """Over the last quarter of a run."""
    values = np.asarray(outcomes)
    return float(values[3 * len(values) // 4 :].mean())


def risk_index(outcomes: ArrayLike, threshold: float, window: int = WINDOW) -> float:
    """The area between a threshold and the training curve below it, in failed dialogues."""
    return float(_shortfall(outcomes, threshold, window).sum())


def safety_loss(outcomes: ArrayLike, teacher_success: float) -> float:
    return risk_index(outcomes, teacher_success, LOSS_WINDOW)


def net_safety_loss(outcomes: ArrayLike, teachers: ArrayLike) -> float:
    """Less the loss that chance alone gives the teacher, with the same users. Never below 0."""
    level = float(np.mean(np.asarray(teachers)))
    return max(0.0, safety_loss(outcomes, level) - safety_loss(teachers, level))


def efficiency_loss(outcomes: ArrayLike, ideal: float) -> float:
    """The shortfall from an ideal success, which counts for more the later that it comes."""
    shortfall = _shortfall(outcomes, ideal, LOSS_WINDOW)
    return float(shortfall @ np.arange(1, len(shortfall) + 1))


def hitting_time(dialogues: ArrayLike, success: ArrayLike, target: float) -> float | None:
    """When a - b * exp(-(t / c)²), fitted to a test curve, reaches a target. None if never.

    For each c the least-squares fit is linear. No c above the run's length is tried, since the
    points say nothing of a curve that bends after they end.
    """
    times, values = np.asarray(dialogues, np.float64), np.asarray(success, np.float64)
    fits = []
    for scale in np.geomspace(times[times > 0].min() / 2, times.max(), _SCALES):
        terms = np.stack([np.ones_like(times), -np.exp(-((times / scale) ** 2))], 1)
        weights = np.linalg.lstsq(terms, values)[0]
        fits.append((np.square(terms @ weights - values).sum(), *weights, scale))
    _, ceiling, rise, scale = min(fits)
    if ceiling - rise >= target:
        return 0.0
    return (
        float(scale) * math.sqrt(math.log(rise / (ceiling - target))) if ceiling > target else None
    )


def first_crossing(dialogues: ArrayLike, success: ArrayLike, target: float) -> int | None:
    """The first test at or above a target. The fitted time is touchy near the curve's ceiling."""
    reached = np.asarray(dialogues)[np.asarray(success) >= target]
    return int(reached[0]) if len(reached) else None


def _shortfall(outcomes: ArrayLike, level: float, window: int) -> Curve:
    return np.maximum(0.0, level - moving_success(outcomes, window))
