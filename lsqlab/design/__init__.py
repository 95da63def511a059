"""The families of basis functions, and the design that settings ask for."""

from msgspec.structs import replace

from lsqlab.config.keys import MAX_BASIS, USUAL_B, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.families import FAMILIES as FAMILIES
from lsqlab.design.terms import from_columns, from_terms
from lsqlab.errors import LsqlabError


def listed_terms(settings: Settings, data: Dataset) -> int | None:
    """How many terms the user listed, or None when a basis makes them."""
    if settings.terms:
        return len(settings.terms)
    return len(data.names) + 1 if len(data.names) > 1 else None


def is_nested(settings: Settings, data: Dataset) -> bool:
    return listed_terms(settings, data) is not None or FAMILIES[settings.basis].nested


def build_design(settings: Settings, data: Dataset, size: int | None = None) -> Design:
    """The design of `b` terms; or, given `size`, of that many, kept in order for nested fits."""
    key, listed = "max_b" if size else "b", listed_terms(settings, data)
    count = size or settings.b or listed or (2 if settings.data else USUAL_B)
    if count > (listed or MAX_BASIS):
        limit = (
            f"the model has only {listed} terms" if listed else f"a basis has at most {MAX_BASIS} functions"
        )
        raise LsqlabError(f"{key} is {count}, but {limit}. Give {listed or MAX_BASIS} or fewer.")
    if settings.terms:
        design = from_terms(data, settings.terms[:count], nested=size is not None)
    else:
        design = from_columns(data, count) if listed else FAMILIES[settings.basis].build(data, count)
    return replace(design, ordered=size is not None and is_nested(settings, data))
