"""A repetition's fit under AR(1) errors, as a simulation scores it."""

from dataclasses import replace

from lsqlab.estimators.fit import Fit, Residuals


def unwhitened(fit: Fit) -> Fit:
    """With the RSS of y itself. That of the whitened rows grows without bound as ρ nears 1."""
    data = fit.smoother.data
    residual = data.y - fit.model.predict(data.inputs).mean
    return replace(fit, smoother=Residuals(data, residual, fit.smoother.df))
