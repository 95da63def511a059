"""What `summary.lm` reports of a fit, with variance inflation."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.inference.wald import Estimated, complement
from lsqlab.linalg.least_squares import LeastSquares, rounding_rss
from lsqlab.linalg.smoother import Smoother, noise_variance
from lsqlab.linalg.span import lengths


def beyond_the_constant(fit: LeastSquares) -> Array:
    """The orthonormal directions of the frame that the constant leaves, or all if the span has none."""
    if fit.span.design.constant is not None:
        return np.eye(fit.df)[1:]
    return np.eye(fit.df) if fit.constant_in_frame is None else complement(fit.constant_in_frame[None])


def is_centred(fit: Smoother) -> bool:
    """Whether R² is about the mean, rather than zero."""
    return not isinstance(fit, LeastSquares) or fit.constant_in_frame is not None


def goodness(fit: Smoother, residual: Array) -> dict[str, float]:
    """Under AR(1) errors only least squares whitens y as well; any other R² is of the raw residuals."""
    data, variance = fit.data, noise_variance(fit.rss, fit.residual_df)
    if isinstance(fit, LeastSquares):
        explained = float(lengths(beyond_the_constant(fit) @ fit.centred) ** 2)
        rss, total, least = fit.rss, explained + fit.rss, fit.exact_below
    else:
        mean = data.mean(data.y)
        total = float(lengths(data.weighted(data.y - mean)) ** 2)
        rss = fit.rss if getattr(fit, "rho", None) is None else float(lengths(data.weighted(residual)) ** 2)
        explained, least = total - rss, rounding_rss(data, mean, total)
    total = total if total > least else np.nan
    freedom = data.n - 1 if is_centred(fit) else data.n
    return {
        "residual_sd": float(np.sqrt(variance)),
        "r_squared": explained / total,
        "adjusted_r_squared": float(1 - noise_variance(rss, fit.residual_df) * freedom / total),
    }


def overall_test(fit: LeastSquares, estimated: Estimated) -> dict[str, float]:
    """Against the constant alone or, if the span has none, against zero."""
    test = estimated.test(beyond_the_constant(fit))
    return {"f": test.f, "f_p": test.p}


def variance_inflation(fit: LeastSquares) -> Array:
    """1/(1 − R²) of each term on the others; 1 for the constant, which is not tested."""
    span, constant = fit.span, fit.span.design.constant
    inflation: Array = (span.unit_se * lengths(span.terms_in_frame[int(constant is not None) :].T)) ** 2
    if constant is not None:
        inflation[constant] = 1.0
    return inflation
