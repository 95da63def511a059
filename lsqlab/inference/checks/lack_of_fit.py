"""Does the model miss a pattern in the data? Draper and Smith (1998), section 2.1."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.inference.checks.curvature import Curvature
from lsqlab.inference.checks.evidence import ALARM, MANY_TO_SORT, Check, Evidence, impossible
from lsqlab.inference.wald import Test
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import are_distinct

_NAME = "lack_of_fit"
_NO_CORRELATION = 2.65  # standard errors, within which ρ would raise no alarm
_AT_A_GLANCE = 4096  # rows that show which input has the most distinct values


class Found(NamedTuple):
    test: Test
    noise_ratio: float  # the residual sd of a model that fits, over this one's
    by: str


def replicates(inputs: Array) -> Array | None:
    """A number for each distinct row of inputs, from 0. None without repeats, or with few among very many."""
    glances = [len(np.unique(column[:_AT_A_GLANCE])) for column in inputs]
    if inputs.shape[1] > MANY_TO_SORT and max(glances) > _AT_A_GLANCE / 2:
        return None
    groups = np.zeros(inputs.shape[1], np.intp)
    for at in np.argsort(glances)[::-1]:
        if are_distinct(inputs[at]):
            return None
        groups = _split(groups, inputs[at])
        if groups.max() == len(groups) - 1:
            return None
    return groups


def _split(groups: Array, values: Array) -> Array:
    """Groups, numbered from 0, split further by their rows' values."""
    return _numbered(groups * len(values) + _numbered(values)) if groups.any() else _numbered(values)


def _numbered(values: Array) -> Array:
    distinct = np.unique(values)
    if len(distinct) > _AT_A_GLANCE:
        return np.unique(values, return_inverse=True)[1]
    return np.searchsorted(distinct, values)


def _against_pure_error(evidence: Evidence, groups: Array) -> Found | None:
    from scipy.special import fdtrc

    data, fit, residual = evidence.fit.data, evidence.plain or evidence.fit, evidence.points["residual"]
    weights = np.ones(data.n) if data.weights is None else data.weights
    means = np.bincount(groups, weights * residual) / np.bincount(groups, weights)
    pure, pure_df = float(weights @ (residual - means[groups]) ** 2), data.n - len(means)
    df = fit.residual_df - pure_df
    # Rows that were merely copied say nothing of the noise.
    if not df >= 1 or pure <= np.finfo(float).eps * fit.rss:
        return None
    f = max(fit.rss - pure, 0.0) / df / (pure / pure_df)
    ratio = np.sqrt(pure / pure_df * fit.residual_df / fit.rss)
    return Found(Test(round(df), f, float(fdtrc(df, pure_df, f))), float(ratio), "replicates")


def lack_of_fit(evidence: Evidence, correlated: bool) -> Check:
    """Against pure error if rows are replicated, with a second look for curvature; or else by curvature.

    `correlated` says that the residuals are autocorrelated, which may be cause or effect of what it finds.
    """
    allowance, plain, data = evidence.allowance, evidence.plain, evidence.fit.data
    if plain is None and allowance.rho is not None:
        return impossible(_NAME, "with this estimator, it needs independent errors")
    groups, residual = replicates(data.inputs), evidence.points["residual"]
    if plain is not None and groups is not None and groups.max() < plain.df:
        return Check(_NAME, facts={"why": "the model has a mean of its own for each input", "moot": True})
    found = None if groups is None or allowance.rho is not None else _against_pure_error(evidence, groups)
    if plain is None:
        why = "with this estimator, it needs replicates and its degrees of freedom"
        return impossible(_NAME, why) if found is None else _check(found)
    fitted = evidence.points["fitted"] if allowance.rho is None else _fitted(plain)
    residual = residual if allowance.rho is None else data.y - fitted
    curvature = Curvature(plain, fitted, residual)
    if not curvature.df:
        return impossible(_NAME, "the model leaves no other shape to try") if found is None else _check(found)
    curved = Found(curvature.test(), curvature.noise_ratio, "curvature")
    if found is None or (found.test.p >= ALARM and curved.test.p < ALARM / 2):
        found = curved
    if found.test.p >= ALARM:
        return _check(found)
    if (careful := _allowing_for_the_noise(curvature, evidence)) and careful.p > found.test.p:
        found = curved._replace(test=careful)
    explains = not correlated or abs(curvature.under_ar1()[0]) < _NO_CORRELATION / np.sqrt(data.n)
    return _check(found, input=curvature.most_curved(), explains_correlation=explains)


def _fitted(fit: LeastSquares) -> Array:
    blocks = fit.over_blocks(lambda rows: fit.centred @ fit.span.frame(fit.data.inputs[:, rows]))
    return np.asarray(fit.offset + np.concatenate(list(blocks)))


def _allowing_for_the_noise(curvature: Curvature, evidence: Evidence) -> Test | None:
    """Noise that is unequal or correlated can pass for a pattern."""
    allowance = evidence.allowance
    if allowance.rho is not None or allowance.covariance == "hac":
        test = curvature.under_ar1()[1]
        if not allowance.unequal or not test.p < ALARM:
            return test
    return curvature.robust_test(allowance.cluster) if allowance.unequal else None


def _check(found: Found, **facts: object) -> Check:
    return Check(
        _NAME, found.test.f, found.test.p, facts={"ratio": found.noise_ratio, "by": found.by} | facts
    )
