"""1, x, x², ... in the user's own units."""

import numpy as np
from msgspec.structs import replace

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, Monomial
from lsqlab.design.functions import Newton
from lsqlab.design.newton import polynomial_design
from lsqlab.design.recipes import Basis


def powers(name: str, size: int) -> list[str]:
    return ["1", name, *(f"{name}**{degree}" for degree in range(2, size))][:size]


def polynomial(data: Dataset, size: int) -> Design:
    return replace(
        polynomial_design(data, powers(data.names[0], size), np.eye(size, k=-1)),
        monomials=tuple(Monomial(1.0, ((0, degree),) if degree else ()) for degree in range(size)),
        plain=Basis(Newton(np.zeros(size - 1), np.ones(size - 1))),
    )
