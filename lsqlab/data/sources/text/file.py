"""A text file as a source. It is read once, block by block, and only the used columns are kept."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
from lsqlab.config.keys import MAX_N, Settings
from lsqlab.data.cells import Cells, from_texts
from lsqlab.data.layout.dialect import find_dialect, last_stated_line, may_be_labelled_row
from lsqlab.data.layout.records import NO_SEPARATOR, SPACES, Record, records, split_lines, starts_as_comment
from lsqlab.data.sources.grid import Grid
from lsqlab.data.sources.streams import Block
from lsqlab.data.sources.text import quick
from lsqlab.data.sources.text.gathering import Gathered
from lsqlab.data.sources.text.plan import plan_for
from lsqlab.errors import LsqlabError, counted, quoted
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads

QUICK_BYTES = 2**17  # a smaller block is read in less time than Arrow takes to load
_HEAD_ROWS, _HEAD_BYTES = 30, 2**26  # the layout is sought in so many rows, if they come within the bytes
_MOST_ROWS = 10 * MAX_N  # more than a fit takes, since `where` may keep a part
_SPARE = 1.2  # later rows may be shorter than the first
_BLOCKS_PER_CHECK = 32  # of the free memory, which takes a while to find
_CONTROLS = bytes([*range(9), *range(14, 26)])
_CONTROL_SHARE = 0.05  # of the bytes; random bytes have 0.08, and UTF-16 without its mark 0.5
_MAX_CELL_LINES = 200_000  # after which a quote counts as never closed
_USUAL_DECIMAL = {",": "point", ";": "comma", "|": "point", SPACES: "point", NO_SEPARATOR: "point"}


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
        self.blocks, self.decimal = blocks, _USUAL_DECIMAL.get(self.layout.separator)
        self.is_utf_8 = not self.layout.header or self.layout.header.record.text.encode().strip() in content
        first = self.layout.first
        below = records(self.head[first - 1 :], first, self.layout.separator, self.is_comment)
        self.show(below)
        self.lines: list[Sequence[int] | Array] = []  # of the rows of each block
        self.count = self.comments = self.commented_rows = 0
        self.next_line, self.unfinished = first, list[str]()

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
        first = self._by_the_rules(self.head[self.layout.first - 1 :], indices, self.ended)
        gathered = [Gathered(min(int(self.count * self.growth), MAX_N)) for _ in indices]
        for columns in chain([first], () if self.ended else self._rest(dict(zip(indices, first)), as_text)):
            for column, cells in zip(gathered, columns):
                column.add(cells)
            if len(self.lines) % _BLOCKS_PER_CHECK == 0:
                self._require_room(len(indices))
        self.finish(list(self.lines[-1]), self.count)
        if self.comments:
            rows = (
                f", of which {self.commented_rows:,} would otherwise be rows" if self.commented_rows else ""
            )
            self.note(
                f"Skipped {counted(self.comments, 'comment line')} among the data{rows}.",
                None if rows else "",
            )
        return [column.cells() for column in gathered]

    def _require_room(self, columns: int) -> None:
        if self.count > _MOST_ROWS:
            raise LsqlabError(
                f"{self.label}: has more than {_MOST_ROWS:,} rows. Give a part of it with `lines`."
            )
        require_memory(self.count * columns, f"Reading {self.label}", "Use fewer columns, or fewer `lines`.")

    def _rest(self, first: dict[int, Cells], as_text: Collection[int]) -> Iterator[list[Cells]]:
        """The blocks after the head. Threads try each the quick way, ahead of the one that is due."""
        plan = plan_for(self.layout.separator, len(self.names), first, as_text, self.settings)

        def attempt(block: Block) -> tuple[Block, quick.Parsed | None]:
            worthwhile = len(block.content) >= QUICK_BYTES and not block.is_last
            return block, quick.read_block(block.content, plan) if worthwhile else None

        for block, parsed in on_threads(attempt, self.blocks):
            if self.last is not None and self.next_line > self.last:
                return
            if parsed and self._accept(parsed, max(first)):
                yield parsed.columns
            else:
                yield self._by_the_rules(split_lines(decode(block.content)), list(first), block.is_last)

    def _accept(self, parsed: quick.Parsed, reach: int) -> bool:
        """Count a block's lines, unless its place or a seeming comment calls for the rules."""
        lines, separator = range(self.next_line, self.next_line + parsed.lines), self.layout.separator
        if self.unfinished or (self.last is not None and lines.stop > self.last):
            return False
        unusual = [
            next(records([text], lines[at], separator, self.is_comment)) for at, text in parsed.unusual
        ]
        comments = [record for record in unusual if starts_as_comment(record.text)]
        if any(not each.is_comment or may_be_labelled_row(each, self.layout) for each in comments):
            return False
        for record in unusual:
            if record.is_comment:
                self._count(record)
            else:
                self._require_whole(record, reach)
        self.lines.append(lines if parsed.rows is None else parsed.rows + lines.start)
        self.next_line, self.count = lines.stop, self.count + len(self.lines[-1])
        return True

    def _by_the_rules(self, lines: list[str], indices: Sequence[int], is_last: bool) -> list[Cells]:
        rows = list(self._rows(self.unfinished + lines, is_last))
        rows = self.without_footnotes(rows) if is_last else rows
        width, reach = len(self.names), max(indices, default=0)
        for row in rows:
            if len(row.cells) != width or row.fault:
                self._require_whole(row, reach)
        self.remember(rows, self.count)
        unbroken = range(rows[0].line, rows[-1].line + 1) if rows else range(0)  # which takes no memory
        self.lines.append(unbroken if len(unbroken) == len(rows) else [row.line for row in rows])
        self.count += len(rows)
        return [from_texts(row.cells[j] if j < len(row.cells) else "" for row in rows) for j in indices]

    def _rows(self, lines: list[str], is_last: bool) -> Iterator[Record]:
        """The rows among the next lines. One that ends inside a quote waits for the next block."""
        first, self.unfinished = self.next_line, []
        self.next_line += len(lines)
        for record in records(lines, first, self.layout.separator, self.is_comment):
            if self.last is not None and record.line > self.last:
                return
            if record.fault == "open" and not is_last and self.next_line - record.line < _MAX_CELL_LINES:
                self.next_line, self.unfinished = record.line, lines[record.line - first :]
                return
            if not record.is_comment or self._is_row_after_all(record):
                yield record

    def _is_row_after_all(self, comment: Record) -> bool:
        if may_be_labelled_row(comment, self.layout):
            if self.settings.lines:
                return True
            raise LsqlabError(
                f"{self.label}, line {comment.line}: {quoted(comment.cells[0])} may be a row's label, "
                f"or the start of a comment. To read such rows, give `--lines {self.layout.first}`. "
                "To skip one, start it with `# `."
            )
        self._count(comment)
        return False

    def _count(self, comment: Record) -> None:
        self.comments += 1
        bare = [comment.cells[0].lstrip("#% "), *comment.cells[1:]] if comment.cells else []
        names = list(filter(None, bare))
        if names != self.names and len(names) > 1 and sorted(names) == sorted(self.names):
            raise LsqlabError(
                f"{self.label}, line {comment.line}: this comment names the columns in another order. "
                "Read one part at a time, with `header` and `lines`."
            )
        if self.layout.shape.is_row(comment._replace(cells=bare)):
            self.commented_rows += 1

    def _require_whole(self, row: Record, reach: int) -> None:
        """A short row may leave out notes at its end. Among numbers, any cell may be the lost one.

        A long row that ends empty may have been pushed along, if other rows end empty too.
        """
        shape, width, count = self.layout.shape, len(self.names), len(row.cells)
        among_numbers = reach < count and width - 1 in shape.numeric
        is_long = count > max(width, shape.width) and any(row.cells[reach + 1 :])
        if row.fault:
            problem = 'a quote (") is not closed. Correct it'
        elif any(row.cells[width:]) or (
            is_long and not all(any(each.cells[width - 1 :]) for each in shape.rows)
        ):
            problem = (
                f"more cells than the {width} in the header. Put quotes around cells that hold the separator"
            )
        elif count < width and (among_numbers or self.layout.separator == SPACES):
            problem = f"fewer cells than the {width} in the header. Write NA in the place of the missing one"
        else:
            return
        advice = "or leave the line out with `lines`"
        raise LsqlabError(f"{self.label}, line {row.line}: {problem}, {advice}.{self.preview()}")
