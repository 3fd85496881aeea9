"""Reads a CSV file as a program, a person or a spreadsheet saved it."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from math import isfinite
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple, TextIO

from gazehatch.schemas.errors import BadInput

MAX_CSV_BYTES = 128 * 2**20
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
GROUP_SPACES = " \u00a0\u202f'\u2019"
COLUMN_NUMBER = re.compile(r"#[1-9]\d{0,3}")


class MissingColumn(BadInput):
    """No line of the file has all the headings that were asked for."""


class Header(NamedTuple):
    separator: str
    positions: dict[str, int]
    width: int
    line: int


@dataclass(frozen=True, slots=True)
class CsvRow:
    line: int
    cells: dict[str, Any]
    """Text, or for a numeric column a float, with None for an empty cell."""


def normal_name(heading: str) -> str:
    """`Time (ms)` and `time_ms` name the same column."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", heading).casefold()))


def read_rows(
    path: Path,
    text_columns: Sequence[str],
    number_columns: Sequence[str],
    *,
    optional: Collection[str] = (),
    no_number: Collection[str] = (),
    others: bool = False,
) -> list[CsvRow]:
    """Cells are keyed by the names asked for. If all of those are like `#2`, the file has no header.

    The `optional` columns may be absent, `no_number` has the words that stand for an empty number, and `others` adds
    the remaining columns as text.
    """
    if path.stat().st_size > MAX_CSV_BYTES:
        raise BadInput(f"{path.name} is larger than {MAX_CSV_BYTES >> 20} MiB. Split the recording into several.")
    wanted = list(dict.fromkeys([*text_columns, *number_columns]))
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if all(COLUMN_NUMBER.fullmatch(name) for name in wanted):
                header = _numbered_columns(path.name, file, wanted)
            else:
                header = _find_header(path.name, file, wanted, optional, others)
            reader = csv.reader(file, delimiter=header.separator, skipinitialspace=True)
            rows = list(_read_cells(path.name, reader, header))
    except UnicodeDecodeError as error:
        raise BadInput(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise BadInput(f"{path.name} is not a CSV file: {error}.") from error
    if not rows:
        raise BadInput(f"{path.name} has no rows under its header.")
    numbers = [name for name in dict.fromkeys(number_columns) if name in header.positions]
    _parse_numbers(path.name, rows, numbers, header.separator, no_number)
    return rows


def _find_header(
    file_name: str, lines: Iterator[str], wanted: Sequence[str], optional: Collection[str], others: bool
) -> Header:
    required = [name for name in wanted if name not in optional]
    closest: tuple[list[str], list[str]] = required, []
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for separator in SEPARATORS:
            headings = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
            found = {name: _positions_of(name, headings) for name in wanted}
            if missing := [name for name in required if not found[name]]:
                closest = min(closest, (missing, headings), key=lambda each: (len(each[0]), -len(each[1])))
                continue
            if repeated := [name for name in wanted if len(found[name]) > 1]:
                raise BadInput(f"{file_name} has two columns named {repeated[0]}. Remove one.")
            positions = {name: at[0] for name, at in found.items() if at}
            rest = {each: at for at, each in enumerate(headings) if others and each and at not in positions.values()}
            return Header(separator, rest | positions, len(headings), number)
    missing, headings = closest
    has = shorten(", ".join(filter(None, headings)), 400, placeholder=" ...") or "nothing"
    raise MissingColumn(
        f"{file_name} has no column {', '.join(missing)}. It needs {', '.join(required)}, and has: {has}."
    )


def _positions_of(name: str, headings: list[str]) -> list[int]:
    """An exact match wins, since PsychoPy may write both `dot.x` and `dot_x`."""
    exact = [at for at, heading in enumerate(headings) if heading == name]
    normal = normal_name(name)
    return exact or [at for at, heading in enumerate(headings) if normal and normal_name(heading) == normal]


def _numbered_columns(file_name: str, file: TextIO, wanted: Sequence[str]) -> Header:
    first = next((line for line in file if line.strip()), "")
    file.seek(0)
    # Commas come last, since between other separators they are decimal marks.
    separator = next((each for each in SEPARATORS[::-1] if each in first), " ")
    width = len(next(csv.reader([first], delimiter=separator), []))
    if beyond := [name for name in wanted if int(name[1:]) > width]:
        raise BadInput(f"{file_name} has no column {beyond[0]}: its first row has {width}.")
    return Header(separator, {name: int(name[1:]) - 1 for name in wanted}, width, 0)


def _read_cells(file_name: str, reader: Any, header: Header) -> Iterator[CsvRow]:
    names = {name: normal_name(name) for name in header.positions}
    first = next(iter(names))
    telltale = names[first].rpartition("_")[2]
    for cells in reader:
        if not "".join(cells).strip():
            continue
        line = header.line + reader.line_num
        if len(cells) < header.width:
            cells += [""] * (header.width - len(cells))
        elif len(cells) > header.width and "".join(cells[header.width :]).strip():
            raise BadInput(f"{file_name}, line {line}: there are more cells than columns. Is a decimal comma unquoted?")
        named = {name: cells[at].strip() for name, at in header.positions.items()}
        # Joined files repeat their header. The quick look comes first, since comparing names would double the time.
        may_be_header = header.line and (telltale in named[first].lower() or not named[first].isascii())
        if not (may_be_header and all(normal_name(cell) == names[name] for name, cell in named.items())):
            yield CsvRow(line, named)


def _parse_numbers(
    file_name: str, rows: list[CsvRow], columns: Sequence[str], separator: str, no_number: Collection[str]
) -> None:
    """One decimal mark holds for the whole file. Where either would do and they disagree, refuse to guess."""
    spellings = {row.cells[column] for row in rows for column in columns}
    spellings = {text for text in spellings if text and text.casefold() not in no_number}
    by_point = {text: _read_number(text, ".", ",") for text in spellings}
    is_plain = separator == "," and not any("," in text for text in spellings)
    by_comma = by_point if is_plain else {text: _read_number(text, ",", ".") for text in spellings}
    values = min(by_point, by_comma, key=lambda reading: sum(value is None for value in reading.values()))
    both_fit = None not in by_point.values() and None not in by_comma.values()
    for row in rows:
        for column in columns:
            text = row.cells[column]
            row.cells[column] = values.get(text)
            if text in values and values[text] is None:
                raise BadInput(
                    f"{file_name}, line {row.line}: {column} is {text[:40]!r}, which is not a finite number."
                )
            if both_fit and by_point.get(text) != by_comma.get(text):
                raise BadInput(
                    f"{file_name}, line {row.line}: {column} is {text!r}, which could be {by_point[text]:g} or "
                    f"{by_comma[text]:g}. Save the file with decimal points, and commas between its cells."
                )


def _read_number(text: str, decimal_mark: str, group_mark: str) -> float | None:
    form, plain = _number_form(decimal_mark, group_mark)
    text = text.replace("\u2212", "-")
    return value if form.fullmatch(text) and isfinite(value := float(text.translate(plain))) else None


@cache
def _number_form(decimal_mark: str, group_mark: str) -> tuple[re.Pattern[str], dict[int, int | None]]:
    """What a number looks like with these marks, and the translation that `float` then reads."""
    marks = group_mark + GROUP_SPACES
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{re.escape(marks)}]\d{{3}})+)"
    form = rf"[+-]?(?=[{decimal_mark}]?\d){whole}(?:[{decimal_mark}]\d*)?(?:[eE][+-]?\d+)?"
    return re.compile(form), str.maketrans(decimal_mark, ".", marks)
