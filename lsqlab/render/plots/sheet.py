"""The figure that panels draw on. It lays them out, and gives every text and legend its look and its place.

Each artist is styled by itself, never through `rcParams`, which belong to the host program.
"""

import io
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import ScaledTranslation
from rich.cells import cell_len

from lsqlab.render.plots.fonts import families_for

_TITLE_POINTS, _LABEL_POINTS, _SMALL_POINTS = 13, 12, 11
_TITLE_LETTER = 0.125  # inches that a bold letter takes, at the most on average
_SMALL_LETTER = 0.1  # and a letter of a tick's label
_MARGIN = 1.0  # inches of a cell's width that its y axis takes
_PAD = 0.1  # inches around each cell
_GAP = 0.08  # inches above a legend
# Up to so many axes: the columns of the grid, and the size of each cell in inches.
_GRIDS = {1: (1, 8.0, 5.0), 2: (2, 6.0, 4.4), 3: (3, 4.8, 4.0), 4: (2, 6.0, 3.8), 9: (3, 4.6, 3.5)}
_DENSE_GRID = (4, 3.9, 3.0)


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png")
        return content.getvalue()


class Sheet:
    def __init__(self) -> None:
        self.figure = Picture(layout=ConstrainedLayoutEngine(w_pad=_PAD, h_pad=_PAD), facecolor="white")
        FigureCanvasAgg(self.figure)
        self.title = ""
        self.notes: list[str] = []
        self._cells: list[Axes] = []
        self._leads = False

    def axes(self, title: str, xlabel: str, ylabel: str, *, leads: bool = False) -> Axes:
        """The next cell. If the first one `leads`, it takes the room that a full grid would leave empty."""
        axes = self.figure.add_subplot(facecolor="white")
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(title, loc="left", size=_TITLE_POINTS, weight="bold")
        axes.set_xlabel(xlabel, size=_LABEL_POINTS)
        axes.set_ylabel(ylabel, size=_LABEL_POINTS)
        axes.tick_params(labelsize=_SMALL_POINTS)
        self._leads |= leads and not self._cells
        self._cells.append(axes)
        return axes

    def finished(self) -> Figure:
        count = len(self._cells)
        columns, width, height = next((grid for most, grid in _GRIDS.items() if count <= most), _DENSE_GRID)
        rows = -(-count // columns)
        self.figure.set_size_inches(columns * width, rows * height)
        spare = rows * columns - count if self._leads else 0
        grid = self.figure.add_gridspec(rows, columns)
        for number, axes in enumerate(self._cells):
            axes.set_subplotspec(grid[number + spare] if number else grid[0, : spare + 1])
            _wrap_labels(axes, width * (1 if number else spare + 1), height)
            _slant_names(axes, width)
        if self.title:
            title = textwrap.fill(self.title, int(columns * width / _TITLE_LETTER))
            self.figure.suptitle(title, size=_TITLE_POINTS + 1, weight="bold")
        self._choose_fonts()
        self.figure.set_figheight(rows * height + self._add_legends(width, columns))
        return self.figure

    def _choose_fonts(self) -> None:
        texts = [text for text in self.figure.findobj(Text) if text.get_text()]
        labels = [label for axes in self._cells for label in axes.get_legend_handles_labels()[1]]
        self._families, notes = families_for("".join([*labels, *(text.get_text() for text in texts)]))
        self.notes += notes
        self._keep_as_text(texts)

    def _keep_as_text(self, texts: list[Text]) -> None:
        """Names are text, never formulas."""
        for text in texts:
            text.set(parse_math=False, usetex=False, fontfamily=self._families)

    def _add_legends(self, width: float, columns: int) -> float:
        """Below the axes, where they hide nothing. Returns the inches of height that they take."""
        groups, at_foot = _sharing(self._cells), 0.0
        if len(largest := max(groups, key=len, default=[])) > 1:
            groups.remove(largest)
            room = columns * width - 2 * _PAD
            at_foot = self._inches(
                self._legend(self.figure, _entries(*largest), room, "outside lower center")
            )[1]
        by_row: dict[int, float] = {}
        for axes in (each for group in groups for each in group):
            place = axes.get_subplotspec()
            assert place is not None
            legend = self._legend(axes, _entries(axes), len(place.colspan) * width - _MARGIN, "upper center")
            self._hang_below(axes, legend)
            by_row[place.rowspan[0]] = max(by_row.get(place.rowspan[0], 0), self._inches(legend)[1] + _GAP)
        return at_foot + sum(by_row.values())

    def _hang_below(self, axes: Axes, legend: Legend) -> None:
        labels = axes.xaxis.get_tightbbox() or axes.bbox
        drop = (axes.bbox.y0 - labels.y0) / self.figure.dpi + _GAP
        legend.set_bbox_to_anchor(
            (0.5, 0), axes.transAxes + ScaledTranslation(0, -drop, self.figure.dpi_scale_trans)
        )

    def _legend(self, parent: Axes | Figure, entries: dict[str, Any], room: float, loc: Any) -> Legend:
        """In the fewest rows that fit in so many inches."""
        counts = sorted({-(-len(entries) // rows) for rows in range(1, len(entries) + 1)}, reverse=True)
        for count in counts:
            legend = parent.legend(
                list(entries.values()),
                list(entries),
                ncols=count,
                loc=loc,
                frameon=False,
                fontsize=_SMALL_POINTS,
                columnspacing=1.2,
                handletextpad=0.5,
                borderaxespad=0,
            )
            self._keep_as_text(legend.get_texts())
            if count == 1 or self._inches(legend)[0] <= room:
                break
            legend.remove()
        for handle in legend.legend_handles:
            if isinstance(handle, Line2D):  # one of many faint dots would not show alone
                handle.set(alpha=1, markersize=max(handle.get_markersize(), 5))
        return legend

    def _inches(self, legend: Legend) -> tuple[float, float]:
        box = legend.get_window_extent()
        return box.width / self.figure.dpi, box.height / self.figure.dpi


def _entries(*every: Axes) -> dict[str, Any]:
    """Each label's artist."""
    return {label: handle for axes in every for handle, label in zip(*axes.get_legend_handles_labels())}


def _sharing(every: list[Axes]) -> list[list[Axes]]:
    """Runs of axes that one legend serves: one's labels are among the other's, each in the same colour."""
    groups: list[list[Axes]] = []
    for axes in filter(_entries, every):
        if groups and (_marks(axes) <= _marks(*groups[-1]) or _marks(axes) >= _marks(*groups[-1])):
            groups[-1].append(axes)
        else:
            groups.append([axes])
    return groups


def _marks(*every: Axes) -> set[tuple[str, str]]:
    return {(label, _colour(handle)) for label, handle in _entries(*every).items()}


def _colour(handle: Any) -> str:
    artist = handle[0] if isinstance(handle, tuple) else handle  # error bars come as a tuple of artists
    return str(artist.get_color() if hasattr(artist, "get_color") else artist.get_facecolor())


def _slant_names(axes: Axes, width: float) -> None:
    """Names along x are slanted if they would touch."""
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        labels = axes.get_xticklabels()
        if len(labels) * max(cell_len(each.get_text()) for each in labels) * _SMALL_LETTER > width - _MARGIN:
            for label in labels:
                label.set(rotation=35, ha="right", rotation_mode="anchor")


def _wrap_labels(axes: Axes, width: float, height: float) -> None:
    across = int((width - _MARGIN) / _TITLE_LETTER * 1.1)
    title = textwrap.fill(axes.get_title("left"), across)
    axes.set_title(title, loc="left", size=_TITLE_POINTS, weight="bold")
    axes.xaxis.label.set_text(textwrap.fill(axes.get_xlabel(), int(across * 1.2)))
    axes.yaxis.label.set_text(
        textwrap.fill(axes.get_ylabel(), int((height - _MARGIN) / _TITLE_LETTER * 1.25))
    )
