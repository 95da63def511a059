"""How much each point controls a fit, in closed form. Belsley, Kuh and Welsch (1980), chapter 2."""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Table
from lsqlab.linalg.least_squares import over_blocks
from lsqlab.linalg.smoother import LEVERAGE_ONE, Smoother, noise_variance

_COLUMNS = ("fitted", "residual", "leverage", "loo_residual", "studentized", "cooks_distance", "dffits")


def influence(fit: Smoother, terms: Sequence[str] = ()) -> Table:
    """The per-point measures, with DFBETAS for the named terms.

    With e = √w·r and s₍ᵢ₎ the noise's size without point i: studentized = e/(s₍ᵢ₎·√(1 − h)),
    Cook's distance = e²·h/(df·s²·(1 − h)²), and DFFITS = studentized·√(h/(1 − h)).
    """
    data, names = fit.data, [*_COLUMNS, *(f"dfbetas_{term}" for term in distinct_names(terms))]
    out = np.empty((len(names), data.n))
    cook_scale = 1 / (fit.df * noise_variance(fit.rss, fit.residual_df))
    deleted_df = fit.residual_df - 1 if fit.residual_df - 1 > LEVERAGE_ONE else np.nan

    def fill(rows: slice) -> None:
        points = fit.points(rows)
        fitted, residual, leverage, loo_residual, studentized, cook, dffits = out[: len(_COLUMNS), rows]
        residual[:], leverage[:] = points.residual, points.leverage
        np.subtract(data.y[rows], residual, out=fitted)
        weighted = data.weighted(residual, rows)
        left_out = data.weighted(np.divide(residual, points.room, out=loo_residual), rows)
        deleted_rss = fit.rss - weighted * left_out
        deleted_rss[deleted_rss <= 1e-13 * fit.rss] = np.nan  # the other points fit exactly
        shift = left_out * np.sqrt(deleted_df / deleted_rss)
        np.multiply(shift, np.sqrt(points.room), out=studentized)
        np.multiply(shift, np.sqrt(leverage), out=dffits)
        np.multiply(left_out * left_out, leverage * cook_scale, out=cook)
        if terms and points.sensitivity is not None:
            np.multiply(points.sensitivity, shift, out=out[len(_COLUMNS) :, rows])

    for _ in over_blocks(fill, data.n, fit.block_rows):
        pass
    return dict(zip(names, out))


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a repeat numbered so that each can head a column."""
    seen: dict[str, int] = {}
    result = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
