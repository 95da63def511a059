"""Whether one model lies within another on the same rows, and what the larger one adds."""

from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.inference.wald import complement
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.span import Span

_OUTSIDE = 1e-7  # of a unit function's length: more than this outside the larger model is no rounding


def beyond(span: Span, smaller: Design, data: Dataset, name: str) -> Array:
    """The orthonormal directions of a span's frame that a smaller design lacks: (q, rank)."""
    even = replace(data, weights=None)  # neither weights nor whitening change what a design spans
    large, small = least_squares(span.design, even), least_squares(smaller, even)
    inside = large.summed(lambda rows: small.frame(rows) @ large.frame(rows).T)
    outside = large.summed(lambda rows: np.sum((small.frame(rows) - inside @ large.frame(rows)) ** 2, axis=1))
    if outside.max() > _OUTSIDE**2:
        raise LsqlabError(
            f"against is {name}, which is not a special case of the model, so no F test compares them. "
            "Leave out or simplify some of the model's own terms; or compare the two on `test` rows."
        )
    if small.df == large.df:
        raise LsqlabError(f"against is {name}, which is the same model on these rows. Leave out a term.")
    working = np.zeros((small.df, span.design.size))
    working[:, large.span.kept] = inside @ large.span.inverse.T
    in_kept = working[:, span.kept] + working[:, span.dropped] @ span.aliases.T
    return complement(in_kept @ span.triangle.T)
