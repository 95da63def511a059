"""What ridge and the spline share: setting λ, and reporting the path around it."""

from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.linalg.search import Choice
from lsqlab.linalg.smoother import Scores, Smoother
from lsqlab.record import View
from lsqlab.tables import stacked, taken

_SHOWN_STEPS = 9


class Reported(NamedTuple):
    summary: dict[str, Any]
    path: Table
    view: View
    notes: list[str]


def _rows(penalties: Array, scores: Scores) -> Table:
    names = ("df", "train_mse", "noise_variance", "loocv", "gcv")
    return {"penalty": penalties} | {name: getattr(scores, name) for name in names}


def report(
    choice: Choice, fit: Smoother, points: Table, settings: Settings, ends: tuple[str, str]
) -> Reported:
    """`fit` and its `points` are those at the chosen λ. `ends` name the least and the most smoothed fits."""
    left_out = fit.data.weighted(points["loo_residual"])
    scores = Scores(fit.data, *np.array([[fit.rss], [left_out @ left_out], [fit.df], [fit.residual_df]]))
    chosen, path = _rows(np.array([choice.penalty]), scores), _rows(choice.penalties, choice.scores)
    if (
        settings.penalties is None
        and not np.isclose(choice.penalty, choice.penalties, rtol=1e-9, atol=0).any()
    ):
        path = stacked([path, chosen])
        path = taken(path, np.argsort(path["penalty"]))
    summary = {"n": scores.data.n} | {name: column[0] for name, column in chosen.items()}
    by = (
        "penalty"
        if settings.penalty is not None
        else "df"
        if settings.df is not None
        else settings.select or "loocv"
    )
    summary |= {"set_by": by, "edge": choice.edge or "none"}
    at = np.flatnonzero(np.isclose(path["penalty"], choice.penalty, rtol=1e-9, atol=0))[:1].tolist()
    even = np.linspace(0, len(path["penalty"]) - 1, _SHOWN_STEPS).round().astype(int).tolist()
    how = {"penalty": "was given", "df": "gives the df asked for"}.get(by, f"minimises {by.upper()}")
    caption = (
        f"λ = {choice.penalty:.4g} {how}. It spends {summary['df']:.2f} degrees of freedom, and along the "
        f"path df runs from {path['df'].max():.2f} to {path['df'].min():.2f}."
    )
    columns = ["penalty", "df", "train_mse", "loocv", "gcv"]
    marks = {"penalty": at[0]} if at else {}
    view = View("The path (* marks the λ used)", "path", columns, caption, sorted({*even, *at}), marks)
    notes = []
    if choice.edge:
        end = f"the {'smallest' if choice.edge == 'low' else 'largest'} λ"
        if settings.penalties is None:
            end += f", which is all but {ends[choice.edge == 'high']}"
        notes.append(f"{by.upper()} is least at the edge of the path: {end}.")
    return Reported(summary, path, view, notes)
