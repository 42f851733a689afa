"""Delimited text as people save it: any separator, decimal commas, empty rows, a title above the header."""

import codecs
import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, from_cell, read_bytes

SIZE_LIMIT = 2_000_000_000
COLUMN_LIMIT = 5000

IsHeader = Callable[[list[str]], bool]

_SEPARATORS = "\t;,| "
_HEAD_BYTES, _HEAD_LINES = 400_000, 200
_MISSING = ["", ".", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "undefined", "undefinednull"]
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
# 1,234 may be a thousand or a fraction. 0,234 and 1,23 can only be fractions.
_SURE_FRACTION = (
    r"^[-+]?(\d*{0}(\d{{1,2}}|\d{{4,}})|(0?|\d{{4,}}){0}\d+|\d{{1,3}}({1}\d{{3}})+{0}\d+)([eE].*)?$"
)
_SURE = {",": _SURE_FRACTION.format(",", r"\."), ".": _SURE_FRACTION.format(r"\.", ",")}


def name_key(name: str) -> str:
    """A column's name without case, spaces or punctuation, so that `Gaze X` equals `gaze_x`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_utf8(path: PathLike, limit: int = SIZE_LIMIT) -> bytes:
    """A text file as UTF-8, without a byte order mark."""
    data = read_bytes(path, limit)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\0" in data[:4096]:
        raise AttentionViewerError(
            f"{path} is not a text file. Save or export it as CSV or tab-separated text."
        )
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if b"\n" in data[:_HEAD_BYTES] else data.replace(b"\r", b"\n")


def split_rows(
    data: bytes | memoryview, separator: str, width: int, columns: Iterable[int], quote: str | None
) -> pl.DataFrame:
    """Some of the first `width` cells of each line as text, with the line's offset from 1 in `line`."""
    header = separator.join(map(str, range(width))).encode()
    return pl.read_csv(
        b"\n".join([header, data]),
        separator=separator,
        columns=[str(column) for column in columns],
        quote_char=quote,
        infer_schema=False,
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
    ).with_row_index("line", 1)


@dataclass(frozen=True)
class Layout:
    """A table's shape, known from its first lines. Without a header the columns are named 1, 2 and so on."""

    path: PathLike
    names: list[str]
    first_rows: list[list[str]]
    is_recognised: bool
    separator: str
    lines_above: int
    has_quotes: bool
    body: bytes | memoryview = field(repr=False)

    def find(self, *aliases: str) -> str | None:
        """The column, as the file spells it, that goes by the first of `aliases` present."""
        for alias in aliases:
            found = self._by_key.get(name_key(alias), [])
            if len(found) > 1 and found.count(alias) != 1:
                raise AttentionViewerError(
                    f"{self.path} has {len(found)} columns named {alias!r}. Rename all but one."
                )
            if found:
                return alias if alias in found else found[0]
        return None

    def read(self, names: Iterable[str | None] | None = None) -> "Table":
        """The rows that hold anything. Leaving out columns makes a wide file much quicker to read."""
        wanted = set(self.names if names is None else names)
        places = {name: str(place) for place, name in enumerate(self.names) if name in wanted}
        beyond = len(self.names)
        columns = [*map(int, places.values()), beyond]
        if (
            len(columns) > 30
            and len(columns) * len(re.findall(rb"\n", self.body)) > 10 * len(self.body) + 10**6
        ):
            raise AttentionViewerError(f"{self.path} has far more columns than its rows fill.")
        try:
            cells = split_rows(self.body, self.separator, beyond + 1, columns, '"')
        except pl.exceptions.PolarsError as error:
            raise AttentionViewerError(f"{self.path} has a quotation mark that is never closed.") from error
        self._refuse_swallowed_rows(len(cells))
        cells = cells.with_columns(pl.col("line") + self.lines_above)
        overlong = cells.filter(pl.col(str(beyond)).str.strip_chars() != "")
        if overlong.height:
            raise AttentionViewerError(
                f"{self.path}, line {overlong['line'][0]}: the row has more cells than the table has columns."
            )
        if places:
            cells = cells.with_columns(_stripped(cells[place]) for place in places.values())
            is_filled = pl.any_horizontal(pl.col(place) != "" for place in places.values())
            is_header = pl.all_horizontal(pl.col(place).eq_missing(name) for name, place in places.items())
            cells = cells.filter(is_filled & ~(is_header & self.is_recognised))
        return Table(self, cells["line"], {name: cells[place] for name, place in places.items()})

    def _refuse_swallowed_rows(self, count: int) -> None:
        """Two stray quotation marks would turn all the rows between them into one cell."""
        if self.has_quotes and (body := bytes(self.body)).count(b"\n") > count:
            row_marks = max(len(self.names) - 1, 1)
            for quoted in re.finditer(rb'"[^"]*"', body):
                if b"\n" in quoted[0] and quoted[0].count(self.separator.encode()) >= row_marks:
                    line = self.lines_above + body.count(b"\n", 0, quoted.start()) + 1
                    raise AttentionViewerError(f"{self.path}, line {line}: a quotation mark is not closed.")

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the first rows use, if they leave no doubt."""
        cells = pl.Series(list(chain.from_iterable(self.first_rows)), dtype=pl.String)
        return _decimal_mark(cells)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(name_key(name), []).append(name)
        return names


@dataclass(frozen=True)
class Table:
    """Columns of text by the file's own names, and each row's line in the file."""

    layout: Layout
    lines: pl.Series
    cells: dict[str, pl.Series]

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *aliases: str) -> str | None:
        return self.layout.find(*aliases)

    def where(self, keep: pl.Series) -> "Table":
        cells = {name: column.filter(keep) for name, column in self.cells.items()}
        return Table(self.layout, self.lines.filter(keep), cells)

    def text(self, name: str) -> pl.Series:
        """A column of names, null where empty, without the guard that `files.as_cell` adds."""
        column = self.cells[name]
        distinct = column.unique().drop_nulls()
        if distinct.str.contains("\ufffd", literal=True).any():
            self.refuse(name, column.str.contains("\ufffd"), "is not UTF-8 text. Save the file as CSV UTF-8")
        names = {cell: unicodedata.normalize("NFC", from_cell(cell)) or None for cell in distinct}
        changed = {cell: clean for cell, clean in names.items() if clean != cell}
        return column.replace(changed) if changed else column

    def numbers(self, name: str, required: bool = False) -> pl.Series:
        """A column as finite floats. Empty cells, NaN and the like are null, or an error if `required`."""
        column = self.cells[name]
        values = column.cast(pl.Float64, strict=False)
        if self.layout.decimal_mark == "," or values.null_count() > column.null_count():
            values = self._local_numbers(name)
        values = values.set(~values.is_finite().fill_null(True), None)
        if required:
            self.refuse(name, values.is_null(), "is not a number")
        return values

    def refuse(self, name: str, is_bad: pl.Series, fault: str) -> None:
        """Raise an error about the first row that `is_bad`, if there is one."""
        if is_bad.any():
            row = is_bad.arg_true()[0]
            cell = (self.cells[name][row] or "")[:60]
            raise AttentionViewerError(
                f"{self.layout.path}, line {self.lines[row]}: {cell!r} in column {name!r} {fault}."
            )

    def _local_numbers(self, name: str) -> pl.Series:
        column = self.cells[name]
        if column.str.contains("[\u2212\xa0\u202f]").any():
            column = column.str.replace_many({"\u2212": "-", "\xa0": "", "\u202f": ""})
        mark = _decimal_mark(column.head(5000)) or self.layout.decimal_mark
        if mark is None and column.str.contains(",", literal=True).any():
            mark = _decimal_mark(column)
            if mark is None:
                fault = "could have a decimal or a thousands comma. Save numbers with a decimal point"
                self.refuse(name, column.str.contains(r"^[-+]?\d+,\d+$"), fault)
        thousands = "." if mark == "," else ","
        plain = column
        if column.str.contains(thousands, literal=True).any():
            is_grouped = column.str.contains(
                rf"^[-+]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([^{thousands}\d]\d*)?$"
            )
            is_stray = column.str.contains(thousands, literal=True) & ~is_grouped & (column != ".")
            self.refuse(name, is_stray, "is not a number, or has another decimal mark than the rest")
            plain = column.str.replace_all(thousands, "", literal=True)
        if mark == ",":
            plain = plain.str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
        failed = self.where(values.is_null() & column.is_not_null())
        failed.refuse(name, ~failed.cells[name].str.to_lowercase().is_in(_MISSING), "is not a number")
        return values


def read_table(path: PathLike, is_header: IsHeader, expected: str = "", limit: int = SIZE_LIMIT) -> Table:
    """The table under the first row that `is_header` accepts. `expected` names its columns in messages."""
    layout = scan_table(path, read_utf8(path, limit), is_header)
    if not layout.is_recognised:
        found = ", ".join(layout.names[:12])[:200]
        raise AttentionViewerError(
            f"{path} has no header row with {expected or 'the columns needed'}. It has: {found}."
        )
    return layout.read()


def scan_table(path: PathLike, data: bytes, is_header: IsHeader) -> Layout:
    """Find the separator and the header. Where no row `is_header`, the table starts at its first full row."""
    lines = data[:_HEAD_BYTES].split(b"\n")
    if len(data) > _HEAD_BYTES:
        lines.pop()
    lines = lines[:_HEAD_LINES]
    texts = [line.decode(errors="replace").rstrip("\r") for line in lines]
    splits = {separator: [_cells(text, separator) for text in texts] for separator in _SEPARATORS}
    headers = (
        (separator, number)
        for separator, rows in splits.items()
        for number, row in enumerate(rows)
        if len(row) > 1 and is_header(row)
    )
    header = next(headers, None)
    separator, start = header or _first_full_row(path, splits)
    names = splits[separator][start]
    if len(names) > COLUMN_LIMIT:
        raise AttentionViewerError(f"{path} has more than the limit of {COLUMN_LIMIT:,} columns.")
    if header or not any(_NUMBER.fullmatch(name) for name in names):
        start += 1
    else:
        names = [str(number + 1) for number in range(len(names))]
    body: bytes | memoryview = memoryview(data)[sum(len(line) + 1 for line in lines[:start]) :]
    if separator == " ":
        body = re.sub(rb"(?m)^ +| +(?= )", b"", body)
    rows = [row for row in splits[separator][start:] if any(row)]
    return Layout(path, names, rows, header is not None, separator, start, b'"' in data, body)


def _stripped(column: pl.Series) -> pl.Series:
    # Looking is several times quicker than stripping, and most columns need none.
    is_padded = any(column.str.starts_with(gap).any() or column.str.ends_with(gap).any() for gap in " \xa0")
    return column.str.strip_chars() if is_padded else column


def _cells(line: str, separator: str) -> list[str]:
    if separator not in line:
        return [line.strip()]
    try:
        row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _first_full_row(path: PathLike, splits: dict[str, list[list[str]]]) -> tuple[str, int]:
    for separator, rows in splits.items():
        widths = Counter(len(row) for row in rows if any(row))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        if width > 1:
            filled = [sum(map(bool, row)) if len(row) == width else 0 for row in rows]
            return separator, next(number for number, count in enumerate(filled) if 2 * count > max(filled))
    raise AttentionViewerError(f"{path} holds no table: it is empty, or has a single column.")


def _decimal_mark(cells: pl.Series) -> str | None:
    marks = [mark for mark, pattern in _SURE.items() if cells.str.contains(pattern).any()]
    return marks[0] if len(marks) == 1 else None
