"""Which of a run's views and notes are printed, and what is left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.errors import LsqlabError, quoted, suggestion
from lsqlab.record import Record, View
from lsqlab.tables import UNDEFINED_IN, one_row, row_count, why_undefined

_SUMMARY = "summary"
_LISTED = 60  # names in a message; more than any run has


class Request(NamedTuple):
    """What the flags ask for. With neither, a run prints its config's `tables`, or its usual ones."""

    tables: Sequence[str] = ()
    everything: bool = False

    @property
    def is_usual(self) -> bool:
        return not self.tables and not self.everything


USUAL = Request()


def name_of(view: View) -> str:
    return view.name or view.table or _SUMMARY


def is_sentence(view: View) -> bool:
    return not view.columns


def table_names(result: Record) -> list[str]:
    """All that `--table` takes: the views first, then the tables that have none."""
    views = [name_of(view) for view in result.views if not is_sentence(view) or view.name]
    return list(dict.fromkeys([*views, *result.tables, _SUMMARY]))


def whole_table(result: Record, name: str) -> View:
    """A view of a table that has none. Its first column names the rows, as do any of text that follow."""
    if name not in result.tables:
        return View("Summary", None, list(result.summary))
    table = result.tables[name]
    kinds = "".join(column.dtype.kind for column in table.values())[1:]
    return View(name, name, list(table), keys=1 + len(kinds) - len(kinds.lstrip("U")))


def _named(result: Record, name: str) -> list[View]:
    """The views of that name, or else all those of the table of that name."""
    views = [view for view in result.views if view.name or view.table or not is_sentence(view)]
    views = [view for view in views if name_of(view) == name] or [
        view for view in views if view.table == name
    ]
    has_table = name in result.tables or name == _SUMMARY
    return [whole_table(result, name), *views] if has_table and all(map(is_sentence, views)) else views


def _warnings(result: Record) -> list[View]:
    """The sentences that open a run, such as a failed check. They go with any choice of tables."""
    usual = [view for view in result.views if not view.extra]
    first = next((at for at, view in enumerate(usual) if not is_sentence(view)), len(usual))
    return usual[:first]


def configured(result: Record) -> list[str]:
    """The config's `tables` that this run has. One file may serve several experiments."""
    return [name for name in result.config.get("tables") or () if name in table_names(result)]


def chosen_views(result: Record, request: Request) -> list[View]:
    known = table_names(result)
    for name in request.tables:
        if name not in known:
            raise LsqlabError(f"This run has no table {quoted(name)}. {suggestion(name, known, _LISTED)}")
    if request.everything:
        return list(result.views)
    if not (names := request.tables or configured(result)):
        return [view for view in result.views if not view.extra]
    views = _warnings(result) + [view for name in names for view in _named(result, name)]
    return [view for at, view in enumerate(views) if view not in views[:at]]


def without_view(result: Record) -> list[str]:
    seen = {view.table for view in result.views if not is_sentence(view)}
    return [name for name in result.tables if name not in seen]


def left_out(result: Record, printed: Sequence[View]) -> list[str]:
    """The names of the views, and then the tables, that were not printed."""
    views = [name_of(view) for view in result.views if view not in printed and not is_sentence(view)]
    tables = {view.table for view in printed if not is_sentence(view)}
    return list(dict.fromkeys(views + [name for name in without_view(result) if name not in tables]))


def _undefined_in(result: Record, view: View) -> list[str]:
    """The columns whose undefined values need a reason: each row's first, as the others follow from it."""
    table = one_row(result.summary) if view.table is None else result.tables.get(view.table, {})
    rows = slice(None) if view.rows is None else [row for row in view.rows if 0 <= row < row_count(table)]
    floats = [name for name in view.columns if name in table and table[name].dtype.kind == "f"]
    names, explained = [], np.zeros(1, bool)
    for name in floats:
        gaps = np.isnan(table[name][rows])
        if (gaps & ~explained).any():
            names.append(name)
        if view.table is not None:  # the summary's values do not follow from each other
            explained = explained | gaps
    return names


def _opening(brief: str, note: str) -> str:
    """With a capital, unless it starts with a name: one that the whole note starts with too."""
    is_name = f": {brief.split()[0]}" in f": {note}"
    return brief if is_name else brief[0].upper() + brief[1:]


def chosen_notes(result: Record, request: Request, printed: Sequence[View] | None = None) -> list[str]:
    """The notes that need attention, why any printed value is undefined, and the routine notes as one."""
    known = table_names(result)
    notes = [
        f"`tables` names {quoted(name)}, which this run does not have. {suggestion(name, known, _LISTED)}"
        for name in result.config.get("tables") or ()
        if name not in known and request.is_usual
    ]
    if request.everything:
        return list(result.notes)
    notes += [note for note in result.notes if note not in result.routine]
    if any(note.startswith(UNDEFINED_IN) for note in result.routine):
        views = chosen_views(result, request) if printed is None else printed
        notes += why_undefined(name for view in views for name in _undefined_in(result, view))
    routine = [note for note in result.notes if result.routine.get(note)]
    briefs = [result.routine[note].rstrip(".") for note in routine]
    briefs = [_opening(brief, routine[0]) if brief == briefs[0] else brief for brief in briefs]
    return [*notes, "; ".join(dict.fromkeys(briefs)) + "."] if briefs else notes
