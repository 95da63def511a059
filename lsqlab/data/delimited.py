"""Splitting the rows of a text file into cells, once its layout is known."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from lsqlab.data.columns import Column, TextColumn
from lsqlab.data.database import connect, on_disk
from lsqlab.data.formats import decimal_evidence, is_number, literal
from lsqlab.data.layout import Layout
from lsqlab.errors import LsqlabError
from lsqlab.machine.parallel import slices

# DuckDB lets an unclosed quote swallow the rest of a file. Meeting this blank quoted row, it fails instead.
_QUOTE_GUARD = '\n"\N{NO-BREAK SPACE}"\n'.encode()
_TOO_MANY = "more cells than the {} in the header. Put quotes around cells that hold the separator"
_TOO_FEW = "fewer cells than the {} in the header, so it is unclear which is missing. Write NA in its place"
_VISIBLE = r"'[^\s\x{a0}]'"


def text_columns(layout: Layout, indices: Sequence[int], label: str) -> list[Column]:
    database, every = connect(), [f"c{j}" for j in range(len(layout.names))]
    chosen = [every[j] for j in indices]
    # A short row that ends in a note has only left the note out. Among numbers, any cell may be the lost one.
    ends = [row[-1] for row in layout.sample if len(row) == len(every)]
    risky = " AND ".join(f"{name} IS NOT NULL" for name in chosen) if any(map(is_number, ends)) else "false"
    short = f"{every[-1]} IS NULL AND ({'true' if layout.aligned else risky})"
    spare = [f"c{len(every) + j}" for j in range(max(2, max(map(len, layout.sample)) - len(every)))]
    long = f"{spare[0]} IS NOT NULL AND regexp_matches(concat({', '.join(spare)}), {_VISIBLE})"
    _load(
        database,
        layout,
        every + spare,
        [*dict.fromkeys(chosen), f"{short} AS short", f"{long} AS long"],
        label,
    )
    if ragged := database.execute(
        "SELECT rowid, long FROM cells WHERE short OR long ORDER BY 1 LIMIT 1"
    ).fetchone():
        problem = (_TOO_MANY if ragged[1] else _TOO_FEW).format(len(every))
        raise LsqlabError(f"{label}, line {layout.line_of(ragged[0])}: {problem}.")
    decimal = decimal_evidence(cell for row in layout.sample[:200] for cell in row[:100])
    return [TextColumn(database, name, decimal, layout.separator) for name in chosen]


def _load(database: Any, layout: Layout, every: list[str], selected: list[str], label: str) -> None:
    """Make the table `cells` of the rows that are not blank. A cell past the end of its row is NULL."""
    import duckdb

    body, quoted, first = layout.body, '"' in layout.body, selected[0]
    pieces = (body[part].encode() for part in slices(len(body), 2**18))
    with on_disk(chain(pieces, [_QUOTE_GUARD * quoted])) as path:
        try:
            database.execute(f"""
                CREATE TEMP TABLE cells AS SELECT {", ".join(selected)}
                FROM read_csv(
                    {path}, auto_detect = false, header = false, columns = {dict.fromkeys(every, "VARCHAR")},
                    delim = {literal(layout.separator)}, quote = '"', escape = '"', parallel = {not quoted},
                    null_padding = true, nullstr = chr(30))
                WHERE CASE WHEN {first} >= '!' AND {first} < '~' THEN true
                    ELSE regexp_matches(concat({", ".join(every)}), {_VISIBLE}) END""")
        except duckdb.InvalidInputException as error:
            line = re.search(r"on Line: (\d+)", str(error))
            place = f"{label}, line {layout.lines_above + int(line[1])}" if line else label
            problem = 'a quote (") is not closed, or the line is damaged. Correct it'
            if "Expected Number of Columns" in str(error):
                problem = _TOO_MANY.format(len(layout.names))
            raise LsqlabError(f"{place}: {problem}.") from None
