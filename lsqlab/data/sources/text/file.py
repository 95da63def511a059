"""A text file: its layout is found in the first lines, and then its blocks are read in turn."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
from lsqlab.config.keys import MAX_N, Settings
from lsqlab.data.cells import Cells, from_texts
from lsqlab.data.layout.dialect import find_dialect, last_stated_line
from lsqlab.data.layout.records import records, split_lines, starts_as_comment
from lsqlab.data.sources.grid import Grid
from lsqlab.data.sources.streams import Block
from lsqlab.data.sources.text import quick
from lsqlab.data.sources.text.gathering import Gathered
from lsqlab.data.sources.text.plan import plan_for
from lsqlab.data.sources.text.rows import Rows
from lsqlab.errors import LsqlabError, quoted
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads

QUICK_BYTES = 2**17  # a smaller block is read in less time than Arrow takes to load
_HEAD_ROWS, _HEAD_BYTES = 30, 2**26  # the layout is sought in so many rows, if they come within the bytes
_MOST_ROWS = 10 * MAX_N  # more than a fit takes, since `where` may keep a part
_SPARE = 1.2  # later rows may be shorter than the first
_BLOCKS_PER_CHECK = 32  # of the free memory, which takes a while to find
_CONTROLS = bytes([*range(9), *range(14, 26)])
_CONTROL_SHARE = 0.05  # of the bytes; random bytes have 0.08, and UTF-16 without its mark 0.5
_USUAL_DECIMAL = {";": "comma", "\t": None}  # between any others, it is a point


def _head(blocks: Iterator[Block], after: int) -> tuple[bytes, list[str], bool]:
    """The first block, or as many as reach some way into the data; their lines; and whether that is all."""
    content, lines, rows = b"", list[str](), 0
    for block in blocks:
        content += block.content
        more = split_lines(decode(block.content))
        rows += sum(bool(line) and not starts_as_comment(line) for line in more[max(after - len(lines), 0) :])
        lines += more
        if block.is_last or rows >= _HEAD_ROWS or (len(content) > _HEAD_BYTES and len(lines) > after):
            break
    return content, lines, block.is_last


def _require_text(content: bytes, label: str) -> None:
    if len(content) - len(content.translate(None, _CONTROLS)) > len(content) * _CONTROL_SHARE:
        raise LsqlabError(
            f"{label}: this is not text, a workbook or Parquet. Unpack it or save it as CSV; "
            "or give its `encoding`, such as utf-16-le."
        )


def _is_large(block: Block) -> bool:
    """Enough to repay loading Arrow. The last never is, as footnotes are sought in it."""
    return len(block.content) >= QUICK_BYTES and not block.is_last


class TextFile(Grid):
    def __init__(
        self, label: str, blocks: Iterator[Block], size: int, wanted: Collection[str], settings: Settings
    ) -> None:
        """`size` is the file's length in bytes, or 0 if that is not known."""
        content, self.head, self.ended = _head(blocks, last_stated_line(settings))
        self.growth = _SPARE * size / max(len(content), 1)  # rows to make room for, for each in the head
        _require_text(content, label)
        layout, self.is_comment = find_dialect(self.head, wanted, settings)
        super().__init__(label, layout, settings)
        self.blocks, self.decimal = blocks, _USUAL_DECIMAL.get(self.layout.separator, "point")
        self.is_utf_8 = not self.layout.header or self.layout.header.record.text.encode().strip() in content
        first = self.layout.first
        below = records(self.head[first - 1 :], first, self.layout.separator, self.is_comment)
        self.start(below)
        self.lines: list[Sequence[int] | Array] = []  # of the rows of each block
        self.count, self.end = 0, content[-1:]  # the rows so far, and the last byte

    def no_column(self, name: str) -> str:
        if self.is_utf_8:
            return super().no_column(name)
        if name.isascii():
            advice = "The header is not UTF-8, and was read as Windows-1252; see `encoding`."
            return f"{super().no_column(name)}\n{advice}"
        return (
            f"{self.label}: no column {quoted(name)}, and the header is not UTF-8. "
            "Name the file's codec with `encoding`, such as gbk, shift_jis or cp1251; "
            "or give columns by position, as column1, column2, ..."
        )

    def place(self, row: int) -> str:
        for lines in self.lines:
            if row < len(lines):
                break
            row -= len(lines)
        return f"line {lines[row]}"

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        rows = Rows(self, self.is_comment, max(indices, default=0))
        top = self._by_the_rules(rows, self.head[self.layout.first - 1 :], indices, self.ended)
        first = list(map(from_texts, top))
        gathered = [Gathered(min(int(self.count * self.growth), MAX_N)) for _ in indices]
        rest = () if self.ended else self._rest(rows, dict(zip(indices, first)), as_text)
        for columns in chain([first], rest):
            for column, cells in zip(gathered, columns):
                column.add(cells)
            if len(self.lines) % _BLOCKS_PER_CHECK == 0:
                self._require_room(len(indices))
        if self.end not in b"\r\n":
            rows.require_ending()
        self.finish(list(self.lines[-1]), self.count)
        rows.note_comments()
        return [column.cells() for column in gathered]

    def _require_room(self, columns: int) -> None:
        if self.count > _MOST_ROWS:
            raise LsqlabError(
                f"{self.label}: has more than {_MOST_ROWS:,} rows. Give a part of it with `lines`."
            )
        require_memory(self.count * columns, f"Reading {self.label}", "Use fewer columns, or fewer `lines`.")

    def _rest(self, rows: Rows, first: dict[int, Cells], as_text: Collection[int]) -> Iterator[list[Cells]]:
        """The blocks after the head. Threads try each the quick way, ahead of the one that is due."""
        plan = plan_for(self.layout.separator, len(self.names), first, as_text, self.settings)

        def attempt(block: Block) -> tuple[Block, quick.Parsed | None]:
            return block, quick.read_block(block.content, plan) if _is_large(block) else None

        for block, parsed in on_threads(attempt, self.blocks):
            if rows.are_over:
                return
            self.end = block.content[-1:]
            if parsed and (lines := rows.vouch_for(parsed.lines)) is not None:
                self._place(lines)
                yield parsed.columns
                continue
            texts = self._by_the_rules(rows, split_lines(decode(block.content)), list(first), block.is_last)
            yield quick.from_split(texts, plan) if _is_large(block) else list(map(from_texts, texts))

    def _by_the_rules(
        self, rows: Rows, lines: list[str], indices: Sequence[int], is_last: bool
    ) -> list[list[str]]:
        columns, found = {j: list[str]() for j in indices}, list[int]()
        for row, (line, cells, *_) in enumerate(rows.among(lines, is_last), self.count):
            self.marks.remember(row, cells)
            found.append(line)
            for j, column in columns.items():
                column.append(cells[j] if j < len(cells) else "")
        unbroken = range(found[0], found[-1] + 1) if found else range(0)  # which takes no memory
        self._place(unbroken if len(unbroken) == len(found) else found)
        return list(columns.values())

    def _place(self, lines: Sequence[int] | Array) -> None:
        self.lines.append(lines)
        self.count += len(lines)
