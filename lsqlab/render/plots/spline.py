"""The smooth curve, how λ was chosen, and the matrices behind it."""

from lsqlab.record import Record
from lsqlab.render.plots import Panel, criteria, curves, residuals, smoother


def _is_simulated(result: Record) -> bool:
    """On a user's data the fit is the point, and on simulated data the smoother."""
    return "data" not in result.config


PANELS = {
    "fit": curves.FIT,
    **criteria.PATH,
    "eigenvalues": Panel(smoother.eigenvalues, ("spectrum",), _is_simulated),
    "eigenvectors": Panel(smoother.eigenvectors, ("spectrum", "eigenvectors"), usual=False),
    "kernels": Panel(smoother.kernels, ("kernel",), _is_simulated),
    "matrices": Panel(smoother.matrices, tuple(smoother.SPLINE_MATRICES), usual=False),
    "matrix": Panel(smoother.matrix, ("matrix", "points"), usual=False),
    **residuals.ON_REQUEST,
}
