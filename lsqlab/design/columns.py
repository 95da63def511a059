"""The commonest design, and the widest: a constant and the inputs themselves, centred."""

from collections.abc import Sequence

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.recipes import Columns
from lsqlab.design.term import Term
from lsqlab.design.writer import SAVED_DIGITS


def centred_columns(data: Dataset, terms: Sequence[Term]) -> Design | None:
    """None unless the terms are 1 and then two or more inputs, in their order."""
    size = len(terms)
    wanted = [{}, *({position: 1} for position in range(size - 1))]
    if size < 3 or any(
        term.functions or term.times != 1 or dict(term.powers) != powers
        for term, powers in zip(terms, wanted)
    ):
        return None
    inputs = data.inputs[: size - 1]
    centres = inputs.mean(axis=1) if data.weights is None else inputs @ data.weights / data.total_weight
    to_user, from_user = np.eye(size), np.eye(size)
    to_user[0, 1:], from_user[0, 1:] = -centres, centres
    return Design(
        tuple(term.name for term in terms),
        Columns(centres),
        to_user,
        from_user,
        np.r_[0.0, SAVED_DIGITS * np.abs(centres)],
        monomials=tuple(term.monomial for term in terms),
        plain=Columns(np.zeros(size - 1)),
    )
