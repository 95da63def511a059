"""How much each point controls a fit, in closed form. Belsley, Kuh and Welsch (1980), chapter 2."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.linalg.generalised import Generalised
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Smoother, noise_variance
from lsqlab.machine.parallel import slices
from lsqlab.machine.passes import over_blocks

_News = Callable[[slice], tuple[Points, Array]]
EXACT_WITHOUT = 1e-13  # of the RSS: what the other rows leave when they fit exactly
_COLUMNS = ("fitted", "residual", "leverage", "loo_residual", "studentized", "cooks_distance", "dffits")
ESSENTIAL = ("fitted", "residual", "leverage", "studentized", "cooks_distance")  # what a fit's checks read


def column_names(terms: Sequence[str]) -> list[str]:
    return [*_COLUMNS, *(f"dfbetas_{term}" for term in distinct_names(terms))]


def influence(fit: Smoother, names: Sequence[str] = _COLUMNS) -> Table:
    """Every row's measures: the `ESSENTIAL` ones, or all `column_names`. Without leverages, only residuals.

    With e = √w·r and s₍ᵢ₎ the noise's size without point i: studentized = e/(s₍ᵢ₎·√(1 − h)),
    Cook's distance = e²·h/(df·s²·(1 − h)²), and DFFITS = studentized·√(h/(1 − h)).
    """
    if np.isnan(fit.points(slice(0, 1)).leverage).all():
        residuals = _residuals(fit)
        return {"fitted": fit.data.y - residuals, "residual": residuals}
    out, news = np.empty((len(names), fit.data.n)), _news(fit)

    def fill(rows: slice) -> None:
        _write(fit, rows, news, names, out[:, rows])

    if isinstance(fit, LeastSquares):
        list(fit.working.over_blocks(fill))
    else:
        list(over_blocks(fill, fit.data.n, fit.block_rows))
    return dict(zip(names, out))


def influence_at(fit: LeastSquares, names: Sequence[str], rows: Array) -> Table:
    """The same for a few rows."""
    out = np.empty((len(names), len(rows)))
    for part in slices(len(rows), fit.block_rows):
        _write(fit, rows[part], _news(fit), names, out[:, part])
    return dict(zip(names, out))


def _write(fit: Smoother, rows: Any, news: _News | None, names: Sequence[str], out: Array) -> None:
    """Into one row of `out` for each name. Working in place keeps a block in cache."""
    data, points, column = fit.data, fit.points(rows), dict(zip(names, out))
    leverage, studentized, cook = column["leverage"], column["studentized"], column["cooks_distance"]
    column["residual"][:], leverage[:] = points.residual, points.leverage
    np.subtract(data.y[rows], points.residual, out=column["fitted"])
    points, spread = (points, 1.0) if news is None else news(rows)
    weighted = data.weighted(points.residual, rows)
    left_out = weighted / points.room
    deleted_df = fit.residual_df - 1 if fit.residual_df - 1 > LEVERAGE_ONE else np.nan
    shift = _over_deleted_sd(left_out, weighted, fit.rss, deleted_df)
    np.multiply(np.sqrt(points.room, out=studentized), shift, out=studentized)
    np.square(left_out, out=cook)
    cook *= 1 / (fit.df * noise_variance(fit.rss, fit.residual_df))
    cook *= leverage
    if names == ESSENTIAL:
        return
    np.divide(spread * points.residual, points.room, out=column["loo_residual"])
    np.multiply(np.sqrt(leverage, out=column["dffits"]), shift, out=column["dffits"])
    if len(dfbetas := out[len(_COLUMNS) :]):
        assert points.write_sensitivity is not None
        points.write_sensitivity(shift, dfbetas)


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


def _news(fit: Smoother) -> _News | None:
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
