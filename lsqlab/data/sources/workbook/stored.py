"""What calamine does not tell of an xlsx file: which cells are formulas, and the number behind a time."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

# A sheet is searched, not parsed, so that only the used columns cost any time in Python.
_CELL = rb'<c r="(%s)(\d+)"[^>]*(?<!/)>(<f[ >].*?)?(?:<v>([^<]*)</v>|<v ?/>)?</c>'


class Cell(NamedTuple):
    line: int
    column: int
    value: bytes
    is_formula: bool


def _letters(column: int) -> bytes:
    """A for 0, and AA for 26."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else b"") + bytes([ord("A") + last])


class Stored:
    """One sheet. Of any other kind of workbook, it knows no cell."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        try:
            self.archive = ZipFile(file)
            book = fromstring(self.archive.read("xl/workbook.xml"))
            links = fromstring(self.archive.read("xl/_rels/workbook.xml.rels"))
        except (BadZipFile, KeyError, ParseError):
            self.paths, self.is_from_a_program = list[str](), False
            return
        sheets = (each.attrib for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
        keys = [value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")]
        targets = tuple(link.get("Target", "") for link in links if link.get("Id") in keys)
        self.paths = [path for path in self.archive.namelist() if f"/{path}".endswith(targets)]
        self.is_from_a_program = any(each.get("fullCalcOnLoad") for each in book.iterfind("{*}calcPr"))

    def cells(self, columns: Iterable[int]) -> Iterator[Cell]:
        """Those that hold a value or a formula."""
        named = {_letters(column): column for column in columns}
        for path in self.paths if named else ():
            for found in re.finditer(_CELL % b"|".join(named), self.archive.read(path), re.DOTALL):
                yield Cell(int(found[2]), named[found[1]], found[4] or b"", bool(found[3]))

    def uncalculated(self, columns: Iterable[int]) -> list[Cell]:
        """A program that writes formulas leaves them empty, or 0, for a spreadsheet to work out."""
        formulas = [cell for cell in self.cells(columns if self.is_from_a_program else ()) if cell.is_formula]
        calculated = {cell.column for cell in formulas if cell.value not in (b"", b"0")}
        return [cell for cell in formulas if cell.column not in calculated]
