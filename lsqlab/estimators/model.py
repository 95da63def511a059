"""A model: what predicting needs, and no more. It is plain data, so it can be saved."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array, Table
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.inference.covariance import Covariance
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.span import Span

_ROWS_AT_ONCE = 2**20  # for a model whose memory does not grow with a design's width
_NUMBERS_AT_ONCE = 2**18  # a block of the design that stays in cache


class Predicted(NamedTuple):
    """At each of m rows."""

    mean: Array
    se: Array  # of the mean; NaN where the model cannot say
    details: Table = {}  # noqa: RUF012 - further columns, such as a spline's slope


class Coefficients(NamedTuple):
    """For each term of the design, in the user's units."""

    estimate: Array
    se: Array


class Model(Struct, frozen=True, kw_only=True, dict=True, tag=True):
    noise_sd: float | None = None  # of a new row of weight 1, if that is known
    interval_df: float | None = None  # of the t distribution behind its intervals, if it has any

    beyond_the_data: ClassVar[str] = ""  # what a note on extrapolating should add

    def predict(self, inputs: Array) -> Predicted:
        """At complete inputs of shape (columns, m)."""
        raise NotImplementedError

    def coefficients(self) -> Coefficients | None:
        """None if the model is not a combination of the design's terms."""
        return None

    def undetermined(self, inputs: Array) -> Array:
        """Whether the data leave open the mean at each of these inputs, as they do in an empty cell."""
        return np.zeros(inputs.shape[1], bool)

    def rows_at_once(self) -> int:
        """How many rows to hand to `predict` together."""
        return _ROWS_AT_ONCE

    def for_saving(self) -> "Model | None":
        """The model as a saved run keeps it, or None if it is not plain data."""
        return self

    def saved_notes(self) -> list[str]:
        """What a saved run should say of this form of the model."""
        return []

    def as_scipy(self) -> Any:
        raise LsqlabError("This result has no curve. A spline has one; for other fits, use `predict`.")


class Unseen(Struct, frozen=True):
    """What a penalised fit of short rank leaves open: in the directions that the data never took, each scaled
    coefficient keeps its prior variance σ²/λ."""

    variance: float
    centres: Array  # (b,): each term's mean, as a multiple of the constant
    scales: Array  # (b,)
    squares: Array  # (k,): the squared singular value of each direction that the data did take

    def variances(self, design: Design, terms: Array, functions: Array) -> Array:
        """Of the combinations of coefficients in the columns of `terms`, which load `functions` on those."""
        if design.constant is not None:
            terms = terms - np.outer(self.centres, terms[design.constant])
        whole = np.sum((terms / self.scales[:, None]) ** 2, axis=0)
        variances: Array = self.variance * np.maximum(whole - self.squares @ functions**2, 0.0)
        return variances


def _widened(
    se: Array, unseen: Unseen | None, design: Design, inputs: Array | None, functions: Array
) -> Array:
    """Standard errors of predictions at `inputs`, or without any, of the coefficients."""
    if unseen is None:
        return se
    terms = np.eye(design.size) if inputs is None else design.matrix(inputs)
    widened: Array = np.sqrt(se**2 + unseen.variances(design, terms, functions))
    return widened


class LinearModel(Model, frozen=True, kw_only=True, dict=True):
    """offset + Σ coordinates·functions, for k functions that are combinations of the design's columns.

    The functions are the span's orthonormal frame, unless a penalised fit has directions of its own.
    """

    span: Span
    offset: float
    coordinates: Array  # (k,)
    estimates: Array  # (b,): the same function, in the user's terms
    covariance: Covariance  # of the coordinates
    directions: Array | None = None  # (k, rank): each function in the span's working columns
    loadings: Array | None = None  # (b, k): each of those functions in the user's terms
    unseen: Unseen | None = None

    def predict(self, inputs: Array) -> Predicted:
        span = self.span
        if self.directions is None or self.loadings is None:
            functions = span.frame(inputs)
            mean, variance = self.offset + self.coordinates @ functions, self.covariance.variances(functions)
            if (excess := span.excess(inputs)) is not None:  # the data do not determine these means
                mean = span.extended(inputs, mean, self.estimates)
                variance[excess.any(axis=0)] = np.nan
            return Predicted(mean, np.sqrt(variance))
        functions = span.extended(inputs, self.directions @ span.working(inputs), self.loadings.T)
        mean = self.offset + self.coordinates @ functions
        se = np.sqrt(self.covariance.variances(functions))
        return Predicted(mean, _widened(se, self.unseen, span.design, inputs, functions))

    def undetermined(self, inputs: Array) -> Array:
        excess = self.span.excess(inputs) if self.loadings is None else None
        return super().undetermined(inputs) if excess is None else np.asarray(excess.any(axis=0))

    def coefficients(self) -> Coefficients:
        if self.loadings is not None:
            se = self.covariance.standard_errors(self.loadings.T)
            return Coefficients(
                self.estimates, _widened(se, self.unseen, self.span.design, None, self.loadings.T)
            )
        se = self.covariance.standard_errors(self.span.to_terms.T)
        return Coefficients(self.estimates, np.where(self.span.estimable, se, np.nan))

    def rows_at_once(self) -> int:
        return rows_in_cache(self.span.design)


class TermsModel(Model, frozen=True, kw_only=True, dict=True):
    """Coefficients of the design's own terms. They have standard errors if they are loadings·coordinates."""

    design: Design
    estimates: Array
    loadings: Array | None = None  # (b, k)
    covariance: Covariance | None = None  # of the k coordinates
    unseen: Unseen | None = None

    def predict(self, inputs: Array) -> Predicted:
        terms = self.design.matrix(inputs)
        if self.loadings is None or self.covariance is None:
            return Predicted(self.estimates @ terms, np.full(inputs.shape[1], np.nan))
        functions = self.loadings.T @ terms
        se = np.sqrt(self.covariance.variances(functions))
        return Predicted(self.estimates @ terms, _widened(se, self.unseen, self.design, inputs, functions))

    def coefficients(self) -> Coefficients:
        if self.loadings is None or self.covariance is None:
            return Coefficients(self.estimates, np.full(self.design.size, np.nan))
        se = self.covariance.standard_errors(self.loadings.T)
        return Coefficients(self.estimates, _widened(se, self.unseen, self.design, None, self.loadings.T))

    def rows_at_once(self) -> int:
        return rows_in_cache(self.design)


def rows_in_cache(design: Design) -> int:
    return max(_NUMBERS_AT_ONCE // design.size, 256)


def known(value: Array | float) -> float | None:
    """A number as a model holds it. JSON has no NaN."""
    return float(value) if np.isfinite(value) else None


def or_nan(value: float | None) -> float:
    return np.nan if value is None else value


def least_squares_model(fit: LeastSquares, covariance: Covariance, noise_sd: Array | float) -> LinearModel:
    return LinearModel(
        span=fit.span,
        offset=fit.offset,
        coordinates=fit.centred,
        estimates=fit.coefficients,
        covariance=covariance,
        noise_sd=known(noise_sd),
        interval_df=float(fit.residual_df),
    )
