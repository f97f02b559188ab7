"""Tables as people and platforms save them, and as a spreadsheet must get them."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from course_tools.project import CourseError

MAX_BYTES = 50 * 2**20
_MAX_TITLE_ROWS = 20
_FORMULA = re.compile(r"\s*[=+@-]")


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    # As long as the header. Empty ones are left out.
    rows: list[list[str]]
    # For each row, its place in the file.
    lines: list[int]
    separator: str = ","
    encoding: str = "utf-8"
    newline: str = "\r\n"
    mark: str = ""

    def column(self, *names: str) -> int | None:
        """The first column with one of these headings, whatever its case, blanks and punctuation."""
        headings = [plain(each) for each in self.header]
        return next((headings.index(plain(name)) for name in names if plain(name) in headings), None)

    def values(self, *names: str) -> list[str]:
        at = self.column(*names)
        return ["" if at is None else row[at] for row in self.rows]

    def encode(self, rows: Iterable[Iterable[str]]) -> bytes:
        """Other rows, saved in the way that these were."""
        text = io.StringIO(self.mark)
        text.seek(0, io.SEEK_END)
        csv.writer(text, delimiter=self.separator, lineterminator=self.newline).writerows(rows)
        return text.getvalue().encode(self.encoding)


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def read(path: Path, fits: Callable[[Table], bool]) -> Table | None:
    """The first reading of the file that `fits`: by any usual separator, and from any row that may be the header."""
    if not path.is_file():
        raise CourseError(f"There is no file {path}: name the one that you downloaded or saved.")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(
            f"{path} has more than {MAX_BYTES >> 20} MB, which no list of a class has: name another file."
        )
    for rows, form in _readings(path):
        stripped = ([cell.strip() for cell in row] for row in rows)
        filled = [(line, row) for line, row in enumerate(stripped, 1) if any(row)]
        for at, (_, header) in enumerate(filled[:_MAX_TITLE_ROWS]):
            body = [(line, row) for line, row in filled[at + 1 :] if row != header]
            even = [(row + [""] * len(header))[: len(header)] for _, row in body]
            table = Table(path, header, even, [line for line, _ in body], **form)
            if fits(table):
                for line, row in body:
                    if any(row[len(header) :]):
                        raise CourseError(
                            f"Row {line} of {path.name} has more cells than its header: put quotes around any cell "
                            f"with a {table.separator!r} in it."
                        )
                return table
    return None


def _readings(path: Path) -> list[tuple[list[list[str]], dict[str, str]]]:
    content = path.read_bytes()
    if content.startswith(b"PK"):
        return [(rows, {}) for rows in _worksheets(path, content)]
    from charset_normalizer import from_bytes

    found = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"], language_threshold=2).best()
    if found is None or "\0" in str(found):
        raise CourseError(f"{path.name} is neither text nor an .xlsx workbook: save it as one of those.")
    text, encoding = str(found).removeprefix("\ufeff"), found.encoding
    if encoding == "utf_16":
        encoding = "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    form = {"encoding": encoding, "newline": "\r\n" if "\r\n" in text else "\n", "mark": "\ufeff" * found.bom}
    csv.field_size_limit(MAX_BYTES)
    return [
        (list(csv.reader(io.StringIO(text, newline=""), delimiter=each)), form | {"separator": each})
        for each in sorted(",;\t|", key=text[:2000].count, reverse=True)
    ]


def _worksheets(path: Path, content: bytes) -> list[list[list[str]]]:
    import openpyxl

    def text(cell: openpyxl.cell.Cell) -> str:
        value = int(cell.value) if isinstance(cell.value, float) and cell.value.is_integer() else cell.value
        # A format of zeros is how a spreadsheet shows the id 00123.
        width = len(cell.number_format) if isinstance(value, int) and set(cell.number_format) == {"0"} else 0
        return "" if value is None else str(value).zfill(width)

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist()) > 4 * MAX_BYTES:
            raise ValueError("it is too large")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        return [[[text(cell) for cell in row] for row in sheet.iter_rows()] for sheet in book.worksheets]
    except Exception as error:
        raise CourseError(
            f"{path.name} cannot be read as an .xlsx workbook ({error}): save it as that or as CSV."
        ) from None


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 6) + 0:.6f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """A spreadsheet would compute a text that starts like a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write(rows: Iterable[Iterable[str | float | None]]) -> bytes:
    """CSV in which text stays text and numbers stay numbers. Without the byte order mark, Excel garbles accents."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [as_text(cell) if isinstance(cell, str) else number(cell) for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", errors="replace")
