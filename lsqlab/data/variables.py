"""From columns to inputs: fixing levels and origins on the training rows, and applying them to any rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from lsqlab.arrays import Array, are_distinct
from lsqlab.config.keys import Settings
from lsqlab.data.columns import units
from lsqlab.data.columns.factors import numbers_keep_labels
from lsqlab.data.columns.measures import require_digits
from lsqlab.data.columns.reading import Column, Kind
from lsqlab.data.dataset import Schema, Variable
from lsqlab.data.sources.source import Source
from lsqlab.data.spelling import dates, formats, labels
from lsqlab.data.spelling.labels import label_of
from lsqlab.data.table import Table
from lsqlab.errors import LsqlabError, listing

_STAMP, _FEW_LEVELS = re.compile(r"\d+\D{1,5}\d.*"), 3  # such as 2020M01 or 12/30
_SERIAL_DATES = (20_000, 80_000)  # days since 1900, from about 1955 to 2120


def input_column(table: Table, index: int, is_label: bool) -> Column:
    """A column of a training table. Labels stay numbers where that loses nothing."""
    kind = table.kind(index)
    if kind == "number" and not is_label and table.settings.date_format and not table.has_moments:
        kind = _in_digits(table, index) or kind  # the format must be meant for some column
    if is_label and not (kind == "number" and numbers_keep_labels(table.reading(index))):
        kind = "factor"
    column = table.column(index, kind, is_input=True)
    if column.kind == "factor" and not is_label and not table.cells[index].categorical:
        _refuse_stamps(table, index, column)
    if column.kind == "number":
        require_digits(table.reading(index), column.values)
    return column


def _in_digits(table: Table, index: int) -> Kind | None:
    """What numbers are that all fit `date_format`, if they get back the zeros that they started with."""
    form = table.settings.date_format
    if not form or not all(formats.by_format(text, form) for text in table.reading(index).sample()):
        return None
    return "date" if formats.names_a_day(form) else "time"


def _refuse_stamps(table: Table, index: int, column: Column) -> None:
    """Times in a form that no rule knows would get a level each, and so fit every row."""
    reading = table.reading(index)
    if len(reading.present) <= _FEW_LEVELS or not all(map(_STAMP.fullmatch, reading.some_texts)):
        return
    if are_distinct(column.values[table.keep & ~column.gaps]):
        reading.refuse(
            reading.present,
            "is no number or date that lsqlab knows, and every row has another. Give their "
            f"`date_format`; or if they are labels, write factor({reading.name}) in a `formula`.",
        )


def table_like(
    source: Source, schema: Schema, inputs: Sequence[int], others: Iterable[int], settings: Settings
) -> Table:
    """Test rows or new rows. `inputs` are the columns that hold the schema's variables."""
    if source.laid_out and source.decimal == "point" and any(each.decimal_comma for each in schema.variables):
        source.decimal = None  # so that 1.500 is not assumed to mean what it would not in the training file
    factors = {j for j, variable in zip(inputs, schema.variables) if variable.kind == "factor"}
    return Table(source, [*inputs, *others], factors, settings)


def column_like(table: Table, index: int, variable: Variable) -> Column:
    """A column of new rows. A date or a time may also be given as a number, in the variable's unit."""
    if variable.kind == "factor":
        _require_spelling(table, index, variable)
        return table.column(index, "factor")
    kind = table.kind(index)
    if kind == "number" and variable.kind != "number":
        are_months = variable.kind == "date" and dates.may_be_months(table.reading(index).sample())
        kind = "date" if are_months else _in_digits(table, index) or kind
    if kind in ("date", "time") and kind != variable.kind:
        raise LsqlabError(
            f"{table.source.label} gives a {kind} for {variable.name}. "
            f"Give a {variable.kind}, as in the data."
        )
    column = table.column(index, variable.kind if kind == "factor" else kind, known=variable)
    if column.kind != variable.kind:
        _account_for_numbers(table, column, variable)
    return column


def _require_spelling(table: Table, index: int, variable: Variable) -> None:
    """A typed number no longer shows whether it was the level 1.1 or 1.10."""
    typed = np.unique(table.cells[index].typed())
    counts = Counter(map(labels.exact_number, variable.levels if len(typed) else ()))
    for label in map(label_of, typed):
        if counts[labels.exact_number(label)] > 1 and (alike := labels.spellings(label, variable.levels)):
            raise LsqlabError(
                f"{table.source.label}: {variable.name} is the number {label}, which may be any of the "
                f"levels {listing(alike)}. Give it as text, as in '{{{variable.name}: [\"{alike[-1]}\"]}}'."
            )


def _account_for_numbers(table: Table, column: Column, variable: Variable) -> None:
    unit, origin = units.described(variable)
    first, last = _SERIAL_DATES
    serial = (column.values > first) & (column.values < last)
    if unit == "days" and table.source.laid_out and serial.any():
        raise LsqlabError(
            f"{table.place(int(serial.argmax()))}: {variable.name} is a number that may be a spreadsheet's "
            f"serial date, or days since {origin}. Write it as a date."
        )
    table.note(f"{variable.name} was given as numbers, and taken as {unit} since {origin}.")


def variable_of(name: str, column: Column, rows: Array | slice) -> Variable:
    if column.kind == "number":
        return Variable(name, decimal_comma=column.decimal_comma)
    if column.kind != "factor":
        return units.variable_of(name, column.values[rows])
    whole = Variable(name, "factor", levels=column.levels)
    if whole.is_boolean:
        return whole
    counts = np.bincount(column.values[rows].astype(np.intp), minlength=len(column.levels))
    return Variable(name, "factor", levels=tuple(compress(column.levels, counts)))


def as_input(table: Table, column: Column, variable: Variable, rows: Array | slice) -> Array:
    values = column.values[rows]
    if column.kind != "factor":
        return values if column.kind == "number" else units.in_units(variable, values)
    if column.levels == variable.levels:
        return values
    known = {level: at for at, level in enumerate(variable.levels)}
    codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    positions = np.full(len(column.levels) + 1, np.nan)
    for code in np.flatnonzero(np.bincount(codes + 1)[1:]):
        level = column.levels[code]
        position = known[level] if level in known else labels.position_of(level, variable.levels)
        if position is None:
            row = np.arange(len(column.values))[rows][np.argmax(codes == code)]
            raise LsqlabError(
                f"{table.place(int(row))}: {variable.name} is {level!r}, a level that no training row has, "
                f"so nothing can be predicted for it. The levels are: {listing(variable.levels)}."
            )
        positions[code] = position
    found: Array = positions[codes]
    return found
