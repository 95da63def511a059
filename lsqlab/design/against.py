"""The smaller model of `against`, however the larger one was given."""

from dataclasses import replace

import msgspec

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import listed_terms
from lsqlab.design.design import Design
from lsqlab.design.formula import formula_design
from lsqlab.design.notation import read_formula
from lsqlab.errors import LsqlabError, listing, quoted

_DOT = "."  # stands for the dot's terms, to show whether a formula has one


def smaller_design(text: str, settings: Settings, data: Dataset) -> Design:
    if settings.formula:
        return formula_design(text, data, within=settings.formula)
    # Without a formula, expressions may know the columns only as x.
    positions = {each.name: at for at, each in enumerate(data.schema.columns)} | dict(data.positions)
    calls = read_formula(text, [_DOT]).variables
    if any(call.text == _DOT for call in calls) and not _is_of_columns(settings, data):
        raise LsqlabError(
            f"against is {quoted(text)}, but the model has no `formula` for the dot to stand for. "
            "Write out the smaller model's terms."
        )
    if others := [call.column for call in calls if call.column and call.column not in {*positions, _DOT}]:
        raise LsqlabError(
            f"against names {listing(others)}, but the model reads only {listing(data.names)}. "
            "Give a special case of the model."
        )
    schema = msgspec.structs.replace(data.schema, positions=positions)
    return formula_design(text, replace(data, schema=schema))


def _is_of_columns(settings: Settings, data: Dataset) -> bool:
    """Whether the model is a constant and each column, which is what a dot means on its own."""
    if (listed := listed_terms(settings, data)) is None:
        return settings.basis == "polynomial" and bool(settings.b == 2 or (settings.data and not settings.b))
    return not settings.terms and settings.b in (None, listed)
