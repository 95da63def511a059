"""What `fit` adds when least squares selects its terms. The rest of it sees an ordinary, smaller model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design, listed_terms
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.selection import Choice, Selecting
from lsqlab.experiments.sizes import NEARLY_ALL
from lsqlab.experiments.subset_names import changes, on_margins, spelled
from lsqlab.quantities import quantity
from lsqlab.record import Record, View
from lsqlab.tables import spoken, taken

_SEARCHES = {"nested": "in their order", "forward": "by forward selection", "best": "by best subsets"}
_ZERO_IF_DROPPED = ("estimate", "se", "ci_low", "ci_high")


class Selection(NamedTuple):
    whole: Design
    estimator: Selecting
    choice: Choice
    b: int  # the key's value

    @property
    def dropped(self) -> list[str]:
        return [spoken(term) for j, term in enumerate(self.whole.terms) if j not in self.choice.kept]


def narrowed(
    settings: Settings, data: Dataset, estimator: Estimator
) -> tuple[Design | None, Estimator, Selection | None]:
    """The design to fit and the estimator to fit it with, once any selection has been made."""
    if estimator.takes == "x":
        return None, estimator, None
    every_term = estimator.searches and listed_terms(settings, data)
    design = build_design(structs.replace(settings, b=None) if every_term else settings, data)
    if not isinstance(estimator, Selecting) or not estimator.narrows(design):
        return design, estimator, None
    choice = estimator.choose(design, data)
    return choice.design, estimator.plain, Selection(design, estimator, choice, settings.b or design.size)


@contextmanager
def among_the_kept(selection: Selection | None) -> Iterator[None]:
    """For tests that are written for the whole model, and may be refused for the smaller one."""
    try:
        yield
    except LsqlabError as error:
        if selection is None or not selection.dropped:
            raise
        raise LsqlabError(
            f"Selection dropped {listing(selection.dropped)}, so tests are of the smaller model. {error}"
        ) from None


def with_choice(record: Record, selection: Selection | None) -> Record:
    """The record of the smaller model, with the dropped terms and the sizes that it was chosen from."""
    if selection is None:
        return record
    whole, choice = selection.whole, selection.choice
    members, judged = choice.found.members[0], choice.judged
    sizes = choice.found.candidates.sizes
    reached = members.sum(axis=1) == sizes
    table = taken({"b": sizes, judged.criterion: judged.scores[0]}, reached)
    table |= {"terms": spelled(whole, members[reached]), "change": changes(whole, members[reached])}
    marks = {judged.criterion: table["b"].tolist().index(len(choice.kept))}
    columns = ["b", judged.criterion, "terms"]
    view = View("Sizes compared (* marks the choice)", "choice", columns, marks=marks, extra=True)
    tables = record.tables | {
        "choice": table,
        "coefficients": _padded(record.tables["coefficients"], selection),
    }
    views = [_kept_rows(each, choice) if each.table == "coefficients" else each for each in record.views]
    config = record.config | {"b": selection.b}
    notes = [_note(selection), *on_margins(whole, members[judged.best]), *record.notes]
    summary = record.summary | {"b": len(choice.kept)}
    return replace(record, summary=summary, tables=tables, views=[*views, view], notes=notes, config=config)


def _padded(table: Table, selection: Selection) -> Table:
    """A row for every term. A dropped one is 0, with the point 0 as its interval."""
    size, kept, padded = selection.whole.size, selection.choice.kept, {}
    for name, column in table.items():
        filler = "" if column.dtype.kind == "U" else 0.0 if name in _ZERO_IF_DROPPED else np.nan
        padded[name] = np.full(size, filler, np.result_type(column, np.array(filler)))
        padded[name][kept] = column
    return padded | {"term": np.array(selection.whole.terms), "kept": np.isin(np.arange(size), kept)}


def _kept_rows(view: View, choice: Choice) -> View:
    return structs.replace(view, rows=choice.kept[slice(None) if view.rows is None else view.rows].tolist())


def _note(selection: Selection) -> str:
    whole, estimator, choice, _ = selection
    rule = quantity(choice.judged.criterion).label
    if estimator.select == "one_se":
        rule = f"The one-standard-error rule on {rule}"
    elif estimator.select is None:
        rule = "ols"
    dropped = selection.dropped
    note = f"{rule} kept {len(choice.kept)} of {counted(whole.size, 'term')}, {_SEARCHES[estimator.search]}"
    note += f", and set {listing(dropped)} to 0, with no test." if dropped else "."
    if estimator.select is None and not estimator.searches:
        return note
    note += (
        " The intervals and p-values ignore that these data chose the terms, and so overstate the evidence."
    )
    if estimator.select and len(choice.kept) > NEARLY_ALL * choice.found.problems.n:
        note += " With so many terms the fit nearly passes through the points: give a smaller b."
    if estimator.errors != "independent":
        note += " The choice took the errors to be independent."
    return note
