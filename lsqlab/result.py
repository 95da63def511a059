"""A run as Python users hold it: its record, and what can be done with it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lsqlab.arrays import Table
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.machine.parallel import Resources, computing
from lsqlab.record import Record
from lsqlab.runs import store

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Record):
    """A run: `summary[name]` is a single value, and `tables[table][column]` is an array."""

    @property
    def curve(self) -> Any:
        """A fitted smoothing spline as a `scipy.interpolate.PPoly`."""
        from lsqlab.runs.predict import predictor_in

        with computing(Resources()):
            return predictor_in(self).model.as_scipy()

    def predict(self, new: Any) -> Table:
        """The table `predictions`, with one row for each new row, in order. An incomplete row is NaN."""
        from lsqlab.runs.predict import predict

        with computing(Resources()):
            return predict(self, new).tables["predictions"]

    def inverse(self, readings: Any) -> Table:
        """The table `inverse`: the x of each new reading of y, with its interval."""
        from lsqlab.runs.predict import predict

        with computing(Resources()):
            return predict(self, readings=readings).tables["inverse"]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run as JSON."""
        store.save(self, path)

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, panels: str | Sequence[str] | None = None
    ) -> "Figure | None":
        """Draw the run's picture as PNG, SVG or PDF. With no path, return the Matplotlib figure."""
        from lsqlab.render.picture import plot

        return plot(self, path, panels, store.inputs_of(self))

    def to_frame(self, table: str | None = None) -> Any:
        """A table, by default the first, as a pandas data frame."""
        import pandas

        name = table or next(iter(self.tables))
        if name not in self.tables:
            raise LsqlabError(f"There is no table {name!r}. {suggestion(name, self.tables)}")
        return pandas.DataFrame(self.tables[name])

    def __repr__(self) -> str:
        from lsqlab.render.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from lsqlab.render.html import fragment

        return fragment(self)
