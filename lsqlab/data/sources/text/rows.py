"""The rules for the lines below the header: which are rows, which are comments, and which are faults."""

from collections.abc import Callable, Iterator, Sequence

from lsqlab.arrays import Array
from lsqlab.data.layout.dialect import may_be_labelled_row
from lsqlab.data.layout.doubts import has_lost_decimals
from lsqlab.data.layout.records import Record, is_spaced, records, starts_as_comment
from lsqlab.data.layout.shape import is_value
from lsqlab.data.sources.grid import Grid
from lsqlab.data.sources.text.tidying import Lines
from lsqlab.errors import LsqlabError, counted, quoted
from lsqlab.notes import Routine

_MAX_CELL_LINES = 200_000  # after which a quote counts as never closed


class Rows:
    """It is given the lines block by block, in order. `reach` is the last column that is used."""

    def __init__(self, grid: Grid, is_comment: Callable[[str], bool], reach: int) -> None:
        self.grid, self.layout, self.is_comment, self.reach = grid, grid.layout, is_comment, reach
        self.next_line = self.layout.first
        self.unfinished: list[str] = []  # the lines of a row that ended inside a quote
        self.latest: Record | None = None
        self.comments = self.commented_rows = self.short_rows = 0

    @property
    def are_over(self) -> bool:
        return self.grid.last is not None and self.next_line > self.grid.last

    def among(self, lines: list[str], is_last: bool) -> Iterator[Record]:
        """The rows among the next lines. One by one, as the collector would keep visiting a list of them."""
        rows, width = self._split(self.unfinished + lines, is_last), len(self.grid.names)
        for row in self.grid.without_footnotes(list(rows)) if is_last else rows:
            if len(row.cells) != width or row.fault:
                self._require_whole(row)
            yield row
            self.latest = row

    def vouch_for(self, block: Lines) -> Sequence[int] | Array | None:
        """The line of each row that was read the quick way; None if the block must be split after all."""
        lines, last = range(self.next_line, self.next_line + block.total), self.grid.last
        if self.unfinished or (last is not None and lines.stop > last):
            return None
        unusual = [
            next(records([text], lines[at], self.layout.separator, self.is_comment))
            for at, text in block.unusual
        ]
        marked = [record for record in unusual if starts_as_comment(record.text)]
        if any(not each.is_comment or may_be_labelled_row(each, self.layout) for each in marked):
            return None
        for record in unusual:
            if record.is_comment:
                self._count(record)
            else:
                self._require_whole(record)
        self.next_line = lines.stop
        return lines if block.rows is None else block.rows + lines.start

    def require_ending(self) -> None:
        """For a file that has no line break at its end, as when a logger or a download was stopped."""
        row = self.latest
        if row is None or self.grid.last or row.line + 1 < self.next_line or len(row.cells) - 1 != self.reach:
            return
        is_short = len(row.cells) < self.layout.shape.width
        if (is_short and self.short_rows == 1) or (
            not is_short and has_lost_decimals(row, self.layout.shape)
        ):
            raise LsqlabError(
                f"{self.grid.label}, line {row.line}: the file ends in {quoted(row.cells[-1])}, and may have "
                f"been cut off. Leave the line out with `--lines {self.layout.first},{row.line - 1}`; "
                "or if it is whole, add a line break after it."
            )

    def note_comments(self) -> None:
        skipped = f"Skipped {counted(self.comments, 'comment line')} among the data"
        if self.commented_rows:
            self.grid.note(f"{skipped}, of which {self.commented_rows:,} would otherwise be rows.")
        elif self.comments:
            self.grid.note(Routine(f"{skipped}."))

    def _split(self, lines: list[str], is_last: bool) -> Iterator[Record]:
        """A row that ends inside a quote waits for the next block."""
        first, self.unfinished = self.next_line, []
        self.next_line += len(lines)
        for record in records(lines, first, self.layout.separator, self.is_comment):
            if self.grid.last is not None and record.line > self.grid.last:
                return
            if record.fault == "open" and not is_last and self.next_line - record.line < _MAX_CELL_LINES:
                self.next_line, self.unfinished = record.line, lines[record.line - first :]
                return
            if not record.is_comment:
                yield record
            elif may_be_labelled_row(record, self.layout):
                self._require_lines(record)
                yield record
            else:
                self._count(record)

    def _require_lines(self, doubtful: Record) -> None:
        """Only `lines` says that such as `#12,3,4` is a row."""
        if not self.grid.settings.lines:
            raise LsqlabError(
                f"{self.grid.label}, line {doubtful.line}: {quoted(doubtful.cells[0])} may be a row's label, "
                f"or the start of a comment. To read such rows, give `--lines {self.layout.first}`. "
                "To skip one, start it with `# `."
            )

    def _count(self, comment: Record) -> None:
        self.comments += 1
        bare = [comment.cells[0].lstrip("#% "), *comment.cells[1:]] if comment.cells else []
        names, header = list(filter(None, bare)), self.grid.names
        if names != header and len(names) == len(header) > 1 and self._may_rename(names):
            raise LsqlabError(
                f"{self.grid.label}, line {comment.line}: this comment names the columns in another order, "
                "or other columns. Read one part at a time, with `header` and `lines`."
            )
        if self.layout.shape.is_row(comment._replace(cells=bare)):
            self.commented_rows += 1

    def _may_rename(self, names: list[str]) -> bool:
        """Under a header that is a comment too, one name in its old place is enough."""
        header = self.layout.header
        is_like = bool(header and header.record.is_comment) and any(map(str.__eq__, names, self.grid.names))
        return sorted(names) == sorted(self.grid.names) or (is_like and not any(map(is_value, names)))

    def _require_whole(self, row: Record) -> None:
        width = len(self.grid.names)
        self.short_rows += len(row.cells) < self.layout.shape.width
        if row.fault:
            problem = 'a quote (") is not closed. Correct it'
        elif self._is_too_long(row.cells):
            problem = (
                f"more cells than the {width} in the header. Put quotes around cells that hold the separator"
            )
        elif self._is_too_short(row.cells):
            problem = f"fewer cells than the {width} in the header. Write NA in the place of the missing one"
        else:
            return
        advice = "or leave the line out with `lines`"
        if row.line == self.layout.first and self.layout.header and not row.fault:
            advice += f". To give columns by position, use `--header 0 --lines {row.line}`"
        raise LsqlabError(f"{self.grid.label}, line {row.line}: {problem}, {advice}.{self.grid.preview()}")

    def _is_too_long(self, cells: list[str]) -> bool:
        """A long row that ends empty may have been pushed along, if other rows end empty too."""
        shape, width = self.layout.shape, len(self.grid.names)
        if any(cells[width:]):
            return True
        is_long = len(cells) > max(width, shape.width) and any(cells[self.reach + 1 :])
        return is_long and not all(any(each.cells[width - 1 :]) for each in shape.rows)

    def _is_too_short(self, cells: list[str]) -> bool:
        """A short row may leave out notes at its end. Among numbers, any cell may be the lost one."""
        width = len(self.grid.names)
        among_numbers = self.reach < len(cells) and width - 1 in self.layout.shape.numeric
        return len(cells) < width and (among_numbers or is_spaced(self.layout.separator))
