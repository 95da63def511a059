"""The rows that `where` keeps and `test` holds out."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Rows
from lsqlab.config.values import as_pairs
from lsqlab.data.expressions.expression import Expression
from lsqlab.data.expressions.parsing import parse
from lsqlab.data.expressions.scope import Literal, indicator
from lsqlab.data.spelling import dates, labels
from lsqlab.data.table import Table
from lsqlab.data.table_scope import TableScope
from lsqlab.errors import LsqlabError, counted, listing, quoted
from lsqlab.notes import Routine


class Match(NamedTuple):
    """The rows whose cell in a column is one of some labels."""

    name: str
    wanted: list[str]

    @property
    def text(self) -> str:
        return f"{self.name} = {' or '.join(self.wanted)}"

    @property
    def variables(self) -> dict[str, str]:
        return {self.name: self.name}

    def equated(self) -> set[str]:
        return {self.name}

    def on(self, scope: TableScope) -> Array:
        table, index = scope.table, scope.table.index(self.name)
        each = np.array([self._equal(table, index, label) for label in self.wanted])
        found: Array = np.fmax.reduce(each)
        if not (found == 1).any():
            cells = table.cells[index].as_text()
            examples = labels.in_order({cells.texts[code] for code in np.unique(cells.codes)} - {""})
            raise LsqlabError(f"{table.source.label}: no row has {self.text}. It has: {listing(examples)}.")
        return found

    def _equal(self, table: Table, index: int, label: str) -> Array:
        found = TableScope(table).equal(index, Literal(label, False))
        if (found == 1).any() or (kind := table.kind(index)) not in ("date", "time"):
            return found
        moment = dates.stated(label, kind, table.settings.date_format)
        return found if moment is None else indicator(np.equal, table.column(index, kind).values, moment[0])


Condition = Match | Expression


def conditions_of(rows: Rows | None) -> list[Condition]:
    if isinstance(rows, Mapping):
        return [Match(name, [value] if isinstance(value, str) else value) for name, value in rows.items()]
    found: list[Condition] = []
    for text in [rows] if isinstance(rows, str) else rows or ():
        pairs = as_pairs(text)
        found += [_condition(text)] if pairs is None else conditions_of(pairs)
    return found


def _condition(text: str) -> Expression:
    expression = parse(text)
    tree = expression.tree
    negated = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
    if not expression.variables or not (negated or isinstance(tree, ast.Compare | ast.BoolOp | ast.Name)):
        raise LsqlabError(
            f"{quoted(text)} chooses no rows. Give name=value, or a condition such as `year >= 1970`."
        )
    return expression


def _meeting(conditions: list[Condition], table: Table) -> Array:
    """1 in the kept rows that meet every condition, NaN where a missing value leaves it open, and else 0."""
    before, unknown = table.keep, np.zeros(len(table.keep), bool)
    for condition in conditions:
        values = np.broadcast_to(condition.on(TableScope(table)), before.shape)
        if ((values != 0) & (values != 1) & ~np.isnan(values) & table.keep).any():
            raise LsqlabError(
                f"{quoted(condition.text)} is not true or false. Compare it, as in `year >= 1970`."
            )
        unknown |= np.isnan(values)
        table.keep = table.keep & (values != 0)  # so the next condition need not make sense of the other rows
    met, table.keep = table.keep, before
    return np.where(met, np.where(unknown, np.nan, 1.0), 0.0)


def keep_where(table: Table, where: list[Condition]) -> None:
    if not where:
        return
    met = _meeting(where, table)
    table.keep = met == 1
    if not table.keep.any():
        raise LsqlabError(
            f"{table.source.label}: no row has {' and '.join(each.text for each in where)}. Change `where`."
        )
    kept = f"`where` kept {np.count_nonzero(table.keep):,} of {counted(len(met), 'row')}"
    if unknown := np.count_nonzero(np.isnan(met)):
        table.note(f"{kept}. A missing value left out {unknown:,} of the others.")
    else:
        table.note(Routine(f"{kept}.", kept))


def held_out(table: Table, test: list[Condition]) -> Array:
    if not test:
        return np.zeros(len(table.keep), bool)
    met = _meeting(test, table)
    table.drop("the column of `test`", np.isnan(met))
    held: Array = met == 1
    if not held.any() or not (table.keep & ~held).any():
        raise LsqlabError(
            f"{table.source.label}: `test` holds out {'all' if held.any() else 'none'} of the usable rows. "
            "Choose some to test on, and leave the others to fit."
        )
    table.note(Routine(f"`test` held out {counted(np.count_nonzero(held), 'row')}."))
    return held
