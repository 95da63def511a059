"""What does the hat matrix keep, and which points control the fit?"""

from collections.abc import Mapping

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.estimators.base import Estimator
from lsqlab.experiments import parts
from lsqlab.inference.operator import ACCURATE, DENSE_UP_TO, hat_matrix, measure_projection
from lsqlab.linalg.least_squares import least_squares
from lsqlab.record import MATRIX_ROWS, Record, View
from lsqlab.tables import matrix_table


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design = build_design(settings, data)
    fit = least_squares(design, data)
    points = parts.points(fit, design.terms)
    measured = measure_projection(fit)
    summary = {
        "n": data.n,
        "b": design.size,
        "trace": measured.trace,
        "rank": measured.rank,
        "eigenvalues_one": measured.ones,
        "eigenvalues_zero": data.n - measured.rank,
        "idempotence_error": measured.idempotence_error,
        "symmetry_error": measured.symmetry_error,
        "condition_number": fit.span.condition_number,
    }
    error = max(measured.idempotence_error, measured.symmetry_error)
    if error < ACCURATE and measured.ones == measured.rank:
        caption = (
            f"H·H = H and H = Hᵀ to within {error:.0e}, so H is a projection: it keeps {measured.rank} of "
            f"the {data.n} directions of y whole, and removes the other {data.n - measured.rank}."
        )
    else:
        caption = (
            f"H differs from a projection by {error:.1e}: the design is too ill-conditioned for full "
            "accuracy."
        )
    notes = parts.dependence(fit.span)
    if data.n > DENSE_UP_TO:
        notes.append(
            f"Past {DENSE_UP_TO} points H is not built: it was measured on its range and on random probes."
        )
    if data.weights is not None:
        notes.append("With weights, symmetry is that of W^½·H·W^−½.")
    if data.n <= MATRIX_ROWS:
        roots = data.weighted(np.ones(data.n))
        points.tables["matrix"] = matrix_table(data.rows, hat_matrix(fit) * roots / roots[:, None])
    views = [View("Hat matrix", None, list(summary), caption), *points.views]
    return Record(summary, points.tables, views, notes, {"b": design.size})
