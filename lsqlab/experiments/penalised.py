"""What ridge and the spline share: setting λ, and reporting the path around it."""

from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.estimators.penalised import interpolation_notes
from lsqlab.linalg.search import Choice, lowest
from lsqlab.linalg.smoother import Scores, Smoother
from lsqlab.record import View
from lsqlab.tables import stacked, taken

_FAR = 8  # times the least LOOCV, which noise alone hardly ever gives
_SHOWN_STEPS = 7
_AT_THE_LIMIT = 0.01  # df this near an end of their range are that end's fit, for any purpose
_HOW = {
    "penalty": "was given",
    "df": "gives the df asked for",
    "loocv": "minimises LOOCV",
    "gcv": "minimises GCV",
    "reml": "has the greatest restricted likelihood (REML)",
    "one_se": "is the largest within one standard error of the least LOOCV",
}


class Reported(NamedTuple):
    summary: dict[str, Any]
    path: Table
    view: View
    notes: list[str]


def _rows(penalties: Array, scores: Scores) -> Table:
    names = ("df", "train_mse", "noise_variance", "loocv", "gcv", "reml")
    return {"penalty": penalties} | {name: getattr(scores, name) for name in names}


def report(
    choice: Choice,
    fit: Smoother,
    points: Table,
    settings: Settings,
    ends: tuple[str, str],
    distinct_x: int | None = None,
) -> Reported:
    """`fit` and its `points` are those at the chosen λ. `ends` name the least and the most smoothed fits."""
    left_out = fit.data.weighted(points["loo_residual"])
    sums = np.array([[fit.rss], [left_out @ left_out], [fit.df], [fit.residual_df], [choice.reml]])
    chosen, path = (
        _rows(np.array([choice.penalty]), Scores(fit.data, *sums)),
        _rows(choice.penalties, choice.scores),
    )
    if settings.penalties is None and not len(_place(choice.penalty, path)):
        path = stacked([path, chosen])
        path = taken(path, np.argsort(path["penalty"]))
    summary = {"n": fit.data.n} | {name: column[0] for name, column in chosen.items()}
    summary |= {"set_by": choice.set_by, "edge": choice.edge or "none"}
    notes = list(interpolation_notes(fit, choice.df_range[0], distinct_x))
    if rival := _far_better(choice, chosen["loocv"][0], path):
        notes.append(rival)
    elif choice.edge:
        notes.append(_edge_note(choice, fit.df, ends))
    return Reported(summary, path, _view(choice, fit.df, path), notes)


def _place(penalty: float, path: Table) -> list[int]:
    places: list[int] = np.flatnonzero(np.isclose(path["penalty"], penalty, rtol=1e-9, atol=0))[:1].tolist()
    return places


def _view(choice: Choice, df: float, path: Table) -> View:
    """The two ends of the path, and the steps around the λ in use."""
    at, last = _place(choice.penalty, path), len(path["penalty"]) - 1
    shown = np.linspace(0, last, _SHOWN_STEPS).round().astype(int)
    if at and last >= 2 * _SHOWN_STEPS:
        shown = np.r_[0, last, np.clip(at[0] + np.array([-4, -2, 2, 4]), 0, last)]
    caption = f"λ = {choice.penalty:.4g} {_HOW[choice.set_by]}, and spends {df:.2f} degrees of freedom."
    title = "The path (* marks the λ used)" if at else "The path"
    columns = ["penalty", "df", "train_mse", "loocv", "gcv", "reml"]
    return View(
        title, "path", columns, caption, sorted({*shown.tolist(), *at}), {"penalty": at[0]} if at else {}
    )


def _far_better(choice: Choice, loocv: float, path: Table) -> str:
    """A note if a less smooth fit predicts left-out rows far better than the one that a criterion chose."""
    best = taken(path, lowest(path["loocv"]))
    is_smoother = choice.set_by not in ("penalty", "df", "one_se") and choice.penalty > best["penalty"]
    if not is_smoother or not loocv > _FAR * best["loocv"] > 0:
        return ""
    return (
        f"LOOCV is {loocv / best['loocv']:.3g} times lower at {best['df']:.1f} df, so this fit may miss a "
        "real pattern. Look at both, with `df`; or if x spans decades, fit on its logarithm."
    )


def _edge_note(choice: Choice, df: float, ends: tuple[str, str]) -> str:
    high = choice.edge == "high"
    end = "the largest λ" if high else "the smallest λ"
    least, most = choice.df_range
    if abs(df - (least if high else most)) <= _AT_THE_LIMIT * (1 if high else most):
        end += f", which is all but {ends[high]}"
    criterion = (
        "The one-standard-error rule stops"
        if choice.set_by == "one_se"
        else f"{choice.set_by.upper()} is best"
    )
    return f"{criterion} at the edge of the path: {end}."
