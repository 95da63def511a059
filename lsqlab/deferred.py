"""A table that is worked out when it is first read.

Every row's influence on every term takes as much memory as the design, and most runs save only a few rows.
"""

from collections import UserDict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lsqlab.arrays import Array, Table
from lsqlab.machine.parallel import Resources, computing
from lsqlab.tables import without_infinities


class Deferred(NamedTuple):
    known: Table  # a few of its columns, whole
    sample: Table  # every column, at rows that show whichever have undefined values
    work_out: Callable[[Array | None], Table]  # every column, at these rows or at all
    workers: int

    def at(self, rows: Array | None) -> Table:
        with computing(Resources(self.workers)):
            table = self.work_out(rows)
            without_infinities(table)
        return table


class Tables(UserDict[str, Any]):
    """A run's tables, of which a `Deferred` one gives way to the real one."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(table := self.data[name], Deferred):
            table = self.data[name] = table.at(None)
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return repr(dict(self))


def as_held(tables: Mapping[str, Table]) -> Mapping[str, Table | Deferred]:
    """Without working out any."""
    return tables.data if isinstance(tables, Tables) else tables
