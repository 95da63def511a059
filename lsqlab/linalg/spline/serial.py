"""Is a spline's noise correlated? The best restricted likelihoods with and without AR(1) errors.

Correlated noise looks like signal to every criterion, and the fit that follows it hides it from the
residuals. So both models are fitted, by a Kalman filter on (f, f′, noise) for a grid of λ and ρ at once.
The filter runs on y, 1 and x, and the straight line is then removed by least squares.
"""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.ar1 import carried
from lsqlab.linalg.search import DECADE

_ARCTANH_RHO = np.arange(-6, 13) / 4  # ρ from −0.9 to 0.995
_INDEPENDENT = 6  # the place of ρ = 0
_HIGHEST = 2.0  # radians a step: at least the top third of the spectrum is taken for noise
_WHITER = 4.0  # in deviance; under AR(1) noise, white noise seldom fits this much better


class Serial(NamedTuple):
    rho: float
    statistic: float  # twice the log of the likelihoods' ratio: about χ²(1) if the noise is independent

    @property
    def p(self) -> float:
        return math.erfc(math.sqrt(max(self.statistic, 0.0) / 2))


def serial_correlation(x: Array, y: Array, roots: Array, steps: Array) -> Serial:
    """For rising x, √w of mean square about 1, and the `steps` of time between neighbours."""
    n, x = len(x), (x - x[0]) / (x[-1] - x[0])
    # From interpolation to the straight line, in half decades.
    rates = np.exp(np.arange(3 * np.log(n) + 3 * DECADE, -np.log(n) - DECADE, -DECADE / 2))
    first = 0 if np.all(steps == np.round(steps)) else _INDEPENDENT  # else ρ cannot be negative
    grid = _ARCTANH_RHO[first:]
    deviances = _deviances(x, y, roots, steps, np.tile(rates, len(grid)), np.tanh(grid).repeat(len(rates)))
    deviances = deviances.reshape(len(grid), len(rates))
    if not np.isfinite(deviances).all() or not deviances[_INDEPENDENT - first].argmin():
        return Serial(0.0, 0.0)  # it is best to interpolate, so there is no noise to speak of
    by_rho = np.array([_bottom(row)[1] for row in deviances])
    place, least = _bottom(by_rho)
    rho = np.tanh(np.interp(place, np.arange(len(grid)), grid))
    bandwidth = (rates[deviances[_INDEPENDENT - first].argmin()] / n**3) ** 0.25
    if is_white_above(bandwidth, y * roots, rho):
        return Serial(0.0, 0.0)
    return Serial(float(rho), float(by_rho[_INDEPENDENT - first] - least))


def is_white_above(frequency: float, values: Array, rho: float) -> bool:
    """Whether the spectrum above a frequency is clearly more like white noise's than AR(1) noise's.

    A fine, regular wave suits neither model, and would pass for correlated noise but for this.
    Differences keep the curve from leaking into the periodogram. The likelihood is Whittle's.
    """
    angles = 2 * np.pi * np.fft.rfftfreq(len(values) - 1)
    high = angles > min(frequency, _HIGHEST)
    cosines = np.cos(angles[high])
    power = np.abs(np.fft.rfft(np.diff(values))[high]) ** 2 / (1 - cosines)
    inverse = 1 + rho * rho - 2 * rho * cosines
    gain = np.log(np.mean(power * inverse) / np.mean(power)) - np.mean(np.log(inverse))
    return bool(2 * len(power) * gain > _WHITER)


def _bottom(values: Array) -> tuple[float, float]:
    """The place and the value of the least, on the parabola through it and its neighbours."""
    at = int(values.argmin())
    if at in (0, len(values) - 1):
        return at, values[at]
    left, middle, right = values[at - 1 : at + 2]
    shift = (left - right) / (2 * (left + right - 2 * middle))
    return at + shift, middle - shift * (left - right) / 4


def _deviances(x: Array, y: Array, roots: Array, steps: Array, rates: Array, rhos: Array) -> Array:
    """−2·restricted log-likelihood, less a constant, for each pair of a rate 1/λ and a ρ."""
    n, lanes = len(x), len(rates)
    distinct, kind = np.unique(steps, return_inverse=True)
    shares, fresh = carried(rhos, distinct[:, None])
    observed, errors, variances = (
        np.c_[np.ones(n), x, y][:, :, None],
        np.empty((n, 3, lanes)),
        np.empty((n, lanes)),
    )
    mean, spread = np.zeros((3, 3, lanes)), np.zeros((3, 3, lanes))  # by state, then by column or by state
    spread[2, 2] = 1.0
    for i, size in enumerate(1 / roots):
        if i:
            gap, share = x[i] - x[i - 1], shares[kind[i - 1]]
            for moved in (mean, spread, spread.swapaxes(0, 1)):
                moved[0] += gap * moved[1]
                moved[2] *= share
            spread[:2, :2] += np.multiply.outer([[gap**3 / 3, gap**2 / 2], [gap**2 / 2, gap]], rates)
            spread[2, 2] += fresh[kind[i - 1]] ** 2
        link = spread[0] + size * spread[2]
        variances[i], errors[i] = link[0] + size * link[2], observed[i] - mean[0] - size * mean[2]
        gain = (link / variances[i])[:, None]
        mean += gain * errors[i]
        spread -= gain * link
    whitened = (errors / np.sqrt(variances)[:, None]).transpose(2, 0, 1)
    logs = 2 * np.log(np.abs(np.diagonal(np.linalg.qr(whitened, mode="r"), axis1=1, axis2=2)))
    found: Array = (n - 2) * logs[:, 2] + logs[:, 0] + logs[:, 1] + np.log(variances).sum(axis=0)
    return found
