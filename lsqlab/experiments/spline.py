"""What is the cubic smoothing spline of these points, and how smooth should it be?"""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.predictor import predictor_of
from lsqlab.estimators.spline import Spline
from lsqlab.experiments import parts
from lsqlab.experiments.penalised import report
from lsqlab.experiments.points import points
from lsqlab.experiments.predictions import predictions
from lsqlab.experiments.spline_series import correlated_noise, require_plain_x
from lsqlab.linalg.search import Choice, Wanted, choose, chosen_penalty
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.fit import SplineFit, SplinePath
from lsqlab.notes import Routine
from lsqlab.record import Record, View

SPECTRUM_USUALLY, SPECTRUM_UP_TO = 1000, 3000  # points; it takes about 0.2 s and 5 s
PATH_UP_TO = 10_000  # knots past which a given penalty is fitted alone, and no other criterion is asked
_CRITERIA = ("reml", "gcv", "loocv")
_POINTS_PER_DF, _MOST_POINTS = 8, 20_000  # of the curve: a wave takes some 4 df, and this draws it smoothly
_AGREE = 1.5  # the ratio of df within which two criteria give much the same curve


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    (spline,) = estimators.values()
    assert isinstance(spline, Spline)
    require_plain_x(settings)
    path = SplinePath(data)
    choice = _chosen(path, spline, settings)
    answer = spline.fit_at(path, choice.penalty)
    fit, predictor = answer.smoother, predictor_of(spline, answer.model, data, settings.level)
    assert isinstance(fit, SplineFit)
    resolution = int(np.clip(_POINTS_PER_DF * round(fit.df), parts.CURVE_POINTS - 1, _MOST_POINTS)) + 1
    # Before the table of points exists, which keeps the peak of memory lower.
    predicted, own = predictions(predictor, data, settings, resolution), points(fit)
    ends = ("interpolation", "the straight line")
    summary, steps, path_view, notes = report(
        choice, fit, own.tables["points"], settings, ends, path.df_range[1]
    )
    summary |= {"penalty_r": choice.penalty / path.knots.penalty_unit, "distinct_x": path.df_range[1]}
    criteria, own_data = _criteria(path, choice, settings), bool(settings.data)
    if not own_data:
        own = own._replace(views=[replace(view, extra=True) for view in own.views])
    along = parts.Part({"path": steps}, [replace(path_view, extra=bool(criteria.views))], notes)
    series, matrix = correlated_noise(fit, settings), _matrix(path, choice.penalty, fit.df, settings)
    rest = parts.joined(along, series, predicted, criteria, matrix, own)
    shown = ["n", "distinct_x", "penalty", "penalty_r", "df", "loocv", "gcv", "noise_variance"]
    caption = path_view.caption if criteria.views else ""
    views = [View("Smoothing spline", None, shown, caption), *rest.views]
    return Record(summary | dict(rest.summary), rest.tables, views, rest.notes, model=predictor)


def _chosen(path: SplinePath, spline: Spline, settings: Settings) -> Choice:
    count, listed = len(path.knots.x), settings.penalties
    filters.expect(count, lanes=32, passes=6)
    if spline.penalty is not None and listed is None and count > PATH_UP_TO:
        listed = [spline.penalty]
    return choose(path, spline.wanted._replace(penalties=None), None if listed is None else np.array(listed))


def _criteria(path: SplinePath, choice: Choice, settings: Settings) -> parts.Part:
    """What each criterion would choose, where the scan is at hand and the points are few enough."""
    if len(path.knots.x) > PATH_UP_TO or settings.penalties is not None:
        return parts.Part({}, [], [])
    penalties = np.array(
        [
            choice.penalty
            if name == choice.set_by
            else chosen_penalty(path, Wanted(None, None, name, None), choice.scores)
            for name in _CRITERIA
        ]
    )
    df = path.degrees(penalties)
    table = {"criterion": np.array(_CRITERIA), "penalty": penalties, "df": df}
    caption = "The three criteria give much the same curve."
    if df.max() > _AGREE * df.min():
        most, least = (_CRITERIA[at].upper() for at in (df.argmax(), df.argmin()))
        caption = f"The criteria disagree: {most} spends {df.max():.1f} df, and {least} {df.min():.1f}."
    marks = {"criterion": _CRITERIA.index(choice.set_by)} if choice.set_by in _CRITERIA else {}
    return parts.Part(
        {"criteria": table},
        [View("What each criterion chooses", "criteria", list(table), caption, marks=marks)],
        [],
    )


def _matrix(path: SplinePath, penalty: float, df: float, settings: Settings) -> parts.Part:
    n, limit = path.data.n, SPECTRUM_UP_TO if settings.spectrum else SPECTRUM_USUALLY
    if settings.spectrum is False:
        return parts.Part({}, [], [])
    if n <= limit:
        from lsqlab.experiments.spline_matrix import examined

        return examined(path, penalty, df, extra=bool(settings.data))
    note = f"The smoother matrix and its spectrum are left out past {limit:,} points."
    if n <= SPECTRUM_UP_TO:
        note += f" --spectrum gives them up to {SPECTRUM_UP_TO:,}."
    return parts.Part({}, [], [note if settings.spectrum else Routine(note)])
