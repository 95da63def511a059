"""What `summary.lm` reports of a least-squares fit, with variance inflation and robust errors."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.smoother import LEVERAGE_ONE, noise_variance
from lsqlab.linalg.span import lengths


def hc3_covariance(fit: LeastSquares) -> Array:
    """Of the coordinates, per unit of noise variance: Σ q·qᵀ·(e/(1 − h))². MacKinnon and White (1985)."""

    def block(rows: slice) -> Array:
        frame = fit.frame(rows)
        residual, leverage = fit.remainder(frame, rows)
        frame *= np.where(1 - leverage < LEVERAGE_ONE, np.nan, residual / (1 - leverage))
        products: Array = frame @ frame.T
        return products

    covariance: Array = fit.summed(block) / noise_variance(fit.rss, fit.residual_df)
    return covariance


def standard_errors(fit: LeastSquares, covariance: Array | None) -> Array:
    se: Array = fit.span.unit_se * np.sqrt(noise_variance(fit.rss, fit.residual_df))
    if covariance is None:
        return se
    directions = fit.span.to_terms / fit.span.unit_se[:, None]
    robust: Array = se * np.sqrt(np.vecdot(directions @ covariance, directions))
    return robust


def goodness(fit: LeastSquares, covariance: Array | None) -> dict[str, float]:
    """R² and F, against the constant alone or, if the model has none, against zero."""
    from scipy.special import fdtrc

    free = int(fit.span.design.constant is not None)
    tested, variance = fit.centred[free:], noise_variance(fit.rss, fit.residual_df)
    explained = float(tested @ tested)
    total = explained + fit.rss if explained + fit.rss > fit.exact_below else np.nan
    wald: Array | float = explained
    if covariance is not None:
        usable = np.isfinite(covariance).all()
        wald = (
            tested @ np.linalg.pinv(covariance[free:, free:], hermitian=True) @ tested if usable else np.nan
        )
    f = np.divide(wald, len(tested) * variance) if fit.rss else np.nan
    return {
        "residual_sd": float(np.sqrt(variance)),
        "r_squared": float(explained / total),
        "adjusted_r_squared": float(1 - variance * (fit.data.n - free) / total),
        "f": float(f),
        "f_p": float(fdtrc(len(tested), fit.residual_df, f)),
    }


def variance_inflation(fit: LeastSquares) -> Array:
    """1/(1 − R²) of each term on the others; 1 for the constant, which is not tested."""
    span, constant = fit.span, fit.span.design.constant
    inflation: Array = (span.unit_se * lengths(span.terms_in_frame[int(constant is not None) :].T)) ** 2
    if constant is not None:
        inflation[constant] = 1.0
    return inflation
