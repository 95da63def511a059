"""Telling the user when a spline was given a series with correlated noise, and what to run instead."""

import math
import re
from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import FILE_FORMAT, SIMULATED_X, SIMULATED_Y, Settings
from lsqlab.config.layers import IN_MEMORY
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, quoted
from lsqlab.experiments.parts import Part
from lsqlab.linalg.series import series_of
from lsqlab.linalg.spline.fit import SplineFit
from lsqlab.linalg.spline.serial import serial_correlation
from lsqlab.record import Record
from lsqlab.render.command import command

LEAST_ROWS = 20
MOST_ROWS = 1000  # from the middle of a longer series: enough to show any ρ above about 0.12
CLEAR = 0.002  # the p below which the noise is said to be correlated
_HIDING = 0.1  # df for each point, above which the residuals may no longer show a correlation
_FIT_CORRELATION = -1.25  # that of neighbouring residuals under independent noise, for each df per point
_COLUMN = r"(?!\d)[\w.]+|`[^`]+`"
_PLAIN_X = re.compile(rf"{_COLUMN}|s\(\s*({_COLUMN})\s*\)")
_SUSPECT = 2.5  # standard errors from that


def require_plain_x(settings: Settings) -> None:
    """A spline is fitted to x itself, and so would ignore whatever else a formula says."""
    terms = (settings.formula or "~ x").partition("~")[2].strip()
    if not _PLAIN_X.fullmatch(terms):
        raise LsqlabError(
            f"A spline smooths one column as it stands, so it cannot fit {quoted(terms)}. Name just that "
            "column after the ~, or use another estimator."
        )


def correlated_noise(fit: SplineFit, settings: Settings) -> Part:
    """Simulated noise is tested only if it was drawn correlated."""
    data, nothing = fit.data, Part({}, [], [])
    is_series = data.n >= LEAST_ROWS and np.count_nonzero(fit.knots.gaps) == data.n - 1
    if not is_series or not (settings.data or settings.noise == "ar1"):
        return nothing
    start, place = max((data.n - MOST_ROWS) // 2, 0), fit.knots.of_row
    rows = np.flatnonzero((place >= start) & (place < start + MOST_ROWS))
    rows = rows[np.argsort(place[rows])]
    if _plainly_independent(fit, rows):
        return nothing
    x, y = data.x[rows], fit.knots.departure[rows]
    steps = series_of(replace(data, inputs=x[None], y=y, time=None)).gaps
    roots = data.weighted(np.ones(len(rows)), rows)
    rho, statistic = serial_correlation(x, y, roots / np.sqrt(np.mean(roots**2)), steps)
    if (p := math.erfc(math.sqrt(max(statistic, 0.0) / 2))) >= CLEAR:
        return nothing
    size = "p < 1e-16" if p < 1e-16 else f"p = {p:.1g}"
    harm = "follows some of it, and its bands are too narrow" if rho > 0 else "has bands that are too wide"
    note = (
        f"The noise looks correlated from one {data.names[0]} to the next (ρ ≈ {rho:.2f}, {size}). "
        f"If it is, the spline {harm}. To allow for that, run: {command_with_ar1(data, settings)}"
    )
    return Part({}, [], [note])


def _plainly_independent(fit: SplineFit, rows: Array) -> bool:
    """Whether the residuals settle it, which spares most fits the likelihoods."""
    residuals, share = fit.data.weighted(fit.residual[rows], rows), fit.df / fit.data.n
    if not (squares := residuals @ residuals):
        return not fit.knots.departure.any()
    excess = residuals[1:] @ residuals[:-1] / squares - _FIT_CORRELATION * share
    return bool(share < _HIDING and abs(excess) * math.sqrt(len(rows)) < _SUSPECT)


def command_with_ar1(data: Dataset, settings: Settings) -> str:
    """The command, or for data in memory the call, that fits the same rows with AR(1) errors."""
    keys = (
        ("data", "weights", "where", "test", *FILE_FORMAT)
        if settings.data
        else (*SIMULATED_X, *SIMULATED_Y, "seed")
    )
    config = {
        key: value for key in (*keys, "level", "predict") if (value := getattr(settings, key)) is not None
    }
    config |= {"formula": f"{in_a_formula(data.y_name)} ~ s({in_a_formula(data.names[0])})", "errors": "ar1"}
    if settings.data != IN_MEMORY:
        return command(Record({}, {}, [], config=config, experiment="fit"))
    given = [key for key in config if key not in ("data", "level", "predict")]
    return f"lsqlab.fit(data=..., {', '.join(f'{key}={config[key]!r}' for key in given)})"


def in_a_formula(name: str) -> str:
    """An expression in backticks is still read as one, unless it has backticks of its own."""
    return name if name.isidentifier() or "`" in name else f"`{name}`"
