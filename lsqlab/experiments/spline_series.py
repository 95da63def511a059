"""Telling the user when a spline was given a series with correlated noise, and what to run instead."""

import re

from lsqlab.config.keys import FILE_FORMAT, SIMULATED_X, SIMULATED_Y, Settings
from lsqlab.config.layers import IN_MEMORY
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, quoted
from lsqlab.experiments.parts import Part
from lsqlab.inference.checks.followed_noise import CLEAR, of_spline
from lsqlab.linalg.spline.fit import SplineFit
from lsqlab.record import Record
from lsqlab.render.command import command

_COLUMN = r"(?!\d)[\w.]+|`[^`]+`"
_PLAIN_X = re.compile(rf"{_COLUMN}|s\(\s*({_COLUMN})\s*\)")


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
    if not (settings.data or settings.noise == "ar1") or (found := of_spline(fit)).p >= CLEAR:
        return nothing
    rho, p = found.rho, found.p
    size = "p < 1e-16" if p < 1e-16 else f"p = {p:.1g}"
    harm = "follows some of it, and its bands are too narrow" if rho > 0 else "has bands that are too wide"
    note = (
        f"The noise looks correlated from one {data.names[0]} to the next (ρ ≈ {rho:.2f}, {size}). "
        f"If it is, the spline {harm}. To allow for that, run: {command_with_ar1(data, settings)}"
    )
    return Part({}, [], [note])


def command_with_ar1(data: Dataset, settings: Settings) -> str:
    """The command, or for data in memory the call, that fits the same rows with AR(1) errors."""
    keys = (
        ("data", "weights", "where", "test", "time", *FILE_FORMAT)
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
