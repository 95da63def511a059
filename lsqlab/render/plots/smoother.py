"""A smoother's matrix: as a heat map, by rows, and by its eigenvalues and eigenvectors."""

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Array, Table
from lsqlab.record import Record
from lsqlab.render.plots import style
from lsqlab.render.plots.sheet import Sheet

_FEWEST_EIGENVALUES = 25
_MOST_DOTS = 60
SPLINE_MATRICES = {
    "basis_matrix": ("N: the basis at the points", "basis function", "point"),
    "penalty_matrix": ("Ω: the penalty on coefficients", "basis function", "basis function"),
    "reinsch_matrix": ("K: the penalty on fitted values", "knot", "knot"),
}


def matrix_of(table: Table) -> Array:
    """The columns that are named by a number."""
    return np.array([column for name, column in table.items() if name.isdigit()]).T


def heat_map(axes: Axes, matrix: Array) -> None:
    reach, (rows, columns) = np.fmax.reduce(np.abs(matrix), axis=None) or 1.0, matrix.shape
    extent = (0.5, columns + 0.5, rows + 0.5, 0.5)
    image = axes.imshow(
        matrix, cmap="RdBu_r", vmin=-reach, vmax=reach, extent=extent, interpolation="nearest"
    )
    axes.figure.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.05, 1)))
    axes.locator_params(integer=True, nbins=6)


def _is_projection(result: Record) -> bool:
    counts = [result.summary.get(name, 0) for name in ("eigenvalues_one", "eigenvalues_zero")]
    return bool(sum(counts) == result.summary["n"])


def matrix(sheet: Sheet, result: Record) -> None:
    points, symbol = result.tables["points"], "H" if _is_projection(result) else "S"
    title = f"{symbol}: each point's share in each fit"
    order = np.argsort(points.get("x", points["row"]), kind="stable")
    axes = sheet.axes(title, f"observed point, in order of {style.x_name(result)}", "fitted point")
    heat_map(axes, matrix_of(result.tables["matrix"])[order][:, order])


def matrices(sheet: Sheet, result: Record) -> None:
    for name, (title, xlabel, ylabel) in SPLINE_MATRICES.items():
        heat_map(sheet.axes(title, xlabel, ylabel), matrix_of(result.tables[name]))


def kernels(sheet: Sheet, result: Record) -> None:
    table = result.tables["kernel"]
    axes = sheet.axes("Equivalent kernels: rows of S", style.x_name(result), "share in the fit at the dot")
    order = np.argsort(table["x"], kind="stable")
    x = style.along_x(axes, result, table["x"])
    axes.axhline(0, color=style.GREY, lw=1)
    for number, name in enumerate(name for name in table if name.startswith("kernel_")):
        look, at = style.series(number), table["row"].astype(str) == name.removeprefix("kernel_")
        style.line(axes, x[order], table[name][order], lw=1.8, **look)
        axes.plot(x[at], table[name][at], "o", color=look["color"], ms=8, mec="white")


def eigenvalues(sheet: Sheet, result: Record) -> None:
    spectrum, df = result.tables["spectrum"], result.summary["trace"]
    axes = sheet.axes("What S keeps of each direction", "k", "eigenvalue of S")
    k = spectrum["k"][: max(_FEWEST_EIGENVALUES, int(3 * df))]
    dot = "o" if len(k) < _MOST_DOTS else ""
    style.line(axes, k, spectrum["shrinkage"][: len(k)], marker=dot, label=f"smoother, df = {df:.1f}")
    look = {"color": style.VERMILION, "ls": "--", "lw": 1.5, "drawstyle": "steps-mid"}
    style.line(axes, k, np.where(k <= round(df), 1, 0), label=f"projection, df = {round(df)}", **look)
    style.whole_numbers(axes)


def eigenvectors(sheet: Sheet, result: Record) -> None:
    """One above another, each scaled to the same height."""
    vectors, shares = result.tables["eigenvectors"], result.tables["spectrum"]["shrinkage"]
    axes = sheet.axes("Eigenvectors, and what S leaves of each", style.x_name(result), "")
    order = np.argsort(vectors["x"], kind="stable")
    x = style.along_x(axes, result, vectors["x"][order])
    numbers = [k for k in range(1, len(shares) + 1) if f"vector_{k}" in vectors]
    for k in numbers:
        vector = vectors[f"vector_{k}"][order]
        vector = 0.45 * vector / np.abs(vector).max()
        style.line(axes, x, vector - k, color=style.GREY, ls="--", lw=1.1, label="eigenvector")
        style.line(axes, x, shares[k - 1] * vector - k, lw=1.8, label="S times it")
    axes.set_yticks([-k for k in numbers], [f"k = {k}: × {shares[k - 1]:.2f}" for k in numbers])
