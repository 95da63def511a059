"""The design that settings ask for: from a formula, listed terms, several columns, or a basis of one."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.config.keys import DEFAULTS, MAX_BASIS, USUAL_B, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.algebra import expand, summands
from lsqlab.design.design import Design
from lsqlab.design.factors import is_factor
from lsqlab.design.families import FAMILIES
from lsqlab.design.formula import formula_design, formula_layout, regrown
from lsqlab.design.layout import Layout
from lsqlab.design.mentioned import mentions
from lsqlab.design.notation import has_smooths
from lsqlab.design.terms import columns_layout, terms_layout
from lsqlab.errors import LsqlabError, counted, listing

__all__ = [
    "FAMILIES",
    "build_design",
    "expand",
    "formula_design",
    "has_smooths",
    "is_nested",
    "left_out",
    "listed_terms",
    "mentions",
    "regrown",
    "sizes",
    "summands",
    "too_many",
]


def _is_listed(settings: Settings, data: Dataset) -> bool:
    several = len(data.names) != 1 or (settings.predictors and not settings.data)
    return bool(settings.formula or settings.terms or several or is_factor(0, data))


def _layout(settings: Settings, data: Dataset, knots: Mapping[str, int] | None = None) -> Layout | None:
    """The terms that the user listed, or None when a basis makes them."""
    if settings.formula and (settings.terms or settings.basis != DEFAULTS.basis):
        raise LsqlabError(
            f"formula and {'terms' if settings.terms else 'basis'} both give the model. Keep one."
        )
    if settings.formula:
        return formula_layout(settings.formula, data, knots or {})
    if settings.terms:
        return terms_layout(settings.terms, data)
    if len(data.names) == 1 and is_factor(0, data) and settings.basis != DEFAULTS.basis:
        raise LsqlabError(f"basis needs numbers, but {data.names[0]} is a factor. Leave basis out.")
    return columns_layout(data) if _is_listed(settings, data) else None


def listed_terms(settings: Settings, data: Dataset) -> int | None:
    """How many columns the user's terms make, or None when a basis makes them."""
    layout = _layout(settings, data)
    return None if layout is None else len(layout.terms)


def sizes(settings: Settings, data: Dataset, most: int | None = None) -> Array:
    """Every b up to `most` at which the model may stop: a factor's or a spline's columns enter together."""
    layout = _layout(settings, data)
    every = np.arange(1, MAX_BASIS + 1) if layout is None else np.array(layout.sizes)
    return every if most is None else every[every <= most]


def is_nested(settings: Settings, data: Dataset) -> bool:
    return _is_listed(settings, data) or FAMILIES[settings.basis].nested


def build_design(
    settings: Settings, data: Dataset, size: int | None = None, knots: Mapping[str, int] | None = None
) -> Design:
    """The design of `b` terms; or, given `size`, of that many, kept in order for nested fits.

    `knots` sets the k of smooths, by the names of their effects.
    """
    key, count, layout = "max_b" if size else "b", size or settings.b, _layout(settings, data, knots)
    if layout is not None:
        if count and count not in layout.sizes:
            raise _no_such_size(key, count, layout)
        design = layout.design(data, count, nested=size is not None)
    elif count and count > MAX_BASIS:
        raise LsqlabError(
            f"{key} is {count}, but a basis has at most {MAX_BASIS} functions. Give {MAX_BASIS} or fewer."
        )
    else:
        design = FAMILIES[settings.basis].build(data, count or (2 if settings.data else USUAL_B))
    return replace(design, ordered=size is not None and is_nested(settings, data))


def too_many(key: str, count: int, listed: int) -> LsqlabError:
    return LsqlabError(
        f"{key} is {count}, but the model has only {counted(listed, 'term')}. Give at most {listed}."
    )


def _no_such_size(key: str, count: int, layout: Layout) -> LsqlabError:
    if count > (listed := len(layout.terms)):
        return too_many(key, count, listed)
    split = next(effect for effect in layout.effects if count in effect.terms)
    near = [size for size in (split.terms[0], split.terms[-1] + 1) if size]
    return LsqlabError(
        f"{key} is {count}, which would split the {len(split.terms)} columns of {split.name}. "
        f"Give {' or '.join(map(str, near))}."
    )


def left_out(settings: Settings, data: Dataset) -> list[str]:
    """A note that names the listed terms that `b` leaves out, if it leaves out any."""
    layout = _layout(settings, data) if settings.b else None
    if layout is None or settings.b is None or settings.b >= len(layout.terms):
        return []
    names = [
        name
        for effect in layout.effects
        for name in (
            [effect.name]
            if effect.terms[0] >= settings.b
            else [layout.terms[j].name for j in effect.terms if j >= settings.b]
        )
    ]
    return [f"b is {settings.b}, so the model leaves out {listing(names)}. Without b it has every term."]
