"""The spline as a matrix: S beside a projection, its eigenvalues, and the matrices that it is made of."""

from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import MAX_BASIS
from lsqlab.data.dataset import Dataset
from lsqlab.design.polynomial import polynomial
from lsqlab.experiments.parts import Part, joined
from lsqlab.inference.operator import ACCURATE, Measured, measure, measure_projection
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.linalg.spline.matrices import matrices
from lsqlab.linalg.spline.spectrum import Spectrum, spectrum
from lsqlab.record import View
from lsqlab.tables import matrix_table, one_row, stacked

SHOWN_KNOTS, SHOWN_ROWS = 12, 40  # the largest N that is worth reading
_KERNEL_ROWS = 5
_ROUNDING = 1e-10  # an eigenvalue above minus this is not negative


def examined(path: SplinePath, penalty: float, df: float, extra: bool) -> Part:
    """With `extra`, none of it is printed unless asked for."""
    data, found = path.data, spectrum(path, penalty)
    matrix = data.weighted(data.weighted(found.covariance.take(found.pool, 0).take(found.pool, 1)))
    keys = {"row": data.rows, "x": data.x}
    chosen = np.argsort(data.x, kind="stable")[np.linspace(0, data.n - 1, _KERNEL_ROWS).round().astype(int)]
    tables = {
        "eigenvectors": keys | {f"vector_{k}": vector for k, vector in enumerate(found.vectors, 1)},
        "kernel": keys | {f"kernel_{data.rows[i]}": matrix[i] for i in chosen},
        "matrix": matrix_table(data.rows, matrix),
    }
    parts = [_beside_a_projection(data, found, df, extra), _eigenvalues(found, penalty), Part(tables, [], [])]
    if len(found.d) <= SHOWN_KNOTS and data.n <= SHOWN_ROWS:
        parts.append(_made_of(data, penalty, matrix))
    return joined(*parts)


def _properties(measured: Measured, rank: int, n: int) -> dict[str, Any]:
    values = measured.eigenvalues if len(measured.eigenvalues) == n else np.r_[measured.eigenvalues, 0.0]
    return {
        "trace": measured.trace,
        "rank": rank,
        "eigenvalues_one": measured.ones,
        "symmetry_error": measured.symmetry_error,
        "idempotence_error": measured.idempotence_error,
        "smallest_eigenvalue": values.min(),
        "smallest_slack": np.min(values - values**2),
    }


def _beside_a_projection(data: Dataset, found: Spectrum, df: float, extra: bool) -> Part:
    measured = measure(found.matrix, found.measured)
    own = _properties(measured, int(np.isfinite(found.d).sum()), data.n)
    # At a tiny λ many eigenvalues round to 1, but another λ has shown that their d is not 0.
    own["eigenvalues_one"] = measured._replace(eigenvalues=found.measured[~(found.d > 0)]).ones
    projection = measure_projection(least_squares(polynomial(data, min(round(df), MAX_BASIS)), data))
    other = _properties(projection, projection.rank, data.n)
    table = stacked([one_row({"smoother": "spline"} | own), one_row({"smoother": "projection"} | other)])
    shrinks = min(own["smallest_eigenvalue"], own["smallest_slack"]) > -_ROUNDING
    caption = (
        f"S is {'' if shrinks else 'NOT '}positive semi-definite with S·S ⪯ S. It keeps "
        f"{own['eigenvalues_one']} directions whole and shrinks {own['rank'] - own['eigenvalues_one']}, "
        f"where a polynomial projection of nearly the same df keeps {other['eigenvalues_one']} and drops "
        "the rest."
    )
    spare = ["symmetry_error", "smallest_slack", "smallest_eigenvalue"]
    view = View(
        "The smoother matrix beside a projection", "smoother", list(table), caption, extra=extra, spare=spare
    )
    return Part({"smoother": table}, [view], [], own)


def _eigenvalues(found: Spectrum, penalty: float) -> Part:
    shrinkage, count = 1 / (1 + penalty * found.d), len(found.vectors)
    table = {"k": np.arange(1, len(found.d) + 1), "d": found.d, "shrinkage": shrinkage}
    caption = (
        f"{np.count_nonzero(shrinkage > 0.5)} of the {len(shrinkage)} eigenvectors keep more than half their "
        f"size, and {np.count_nonzero(shrinkage < 0.01)} less than a hundredth. The first {count}, found at "
        f"another λ, are eigenvectors at this one to within {found.drift:.0e}."
    )
    view = View("Eigenvalues 1/(1 + λ·d)", "spectrum", list(table), caption, list(range(count)), extra=True)
    return Part({"spectrum": table}, [view], [], {"eigenvector_drift": found.drift})


def _made_of(data: Dataset, penalty: float, smoother: Array) -> Part:
    """N, Ω and K, and how far the two formulas in them are from the S that the filters gave."""
    x, pool = np.unique(data.x, return_inverse=True)
    found, weights = matrices(x), data.weighted(data.weighted(np.ones(data.n)))
    rows, numbers = np.eye(len(x))[pool], np.arange(1, len(x) + 1)

    def error(columns: Array, roughness: Array) -> float:
        try:
            solved = np.linalg.solve(columns.T * weights @ columns + penalty * roughness, columns.T * weights)
        except np.linalg.LinAlgError:
            return np.nan
        return float(np.abs(columns @ solved - smoother).max())

    errors = {
        "basis_error": error(found.basis[pool], found.penalty),
        "reinsch_error": error(rows, found.reinsch),
    }
    tables = {
        name: key | dict(zip(map(str, numbers), matrix.T))
        for name, key, matrix in [
            ("basis_matrix", {"row": data.rows}, found.basis[pool]),
            ("penalty_matrix", {"k": numbers}, found.penalty),
            ("reinsch_matrix", {"k": numbers}, found.reinsch),
        ]
    }
    views = [View(title, name, list(tables[name]), said, extra=True) for name, (title, said) in _SAID.items()]
    verdict = _verdict(float(np.max(list(errors.values()))), plain=data.weights is None and len(x) == data.n)
    views.append(
        View("Two formulas for S", None, ["penalty", "df", *errors], verdict, extra=True, name="identities")
    )
    return Part(tables, views, [], errors)


_SAID = {
    "basis_matrix": (
        "N: the basis at each x",
        "Its columns are a constant, a line, and natural cubic splines.",
    ),
    "penalty_matrix": (
        "Ω: the integrals of Nⱼ″·Nₖ″",
        "The constant and the line have no curvature to penalise.",
    ),
    "reinsch_matrix": (
        "K: the penalty on the fitted values, in order of x",
        "∫f″² = fᵀKf, whatever the basis.",
    ),
}


def _verdict(error: float, plain: bool) -> str:
    formulas = "N(NᵀN + λΩ)⁻¹Nᵀ = (I + λK)⁻¹"
    if not plain:
        formulas = "N(NᵀWN + λΩ)⁻¹NᵀW = E(EᵀWE + λK)⁻¹EᵀW, where W weighs each row and E gives its x,"
    if error < ACCURATE:
        return f"S = {formulas} to within {error:.0e}."
    return (
        f"In exact arithmetic S = {formulas} but here rounding spoils those formulas. The fit uses neither."
    )
