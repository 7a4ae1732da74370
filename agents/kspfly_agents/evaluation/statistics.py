"""95 % confidence intervals. SciPy is imported only where it is used, because that takes long."""

import math
from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Floats

_NORMAL = 1.959964  # standard deviations either side
_RESAMPLES = 2000


class Estimate(NamedTuple):
    """The ends are NaN where one sample is all that there is."""

    value: float
    low: float
    high: float


def mean_of(samples: Floats, *, confidence: float = 0.95) -> Estimate:
    """With Student's t interval."""
    from scipy.special import stdtrit

    mean, count, reach = samples.mean(), len(samples), math.nan
    if count > 1:
        reach = stdtrit(count - 1, (1 + confidence) / 2) * samples.std(ddof=1) / math.sqrt(count)
    return Estimate(mean, mean - reach, mean + reach)


def rate_of(outcomes: Floats) -> Estimate:
    """Of zeros and ones, with Wilson's interval. Unlike the normal one, that holds near 0 and 1."""
    from scipy.stats import binomtest

    if not np.isfinite(outcomes).all():
        return Estimate(math.nan, math.nan, math.nan)
    ends = binomtest(round(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return Estimate(outcomes.mean(), *ends)


def rate_difference(differences: Floats) -> Estimate:
    """From pairs of zeros and ones, by Bonett and Price's adjustment.

    Student's interval would have no width where two pilots happen never to differ.
    """
    count = len(differences) + 2
    more, less = ((np.maximum(sign * differences, 0).sum() + 1) / count for sign in (1, -1))
    reach = _NORMAL * math.sqrt((more + less - (more - less) ** 2) / count)
    return Estimate(differences.mean(), max(more - less - reach, -1), min(more - less + reach, 1))


def interquartile_mean(samples: Floats) -> Floats:
    """(3, ...): its value and its percentile bootstrap interval, from (runs, ...)."""
    from scipy import stats

    def middle(values: Floats, axis: int) -> Floats:
        return np.asarray(stats.trim_mean(values, 0.25, axis))

    value = middle(samples, 0)
    if len(samples) < 2:
        return np.array([value, value * np.nan, value * np.nan])
    ends = stats.bootstrap(
        (samples,),
        middle,
        n_resamples=_RESAMPLES,
        batch=100,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return np.array([value, *ends])
