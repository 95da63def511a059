"""Tables in LaTeX, to paste or `\\input` into a paper."""

import re
from collections.abc import Iterable, Iterator

from lsqlab.render.cells import Column, Shown
from lsqlab.render.columns import Part, narrowed, parts
from lsqlab.render.latex_text import FOREIGN, FOREIGN_DEFINITION, escaped

WIDTH = 78  # characters of footnote size across a page of the article class
_POWER_ROOM = "  "
_PAGE_ROWS = 40  # a longer table would run off the page
_NUMBER = re.compile(r"(< )?(-?\d+\.?\d*)(?:e([-+]\d+))?")
# With booktabs these rules are its own. Without it they are plain ones.
_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))


def _cell(column: Column, row: int) -> str:
    text = column.cells[row].rstrip()
    if not column.is_text and (number := _NUMBER.fullmatch(text)):
        below, digits, exponent = number.groups("")
        if exponent:
            digits = ("" if digits == "1" else rf"{digits}\times") + f"10^{{{int(exponent)}}}"
        text = f"${below}{digits}$"
    else:
        text = escaped(text)
    return "{*}" + text if row == column.marked else text


def _alignment(column: Column, width: int) -> str:
    if not column.is_text:
        return "r"
    return f"p{{{width / 2:g}em}}" if any(len(cell) > width for cell in column.cells) else "l"


def _tabular(part: Part, rows: range) -> Iterator[str]:
    columns = part.columns
    yield rf"\begin{{tabular}}{{{''.join(map(_alignment, columns, part.widths))}}}"
    yield r"\toprule"
    if any(column.label for column in columns):
        yield " & ".join(escaped(" ".join(column.label.split())) for column in columns) + r" \\"
        yield r"\midrule"
    for row in rows:
        yield " & ".join(_cell(column, row) for column in columns) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}\par\smallskip"


def _as_typeset(column: Column) -> Column:
    """Measured as LaTeX sets it: a heading never wraps, and × 10ⁿ is wider than an e."""
    cells = [cell + _POWER_ROOM if "e" in cell and not column.is_text else cell for cell in column.cells]
    return column._replace(label=column.label.replace(" ", "\N{NO-BREAK SPACE}"), cells=cells)


def _table(view: Shown, *, whole: bool) -> Iterator[str]:
    """A float, or where that would be taller than a page, tabulars that pages can break between."""
    count, view = len(view.columns[0].cells), view._replace(columns=list(map(_as_typeset, view.columns)))
    pieces, title = parts(view if whole else narrowed(view, WIDTH), WIDTH), escaped(view.title)
    floats = len(pieces) * (count + 2) <= _PAGE_ROWS
    if floats:
        yield rf"\begin{{table}}[!htbp]\centering\caption{{{title}}}\smallskip"
    else:
        yield rf"\begin{{center}}{title}\par\nopagebreak\smallskip"
    yield r"\footnotesize\setlength{\tabcolsep}{4pt}"
    for part in pieces:
        for start in range(0, max(count, 1), _PAGE_ROWS):
            yield from _tabular(part, range(start, min(start + _PAGE_ROWS, count)))
    if view.caption:
        yield escaped(view.caption)
    yield r"\end{table}" if floats else r"\end{center}"


def _block(view: Shown, *, whole: bool) -> str:
    if view.columns:
        return "\n".join(_table(view, whole=whole))
    heading = rf"\textbf{{{escaped(view.title)}}}\quad " if view.title else ""
    return heading + escaped(view.caption)


def latex(views: Iterable[Shown], *, whole: bool) -> str:
    """Unless `whole`, spare columns are left out before a table is split."""
    body = "\n\n".join(_block(view, whole=whole) for view in views if view.columns or view.caption)
    definitions = [_RULES, FOREIGN_DEFINITION] if FOREIGN + "{" in body else [_RULES]
    return "\n".join([*definitions, "", body]) + "\n"
