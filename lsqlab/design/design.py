"""A design: the user's terms, and well-conditioned working columns with the same span."""

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.design.functions import Levels, Orthogonal
from lsqlab.design.recipes import AnyFunctions, Basis, Columns, Products


class Effect(Struct, frozen=True):
    """Terms that are tested, and enter a model, together: a formula's term, a factor, or a whole basis."""

    name: str
    terms: tuple[int, ...]
    variables: frozenset[str]  # what it multiplies; an effect contains another if it has all of these
    inputs: tuple[int, ...]  # the positions of the inputs that it reads


class Smooth(Struct, frozen=True, eq=False):
    """One penalised curve f = Σ β·term, with ∫f″² = Σ penalties·β² in x's own units.

    Its first term is the straight line, whose penalty is 0. Each term sums to zero over the training x.
    """

    name: str
    effect: int
    terms: tuple[int, ...]
    penalties: Array
    input: int  # the position of x
    by: tuple[int, int | float] | None  # the position of a factor, and its value there for this level
    k: int
    k_given: bool
    most: int  # the distinct x, and so the largest k


class Monomial(Struct, frozen=True, array_like=True):
    """A number times powers of the inputs."""

    times: float
    powers: tuple[tuple[int, int], ...]  # (an input's position, its power), by position; () is the constant


class Design(Struct, frozen=True, eq=False):
    """Plain data, with knots, levels and centres frozen on the training rows.

    With W the working columns and A the user's, A = W·from_user, and coefficients convert as
    β = to_user·γ. When `constant` names the constant term, the first working column is 1.
    """

    terms: tuple[str, ...]
    recipe: Basis | Columns | Products
    to_user: Array
    from_user: Array
    rounding: Array  # the absolute error of each working column's entries
    constant: int | None = 0
    ordered: bool = False  # whether its leading parts are fitted too, so that columns may not be reordered
    direct: Orthogonal | None = None  # A itself, (b, m), if it is well conditioned off the data
    known_rank: int | None = None  # of the polynomials of the first input up to a degree: min(b, distinct x)
    effects: tuple[Effect, ...] = ()
    smooths: tuple[Smooth, ...] = ()
    stops: tuple[int, ...] = ()  # the leading parts that split no factor or spline; () if all do so
    formula: str | None = None  # the text that it was built from
    monomials: tuple[Monomial | None, ...] = ()  # for each term, if it is one
    plain: Basis | Columns | Products | None = None  # the recipe of A, unless that is `direct` or W itself

    def __post_init__(self) -> None:
        square = (self.size, self.size)
        if (self.to_user.shape, self.from_user.shape, self.rounding.shape) != (square, square, (self.size,)):
            raise ValueError("the design's matrices do not fit its terms")
        if any(part.size != self.size for part in (self.recipe, self.plain, self.direct) if part):
            raise ValueError("the design's columns do not fit its terms")

    @property
    def size(self) -> int:
        return len(self.terms)

    def fill(self, inputs: Array, out: Array) -> None:
        """Write the working columns, for inputs of shape (columns, m), into an array (b, m)."""
        self.recipe.fill(inputs, out)

    def columns(self, inputs: Array) -> Array:
        """The working columns as rows: shape (b, m)."""
        out = np.empty((self.size, inputs.shape[1]))
        self.fill(inputs, out)
        return out

    def matrix(self, inputs: Array) -> Array:
        """The user's own columns as rows, however ill-conditioned: shape (b, m)."""
        if self.direct is not None:
            return self.direct(inputs)
        out = np.empty((self.size, inputs.shape[1]))
        (self.plain or self.recipe).fill(inputs, out)
        return out

    @property
    def term_rounding(self) -> Array:
        """The absolute error of the user's own columns. One that varies by no more than this is level."""
        return np.asarray(self.rounding @ np.abs(self.from_user))

    @property
    def is_separated(self) -> bool:
        """Whether some working columns are what the data leave of nearly dependent ones."""
        return isinstance(self.recipe, Products) and bool(self.recipe.long_sums)

    @property
    def discrete(self) -> frozenset[int]:
        """The inputs that must hold one of a factor's levels, and so lie on no curve."""
        if not isinstance(self.recipe, Products):
            return frozenset()
        levels = [source for source in self.recipe.sources if isinstance(source.functions, Levels)]
        return frozenset(position for source in levels for position in source.inputs(self.recipe.schema))


def only_constant(size: int) -> tuple[Monomial | None, ...]:
    return Monomial(1.0, ()), *[None] * (size - 1)


def whole_basis(name: str, size: int) -> tuple[Effect, ...]:
    """The one effect of a constant and functions of the first input."""
    return (Effect(name, tuple(range(1, size)), frozenset([name]), (0,)),) if size > 1 else ()


def constant_plus(name: str, terms: list[str], functions: AnyFunctions, rounding: float = 1e-14) -> Design:
    """A constant, then functions of x that are of size about 1 and fit to be solved in as they are."""
    size = len(terms) + 1
    identity, errors, effects = np.eye(size), np.full(size, rounding * size), whole_basis(name, size)
    recipe, monomials = Basis(functions), only_constant(size)
    return Design(("1", *terms), recipe, identity, identity, errors, effects=effects, monomials=monomials)
