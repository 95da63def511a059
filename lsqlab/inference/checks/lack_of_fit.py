"""Does the model miss a pattern in the data? Draper and Smith (1998), section 2.1."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, are_distinct
from lsqlab.groups import subgroups
from lsqlab.inference.checks.curvature import Curvature, GroupMeans
from lsqlab.inference.checks.evidence import ALARM, FEWEST_DF, Check, Evidence, impossible
from lsqlab.inference.wald import Test

_NAME = "lack_of_fit"
_NO_CORRELATION = 2.65  # standard errors, within which ρ would raise no alarm
_MANY_ROWS = 2**17  # among more, a few repeats say less than curvature does, and are not worth a sort
_MOST_MEANS = 64  # groups of replicates that a series is tested with, each a column: the weeks of a year fit
_AT_A_GLANCE = 4096  # rows that show which input has the most distinct values


class Found(NamedTuple):
    test: Test
    noise_ratio: float  # the residual sd of a model that fits, over this one's
    by: str
    careful: bool = False  # whether the test has already allowed for the noise


def replicates(inputs: Array) -> Array | None:
    """A number for each distinct row of inputs, from 0. None without repeats, or with few among very many."""
    glances = [len(np.unique(column[:_AT_A_GLANCE])) for column in inputs]
    if inputs.shape[1] > _MANY_ROWS and max(glances) > _AT_A_GLANCE / 2:
        return None
    groups = np.zeros(inputs.shape[1], np.intp)
    for at in np.argsort(glances)[::-1]:
        if are_distinct(inputs[at]):
            return None
        groups = subgroups(groups, inputs[at])
        if groups.max() == len(groups) - 1:
            return None
    return groups


def _against_pure_error(evidence: Evidence, groups: Array) -> Found | None:
    from scipy.special import fdtrc

    data, fit, residual = evidence.fit.data, evidence.plain or evidence.fit, evidence.points["residual"]
    rss = fit.rss
    if evidence.allowance.outliers:
        residual, rss = data.unweighted(evidence.residual), float(evidence.residual @ evidence.residual)
    weights = np.ones(data.n) if data.weights is None else data.weights
    means = np.bincount(groups, weights * residual) / np.bincount(groups, weights)
    pure, pure_df = float(weights @ (residual - means[groups]) ** 2), data.n - len(means)
    df = fit.residual_df - pure_df
    # Rows that were merely copied say nothing of the noise.
    if not df >= 1 or pure <= np.finfo(float).eps * rss:
        return None
    f = max(rss - pure, 0.0) / df / (pure / pure_df)
    ratio = np.sqrt(pure / pure_df * fit.residual_df / rss)
    return Found(Test(round(df), f, float(fdtrc(df, pure_df, f))), float(ratio), "replicates")


def _allowing_for_unequal_replicates(found: Found, evidence: Evidence, groups: Array) -> Found:
    """Each group's mean residual against that group's own scatter, if that is the more cautious test.

    Brown and Forsythe (1974), with Satterthwaite's df. A group of one row or one cluster shows no scatter, so
    its mean counts as noise. Groups that share clusters may all move as one, and so count as 1 df.
    """
    from scipy.special import fdtrc

    data, residual, cluster = evidence.fit.data, evidence.points["residual"], evidence.allowance.cluster
    if evidence.allowance.covariance == "hac":  # neighbouring replicates understate the scatter
        return found
    weights = np.ones(data.n) if data.weights is None else data.weights
    residual, totals = residual / np.sqrt(evidence.fit.rss), np.bincount(groups, weights)
    means = np.bincount(groups, weights * residual) / totals
    scores, owners = weights * (residual - means[groups]), groups
    if cluster is not None:
        cells = subgroups(groups, cluster)
        scores, owners = np.bincount(cells, scores), groups[np.unique(cells, return_index=True)[1]]
    units, between = np.bincount(owners), totals * means**2
    freedom = np.maximum(units - 1, 1)
    scatter = np.where(units > 1, np.bincount(owners, scores**2) / totals * units / freedom, between)
    shares = scatter / scatter.sum()
    df, scatter_df = min(found.test.df, 1 / (shares @ shares)), 1 / np.sum(shares**2 / freedom)
    if cluster is not None:
        df, scatter_df = 1.0, min(scatter_df, cluster.max())
    f = float(between.sum() / scatter.sum())
    test = Test(round(df), f, float(fdtrc(df, scatter_df, f)))
    return found._replace(test=test if test.p > found.test.p else found.test, careful=True)


def lack_of_fit(evidence: Evidence, correlated: bool, unequal: bool) -> Check:
    """Against pure error if rows are replicated, with a second look for curvature; or else by curvature.

    `correlated` and `unequal` name other failures, which may be cause or effect of this one.
    """
    allowance, plain = evidence.allowance, evidence.plain
    groups = replicates(evidence.fit.data.inputs)
    if plain is not None and groups is not None and groups.max() < plain.df:
        return Check(_NAME, facts={"why": "the model has a mean of its own for each input", "moot": True})
    found = None if groups is None or allowance.rho is not None else _against_pure_error(evidence, groups)
    if found is not None and groups is not None and found.test.p < ALARM and allowance.unequal:
        found = _allowing_for_unequal_replicates(found, evidence, groups)
    if (why := _no_curves(evidence)) or not (curvature := _curvature(evidence)).df:
        why = why or "the model leaves no other shape to try"
        return impossible(_NAME, why) if found is None else _check(found)
    curved = Found(curvature.test(), curvature.noise_ratio, "curvature")
    if found is None or (found.test.p >= ALARM and curved.test.p < ALARM / 2):
        found = curved
    if found.test.p < ALARM and not found.careful:
        careful = _allowing_for_the_noise(curvature, evidence)
        if careful and careful.p > found.test.p:
            found = curved._replace(test=careful)
    if not found.test.p < ALARM:
        return _check(_among_a_series_replicates(curvature, evidence, groups) or found)
    negligible = _NO_CORRELATION / np.sqrt(curvature.fit.data.n)
    explains = not correlated or abs(curvature.under_ar1()[0]) < negligible
    doubtful = unequal and found.by == "curvature" and curvature.robust_test(None).p >= ALARM
    facts = {"input": curvature.most_curved(), "explains_correlation": explains}
    return _check(found, may_be_unequal_noise=doubtful, lacks_constant=curvature.lacks_constant, **facts)


def _among_a_series_replicates(
    curvature: Curvature, evidence: Evidence, groups: Array | None
) -> Found | None:
    """A second look, for any pattern. Correlated noise spoils pure error, so each group's mean is fitted."""
    if not evidence.allowance.serial or groups is None or groups.max() >= _MOST_MEANS:
        return None
    means = GroupMeans(curvature, groups[evidence.sample])
    test = _allowing_for_the_noise(means, evidence) if means.df else None
    return Found(test, means.noise_ratio, "replicates") if test and test.p < ALARM / 2 else None


def _no_curves(evidence: Evidence) -> str | None:
    """Why no curved terms can be added to the fit, if so."""
    if evidence.plain is None and not evidence.in_terms:
        return "this estimator has no terms to add to, and so needs replicates and its degrees of freedom"
    if evidence.least_squares.residual_df < FEWEST_DF or not evidence.least_squares.rss:
        return "without a penalty, the terms would fit every row"
    return None


def _curvature(evidence: Evidence) -> Curvature:
    """Any estimator's terms are judged by least squares, for which the test is exact."""
    fit = evidence.least_squares
    if fit is evidence.fit:
        return Curvature(fit, evidence.points["fitted"], evidence.whitened)
    fitted = fit.offset + fit.working.along(fit.centred)
    return Curvature(fit, fitted, fit.data.weighted(fit.data.y - fitted))


def _allowing_for_the_noise(curvature: Curvature, evidence: Evidence) -> Test | None:
    """Noise that is unequal or correlated can pass for a pattern."""
    allowance = evidence.allowance
    if allowance.serial:
        test = curvature.under_ar1()[1]
        if not allowance.unequal or not test.p < ALARM:
            return test
    return curvature.robust_test(allowance.cluster) if allowance.unequal else None


def _check(found: Found, **facts: object) -> Check:
    return Check(
        _NAME, found.test.f, found.test.p, facts={"ratio": found.noise_ratio, "by": found.by} | facts
    )
