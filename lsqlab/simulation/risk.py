"""The exact bias², variance and MSE of linear fits, when the truth is known."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.estimators.answers import Linear
from lsqlab.estimators.stage import TestPoints
from lsqlab.simulation.noise import NoiseCovariance
from lsqlab.simulation.theory import bias_and_variance, of_curves


def exact_risk(linear: Linear, test: TestPoints, coefficients: Array, noise: NoiseCovariance) -> Table:
    """Of predictions, averaged over the test points, and of coefficients, summed over the terms."""
    assert linear.to_terms is not None
    curves = of_curves(linear, test, noise)
    terms = bias_and_variance(linear, linear.to_terms, coefficients, noise, test)
    bias2, variance = curves.bias**2 @ test.weights, curves.variance @ test.weights
    of_bias2, of_variance = np.sum(terms.bias**2, axis=1), terms.variance.sum(axis=1)
    return {
        "bias2": bias2,
        "variance": variance,
        "mse": bias2 + variance,
        "test_mse": bias2 + variance + test.noise,
        "coefficient_bias2": of_bias2,
        "coefficient_variance": of_variance,
        "coefficient_mse": of_bias2 + of_variance,
    }
