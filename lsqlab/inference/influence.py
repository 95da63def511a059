"""How much each point controls a fit, in closed form. Belsley, Kuh and Welsch (1980), chapter 2."""

from collections.abc import Callable, Sequence

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.linalg.generalised import Generalised
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Smoother, noise_variance
from lsqlab.machine.parallel import slices
from lsqlab.machine.passes import over_blocks

EXACT_WITHOUT = 1e-13  # of the RSS: what the other rows leave when they fit exactly
_COLUMNS = ("fitted", "residual", "leverage", "loo_residual", "studentized", "cooks_distance", "dffits")


def influence(fit: Smoother, terms: Sequence[str] = ()) -> Table:
    """The per-point measures, with DFBETAS for the named terms. Without leverages, only the residuals.

    With e = √w·r and s₍ᵢ₎ the noise's size without point i: studentized = e/(s₍ᵢ₎·√(1 − h)),
    Cook's distance = e²·h/(df·s²·(1 − h)²), and DFFITS = studentized·√(h/(1 − h)).
    """
    first = fit.points(slice(0, 1))
    if np.isnan(first.leverage).all():
        residuals = _residuals(fit)
        return {"fitted": fit.data.y - residuals, "residual": residuals}
    terms = () if first.write_sensitivity is None else terms
    data, names = fit.data, [*_COLUMNS, *(f"dfbetas_{term}" for term in distinct_names(terms))]
    out = np.empty((len(names), data.n))
    cook_scale = 1 / (fit.df * noise_variance(fit.rss, fit.residual_df))
    deleted_df = fit.residual_df - 1 if fit.residual_df - 1 > LEVERAGE_ONE else np.nan

    news = _news(fit)

    def fill(rows: slice) -> None:
        points = fit.points(rows)
        fitted, residual, leverage, loo_residual, studentized, cook, dffits = out[: len(_COLUMNS), rows]
        residual[:], leverage[:] = points.residual, points.leverage
        np.subtract(data.y[rows], residual, out=fitted)
        np.divide(residual, points.room, out=loo_residual)
        if news is not None:
            points, spread = news(rows)
            loo_residual[:] = spread * points.residual / points.room
        weighted = data.weighted(points.residual, rows)
        left_out = weighted / points.room
        shift = _over_deleted_sd(left_out, weighted, fit.rss, deleted_df)
        np.multiply(np.sqrt(points.room, out=studentized), shift, out=studentized)
        np.multiply(np.sqrt(leverage, out=dffits), shift, out=dffits)
        np.square(left_out, out=cook)
        cook *= cook_scale
        cook *= leverage
        if terms and points.write_sensitivity is not None:
            points.write_sensitivity(shift, out[len(_COLUMNS) :, rows])

    if isinstance(fit, LeastSquares):
        list(fit.working.over_blocks(fill))
    else:
        list(over_blocks(fill, data.n, fit.block_rows))
    return dict(zip(names, out))


def _over_deleted_sd(left_out: Array, residual: Array, rss: float, deleted_df: float) -> Array:
    """Over s₍ᵢ₎, where (n − df − 1)·s₍ᵢ₎² = RSS − e²/(1 − h). All in one array, which stays in cache."""
    found: Array = residual * left_out
    np.subtract(rss, found, out=found)
    found[found <= EXACT_WITHOUT * rss] = np.nan
    np.sqrt(np.divide(deleted_df, found, out=found), out=found)
    found *= left_out
    return found


def _residuals(fit: Smoother) -> Array:
    return np.concatenate([fit.points(rows).residual for rows in slices(fit.data.n, fit.block_rows)])


def _news(fit: Smoother) -> Callable[[slice], tuple[Points, Array]] | None:
    """Under AR(1) errors, a row is judged by what is new in it, which has a share of the noise's size."""
    if isinstance(fit, Generalised):
        return fit.given_neighbours
    if (whiten := getattr(fit, "whitening", None)) is None:
        return None
    weighted = fit.data.weighted(_residuals(fit))
    fresh = fit.data.unweighted(whiten(lambda rows: weighted[rows]))
    return lambda rows: (fit.points(rows)._replace(residual=fresh[rows]), whiten.fresh[rows])


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a repeat numbered so that each can head a column."""
    seen: dict[str, int] = {}
    result = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
