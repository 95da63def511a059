"""Exact results for an estimator that is linear in y on a fixed design."""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, triangular, without_rounding
from lsqlab.estimators.answers import Linear
from lsqlab.estimators.stage import Stage, TestPoints
from lsqlab.inference.intervals import critical_value, two_sided_power
from lsqlab.linalg.smoother import noise_variance
from lsqlab.simulation import resolution
from lsqlab.simulation.noise import NoiseCovariance
from lsqlab.simulation.repetitions import Repetitions

_CURVE_ROUNDING = 1e-9  # a curve this near the truth, as a share of its size, is the truth


class BiasAndVariance(NamedTuple):
    """Of m outputs of each of L fits: (L, m)."""

    bias: Array
    variance: Array


def bias_and_variance(
    linear: Linear, outputs: Array, wanted: Array, noise: NoiseCovariance, test: TestPoints
) -> BiasAndVariance:
    """Of outputs·(keep·z) as estimates of `wanted`."""
    kept = linear.keep * linear.signal
    magnitude = np.abs(linear.signal).max() * (linear.keep @ np.abs(outputs).T)
    bias = without_rounding(kept @ outputs.T - wanted, magnitude, resolution.relative(test.truth))
    if noise.is_white or (linear.frame is None and not noise.correlation):  # independent coordinates
        return BiasAndVariance(bias, (linear.keep * noise.spread) ** 2 @ (outputs**2).T)
    if linear.frame is None:
        on_draws = (noise.on_draws(outputs * each) for each in linear.keep)
        return BiasAndVariance(bias, np.array([np.vecdot(each, each) for each in on_draws]))
    root = triangular(noise.on_draws(linear.frame()).T).T  # of the coordinates' covariance
    return BiasAndVariance(
        bias, np.array([np.sum(((outputs * each) @ root) ** 2, axis=1) for each in linear.keep])
    )


def of_curves(linear: Linear, test: TestPoints, noise: NoiseCovariance) -> BiasAndVariance:
    return bias_and_variance(linear, linear.readout, test.truth - linear.shift, noise, test)


def expected_rss(stage: Stage, repetitions: Repetitions) -> float:
    """Of least squares: the lack of fit, plus tr((I − H)·C) for the noise's covariance C."""
    if stage.redraws:
        return math.nan
    if not stage.noiseless.residual_df:
        return 0.0
    noise = repetitions.covariance
    absorbed = np.sum(noise.on_draws(stage.projector.fixed.frame[0]) ** 2)
    return float(stage.noiseless.rss + stage.data.n * np.mean(np.square(noise.spread)) - absorbed)


class Exact(NamedTuple):
    """What `montecarlo` should find, for each term. NaN wherever there is no formula."""

    bias: Array
    sd: Array
    excess_kurtosis: Array
    model_se: Array
    coverage: Array
    power: Array
    prediction_mse: float = math.nan
    prediction_coverage: float = math.nan


def exact(stage: Stage, repetitions: Repetitions, linear: Linear | None, truth: Array) -> Exact:
    unknown = np.full(len(truth), np.nan)
    found = Exact(unknown, unknown, unknown, unknown, unknown, unknown)
    if linear is None:
        return found
    (miss,), (scatter,) = of_curves(linear, stage.test, repetitions.covariance)
    found = found._replace(prediction_mse=float(stage.test.weights @ (miss**2 + scatter)))
    if linear.to_terms is None:
        return found
    (bias,), (variance,) = bias_and_variance(
        linear, linear.to_terms, truth, repetitions.covariance, stage.test
    )
    sd = np.sqrt(variance)
    found = found._replace(bias=bias, sd=sd, excess_kurtosis=_excess_kurtosis(linear, sd, repetitions))
    if not linear.classical:
        return found
    holds = not without_rounding(miss, np.abs(stage.test.truth).max(), _CURVE_ROUNDING).any()
    return _with_intervals(found, stage, repetitions, truth, holds)


def _excess_kurtosis(linear: Linear, sd: Array, repetitions: Repetitions) -> Array:
    """That of the noise, times Σ aᵢ⁴ for an estimate Σ aᵢ·noiseᵢ of variance 1."""
    of_noise = repetitions.truth.noise.excess_kurtosis
    if not of_noise or linear.to_terms is None or linear.frame is None:
        return np.zeros(len(sd))
    shares = (linear.to_terms * linear.keep / sd[:, None]) @ linear.frame()
    kurtosis: Array = of_noise * np.sum(shares**4, axis=1)
    return kurtosis


def _with_intervals(found: Exact, stage: Stage, repetitions: Repetitions, truth: Array, holds: bool) -> Exact:
    """Least squares' own standard errors, and the noncentral t behind its coverage and power."""
    fit, noise, level = stage.noiseless, repetitions.truth.noise, repetitions.settings.level
    claimed = noise_variance(expected_rss(stage, repetitions), fit.residual_df)
    found = found._replace(model_se=fit.span.unit_se * np.sqrt(claimed))
    normal_of_one_size = (
        repetitions.truth.sigma > 0 and not noise.excess_kurtosis and repetitions.covariance.is_white
    )
    if not normal_of_one_size or fit.rss or not fit.residual_df:
        return found
    critical = float(critical_value(level, fit.residual_df))
    misses, power = (
        np.where(fit.span.estimable, two_sided_power(critical, fit.residual_df, shift / found.sd), np.nan)
        for shift in (found.bias, found.bias + truth)
    )
    return found._replace(coverage=1 - misses, power=power, prediction_coverage=level if holds else math.nan)
