"""What is the cubic smoothing spline of these points, and how smooth should it be?"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.config.keys import MAX_BASIS, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.polynomial import polynomial
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.predictor import predictor_of
from lsqlab.estimators.spline import Spline
from lsqlab.experiments import parts
from lsqlab.experiments.penalised import report
from lsqlab.experiments.predictions import predictions
from lsqlab.inference.operator import Measured, measure, measure_projection
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.search import choose
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.linalg.spline.spectrum import spectrum
from lsqlab.record import Record, View
from lsqlab.tables import matrix_table, one_row, stacked

SPECTRUM_UP_TO = 3000
PATH_UP_TO = 10_000  # knots past which a given penalty is fitted alone
_KERNEL_ROWS = 5


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    path = SplinePath(data)
    knots = path.knots
    filters.expect(len(knots.x), lanes=32, passes=4)
    alone = settings.penalty is not None and settings.penalties is None and len(knots.x) > PATH_UP_TO
    (spline,) = estimators.values()
    assert isinstance(spline, Spline)
    listed = [settings.penalty] if alone else settings.penalties
    choice = choose(
        path, spline.wanted._replace(penalties=None), None if listed is None else np.array(listed)
    )
    answer = spline.fit_at(path, choice.penalty)
    fit, predictor = answer.smoother, predictor_of(spline, answer.model, data, settings.level)
    resolution = int(np.clip(8 * round(fit.df), parts.CURVE_POINTS - 1, 4000)) + 1
    # Before the table of points exists, which keeps the peak of memory lower.
    predicted = predictions(predictor, data, settings, resolution)
    rest = parts.joined(parts.points(fit), predicted)
    summary, steps, path_view, notes = report(
        choice, fit, rest.tables["points"], settings, ("interpolation", "the straight line")
    )
    summary |= {"penalty_r": choice.penalty / knots.penalty_unit, "distinct_x": path.df_range[1]}
    shown = ["n", "distinct_x", "penalty", "penalty_r", "df", "loocv", "gcv", "noise_variance"]
    if settings.spectrum and data.n <= SPECTRUM_UP_TO:
        examined, measured = _smoother_matrix(path, choice.penalty, fit.df)
        rest, summary = parts.joined(rest, examined), summary | measured
    elif settings.spectrum:
        notes.append(f"The smoother matrix and its spectrum are left out past {SPECTRUM_UP_TO:,} points.")
    views = [View("Smoothing spline", None, shown), path_view, *rest.views]
    return Record(
        summary | dict(rest.summary),
        {"path": steps, **rest.tables},
        views,
        notes + rest.notes,
        model=predictor,
    )


def _properties(measured: Measured, rank: int, n: int) -> dict[str, Any]:
    values = np.r_[measured.eigenvalues, [0.0] * (len(measured.eigenvalues) < n)]
    return {
        "trace": measured.trace,
        "rank": rank,
        "eigenvalues_one": measured.ones,
        "symmetry_error": measured.symmetry_error,
        "idempotence_error": measured.idempotence_error,
        "smallest_eigenvalue": values.min(),
        "smallest_slack": np.min(values - values**2),
    }


def _smoother_matrix(path: SplinePath, penalty: float, df: float) -> tuple[parts.Part, dict[str, Any]]:
    data, found = path.data, spectrum(path, penalty)
    measured = measure(found.matrix, found.measured)
    own = _properties(measured, int(np.isfinite(found.d).sum()), data.n)
    # At a tiny λ many eigenvalues round to 1, but another λ has shown that their d is not 0.
    own["eigenvalues_one"] = measured._replace(eigenvalues=found.measured[~(found.d > 0)]).ones
    projection = measure_projection(least_squares(polynomial(data, min(round(df), MAX_BASIS)), data))
    other = _properties(projection, projection.rank, data.n)
    matrix = data.weighted(data.weighted(found.covariance.take(found.pool, 0).take(found.pool, 1)))
    shrinkage = 1 / (1 + penalty * found.d)
    keys = {"row": data.rows, "x": data.x}
    chosen = np.argsort(data.x, kind="stable")[np.linspace(0, data.n - 1, _KERNEL_ROWS).round().astype(int)]
    tables = {
        "smoother": stacked(
            [one_row({"smoother": "spline"} | own), one_row({"smoother": "projection"} | other)]
        ),
        "spectrum": {"k": np.arange(1, len(found.d) + 1), "d": found.d, "shrinkage": shrinkage},
        "eigenvectors": keys | {f"vector_{k}": vector for k, vector in enumerate(found.vectors, 1)},
        "kernel": keys | {f"kernel_{data.rows[i]}": matrix[i] for i in chosen},
        "matrix": matrix_table(data.rows, matrix),
    }
    shrinks = own["smallest_eigenvalue"] > -1e-10 and own["smallest_slack"] > -1e-10
    checks = (
        f"S is {'' if shrinks else 'NOT '}positive semi-definite with S·S ⪯ S. It keeps "
        f"{own['eigenvalues_one']} directions whole and shrinks {own['rank'] - own['eigenvalues_one']}, "
        f"where a polynomial projection of nearly the same df keeps {other['eigenvalues_one']} and drops "
        "the rest."
    )
    waves = (
        f"{np.count_nonzero(shrinkage > 0.5)} of the {len(shrinkage)} eigenvectors keep more than half "
        f"their size. The first {len(found.vectors)}, found at another λ, are eigenvectors at this one to "
        f"within {found.drift:.0e}."
    )
    views = [
        View("The smoother matrix beside a projection", "smoother", list(tables["smoother"]), checks),
        View(
            "Eigenvalues 1/(1 + λ·d)",
            "spectrum",
            ["k", "d", "shrinkage"],
            waves,
            list(range(len(found.vectors))),
        ),
    ]
    return parts.Part(tables, views, []), own | {"eigenvector_drift": found.drift}
