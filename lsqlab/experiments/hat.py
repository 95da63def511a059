"""What does the hat matrix keep, and which points control the fit?"""

from collections.abc import Mapping

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.design.design import Design
from lsqlab.estimators.base import Estimator
from lsqlab.experiments import parts
from lsqlab.experiments.points import dependence, points
from lsqlab.inference.operator import (
    ACCURATE,
    DENSE_UP_TO,
    Factored,
    Measured,
    hat_matrix,
    measure_hat,
    measure_projection,
)
from lsqlab.linalg.least_squares import least_squares
from lsqlab.notes import Routine
from lsqlab.record import MATRIX_ROWS, Record, View
from lsqlab.tables import matrix_table


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design = build_design(settings, data)
    fit, found = (
        _smoother(design, data, *estimators.values()) if design.smooths else _projection(design, data)
    )
    notes = [*dependence(fit.span), *found.notes]
    if data.n > DENSE_UP_TO:
        text = f"Past {DENSE_UP_TO} points H is not built: it was measured on its range and on random probes."
        notes.append(Routine(text, "H was measured on probes"))
    if data.weights is not None:
        notes.append(Routine("With weights, symmetry is that of W^½·H·W^−½.", "symmetry is of W^½·H·W^−½"))
    if data.n <= MATRIX_ROWS:
        roots = data.weighted(np.ones(data.n))
        found.tables["matrix"] = matrix_table(data.rows, hat_matrix(fit) * roots / roots[:, None])
    return Record(dict(found.summary), found.tables, found.views, notes, {"b": design.size})


def _summary(fit: Factored, measured: Measured) -> dict[str, float]:
    return {
        "n": fit.data.n,
        "b": fit.span.design.size,
        "trace": measured.trace,
        "rank": measured.rank,
        "eigenvalues_one": measured.ones,
        "eigenvalues_zero": fit.data.n - measured.rank,
        "idempotence_error": measured.idempotence_error,
        "symmetry_error": measured.symmetry_error,
    }


def _projection(design: Design, data: Dataset) -> tuple[Factored, parts.Part]:
    fit = least_squares(design, data)
    measured = measure_projection(fit)
    summary = _summary(fit, measured) | {"condition_number": fit.span.condition_number}
    error = max(measured.idempotence_error, measured.symmetry_error)
    caption = (
        f"H differs from a projection by {error:.1e}: the design is too ill-conditioned for full accuracy."
    )
    if error < ACCURATE and measured.ones == measured.rank:
        within = f"to within {error:.0e}" if error else "exactly"
        rest = data.n - measured.rank
        keeps = f"{measured.rank} of the {data.n} directions of y whole, and removes the other {rest}"
        caption = (
            f"H·H = H and H = Hᵀ {within}, so H is a projection: it keeps {keeps if rest else 'all of y'}."
        )
    own = parts.Part({}, [View("Hat matrix", None, list(summary), caption)], [], summary)
    return fit, parts.joined(own, points(fit, design.terms))


def _smoother(design: Design, data: Dataset, estimator: Estimator) -> tuple[Factored, parts.Part]:
    """An additive model, with its λ held where REML put them."""
    from lsqlab.experiments.smooths import views
    from lsqlab.linalg.additive import AdditiveFit

    answer = estimator.fit(design, data)
    fit = answer.smoother
    assert isinstance(fit, AdditiveFit)
    measured = measure_hat(fit)._replace(tolerance=ACCURATE)
    summary, shrunk = _summary(fit, measured), measured.rank - measured.ones
    caption = f"With each λ held fixed, H keeps {measured.ones} of the {data.n} directions of y whole"
    if shrunk:
        caption += f", shrinks {shrunk} and removes {data.n - measured.rank}. Since it shrinks, H·H is not H."
    else:
        caption += " and removes the rest: every smooth came out straight, so nothing is shrunk."
    k = np.arange(1, measured.rank + 1)
    tables = {
        "smooths": answer.tables["smooths"],
        "spectrum": {"k": k, "shrinkage": measured.eigenvalues[k - 1]},
    }
    shown = [
        View("Smoother matrix", None, list(summary), caption),
        views(answer.tables, 0.95)[0],
        View(
            "Eigenvalues",
            "spectrum",
            ["k", "shrinkage"],
            "They sum to the trace. The rest are 0.",
            extra=True,
        ),
    ]
    return fit, parts.joined(parts.Part(tables, shown, list(answer.notes), summary), points(fit))
