"""A table that is worked out when it is first read.

Every row's influence on every term takes as much memory as the design, and most runs save only a few rows.
"""

import threading
from collections.abc import Callable, ItemsView, Iterator, ValuesView
from typing import Any, NamedTuple

from lsqlab.arrays import Array, Table
from lsqlab.machine.parallel import Resources, computing
from lsqlab.tables import without_infinities

_ONE_AT_A_TIME = threading.Lock()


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


class Tables(dict[str, Any]):
    """A run's tables, of which a `Deferred` one gives way to the real one. Every way in passes `[]`."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(super().__getitem__(name), Deferred):
            with _ONE_AT_A_TIME:  # each thread would otherwise work out its own copy
                if isinstance(table := super().__getitem__(name), Deferred):
                    self[name] = table.at(None)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        """Without this, `dict(tables)` would copy what is held."""
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def pop(self, name: str, *default: Any) -> Any:
        self.get(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        return ItemsView(self)

    def values(self) -> Any:
        return ValuesView(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return repr(dict(self))


def as_held(tables: dict[str, Table]) -> dict[str, Table | Deferred]:
    """Without working out any."""
    return dict(dict.items(tables))
