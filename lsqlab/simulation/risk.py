"""The exact bias², variance and MSE of ridge along its path, when the truth is known."""

from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array, Table, without_rounding
from lsqlab.config.keys import Settings
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.linalg.ridge import RidgePath
from lsqlab.simulation.truth import Truth


def true_coefficients(settings: Settings, noiseless: LeastSquares) -> tuple[Array, bool]:
    """The coefficients that estimates aim at, and whether they were stated or fitted to the truth."""
    size, stated = noiseless.span.design.size, settings.truth
    if isinstance(stated, tuple) and settings.basis == "polynomial" and not settings.terms:
        return np.array([*stated, *[0.0] * size][:size]), True
    magnitude = np.abs(noiseless.span.to_terms).sum(axis=1) * np.abs(noiseless.centred).max()
    return without_rounding(noiseless.coefficients, magnitude, 1e-14), False


def ridge_risk(path: RidgePath, truth: Truth, settings: Settings, penalties: Array) -> Table:
    """Of predictions, averaged over the domain, and of coefficients, summed over the terms."""
    fit, core, data = path.base, path.core, path.base.data
    noiseless = least_squares(fit.span.design, replace(data, y=truth.function(data.inputs)))
    coordinates = fit.project(noiseless.data.y - noiseless.offset)
    coordinates[0] += noiseless.offset * fit.span.triangle[0, 0]
    spread = truth.spread(data.x) * np.ones(data.n)

    def noise_gram(rows: slice) -> Array:
        scaled = path.directions(data.inputs[:, rows]) * spread[rows]
        gram: Array = scaled @ scaled.T
        return gram

    covariance = fit.summed(noise_gram)
    keep, test = core.keep(penalties), truth.test_points(data, max(256, 4 * fit.df))
    root = np.sqrt(test.weights)

    def parts(readout: Array, wanted: Array) -> tuple[Array, Array]:
        shrunk = keep * (coordinates @ core.rotation)
        miss = without_rounding(shrunk @ readout - wanted, np.abs(shrunk).max() * np.abs(readout).sum(axis=0))
        return np.sum(miss**2, axis=1), np.vecdot(keep @ (covariance * (readout @ readout.T)), keep)

    bias2, variance = parts(path.readout(test.inputs) * root, test.truth * root)
    of_bias2, of_variance = parts(core.loadings.T, true_coefficients(settings, noiseless)[0])
    return {
        "bias2": bias2,
        "variance": variance,
        "mse": bias2 + variance,
        "test_mse": bias2 + variance + test.noise,
        "coefficient_bias2": of_bias2,
        "coefficient_variance": of_variance,
        "coefficient_mse": of_bias2 + of_variance,
    }
