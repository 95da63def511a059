"""Tables in LaTeX, to paste or `\\input` into a paper."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lsqlab.render.cells import Column, Shown
from lsqlab.render.columns import parts
from lsqlab.render.latex_text import FOREIGN, FOREIGN_DEFINITION, escaped

WIDTH = 76  # characters of small type across a page of the article class
_PAGE_ROWS = 36  # a longer table would run off the page
_NUMBER = re.compile(r"(< )?(-?\d+\.?\d*)(?:e([-+]\d+))?")
# With booktabs these rules are its own. Without it they are plain ones.
_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))


def _cell(column: Column, row: int) -> str:
    text = column.cells[row]
    if not column.is_text and (number := _NUMBER.fullmatch(text)):
        below, digits, exponent = number.groups("")
        if exponent:
            digits = ("" if digits == "1" else rf"{digits}\times") + f"10^{{{int(exponent)}}}"
        text = f"${below}{digits}$"
    else:
        text = escaped(text)
    return "{*}" + text if row == column.marked else text


def _tabular(columns: Sequence[Column], rows: range) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in columns)}}}"
    yield r"\toprule"
    if any(column.label for column in columns):
        yield " & ".join(escaped(" ".join(column.label.split())) for column in columns) + r" \\"
        yield r"\midrule"
    for row in rows:
        yield " & ".join(_cell(column, row) for column in columns) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}\par\smallskip"


def _one_line_headings(view: Shown) -> Shown:
    """A tabular never wraps a heading, so none may be measured as if it did."""
    return view._replace(
        columns=[
            column._replace(label=column.label.replace(" ", "\N{NO-BREAK SPACE}")) for column in view.columns
        ]
    )


def _table(view: Shown) -> Iterator[str]:
    """A float, or where that would be taller than a page, tabulars that pages can break between."""
    count = len(view.columns[0].cells)
    pieces = [part.columns for part in parts(_one_line_headings(view), WIDTH)]
    floats = len(pieces) * (count + 2) <= _PAGE_ROWS
    title = escaped(view.title)
    yield r"\begin{table}[!htbp]\centering\small" if floats else r"\begin{center}\small"
    yield rf"\caption{{{title}}}\smallskip" if floats else rf"{title}\par\nopagebreak\smallskip"
    for columns in pieces:
        for start in range(0, max(count, 1), _PAGE_ROWS):
            yield from _tabular(columns, range(start, min(start + _PAGE_ROWS, count)))
    if view.caption:
        yield escaped(view.caption)
    yield r"\end{table}" if floats else r"\end{center}"


def _block(view: Shown) -> str:
    if view.columns:
        return "\n".join(_table(view))
    heading = rf"\textbf{{{escaped(view.title)}}}\quad " if view.title else ""
    return heading + escaped(view.caption)


def latex(views: Iterable[Shown]) -> str:
    body = "\n\n".join(_block(view) for view in views if view.columns or view.caption)
    definitions = [_RULES, FOREIGN_DEFINITION] if FOREIGN + "{" in body else [_RULES]
    return "\n".join([*definitions, "", body]) + "\n"
