"""Finding the first row of a CSV file, and the column names above it."""

import operator
from collections.abc import Sequence

from ..cells import LABEL_NAMES, is_missing_number, is_number, is_text, normalize_column_name
from ..diagnostics import Suggestion, TableError
from ..source import FormatOptions
from .dialect import Dialect

MAX_COMPARED_ROWS = 200
MAX_TITLES_WITH_NUMBERS = 5


def find_header(
    records: list[str], dialect: Dialect, options: FormatOptions
) -> tuple[int, list[str] | None]:
    """The index of the first row, and the column names. Other records before it are titles."""
    has_numbers = any(dialect.is_numeric)
    start = _find_first_row(records, dialect) if has_numbers else _skip_titles(records, dialect)
    if start == len(records):
        return start, None
    rows = [dialect.split(record) for record in records[start : start + MAX_COMPARED_ROWS]]
    # Between the names and the first row, a record without numbers is an invalid row.
    end = start
    while end and _is_padded(records[end - 1], dialect):
        if _parse_names(records[end - 1], dialect):
            break
        end -= 1
    preceding = [_parse_names(record, dialect) for record in records[max(end - 2, 0) : end]]
    if options.header is False:
        return start - bool(end == start and preceding and preceding[-1]), None
    if candidates := [names for names in reversed(preceding) if names]:
        names = max(candidates, key=lambda names: _score_header(names, options.expected_names))
        if len(dialect.split(records[end - 1])) < len(names) and not names[0]:
            _check_row_names([row[0] for row in rows], len(names))
        return end, names
    if (
        options.header
        or _contains_names(rows[0], options.expected_names)
        or (_is_numeric_header(rows, dialect) if has_numbers else _is_text_header(rows, options))
    ):
        return start + 1, rows[0]
    return start, None


def parse_commented_names(
    comment: str, dialect: Dialect, expected_names: Sequence[str]
) -> list[str] | None:
    """The header that `numpy.savetxt` writes. Split at spaces, any sentence would resemble one."""
    names = dialect.split(comment.lstrip("#% "))
    is_plain = dialect.delimiter and all(is_text(name) and " " not in name for name in names)
    is_header = is_plain or _contains_names(names, expected_names)
    return names if len(names) == dialect.n_columns > 1 and is_header else None


def _contains_names(cells: list[str], expected_names: Sequence[str]) -> bool:
    expected = set(map(normalize_column_name, expected_names))
    return bool(expected) and expected <= set(map(normalize_column_name, cells))


def _score_header(names: list[str], expected_names: Sequence[str]) -> tuple[bool, ...]:
    """Prefer the names to a row of units or group titles, which often repeat."""
    has_label = not LABEL_NAMES.isdisjoint(map(normalize_column_name, names))
    return _contains_names(names, expected_names), len(set(names)) == len(names), has_label


def _skip_titles(records: list[str], dialect: Dialect) -> int:
    """In a table without numbers, the index of the header or else of the first row."""
    for index, record in enumerate(records):
        cells = dialect.split(record)
        is_complete = len(cells) == dialect.n_columns and not _is_padded(record, dialect)
        if is_complete or dialect.has_known_categories(cells):
            return index
    return len(records)


def _find_first_row(records: list[str], dialect: Dialect) -> int:
    row_indices = (index for index, record in enumerate(records) if _is_row(record, dialect))
    start = next(row_indices, len(records))
    # A spreadsheet pads a title such as "Report,2024" to the width of a row.
    for index in range(start, min(start + MAX_TITLES_WITH_NUMBERS, len(records) - 1)):
        if not _is_padded(records[index], dialect):
            break
        if not _is_row(records[index + 1], dialect) and _parse_names(records[index + 1], dialect):
            return index + 1 + _find_first_row(records[index + 1 :], dialect)
    return start


def _is_padded(record: str, dialect: Dialect) -> bool:
    cells = dialect.split(record)
    return len(cells) == dialect.n_columns and not cells[-1] and cells.count("") >= len(cells) / 2


def _is_row(record: str, dialect: Dialect) -> bool:
    """An invalid row counts too: it must be reported, and never skipped as a title."""
    cells, n_columns = dialect.split(record), dialect.n_columns
    if len(cells) != n_columns:
        if record.count('"') % 2 and record.count(dialect.delimiter or " ") >= n_columns - 1:
            return True
        n_numbers = sum(map(is_number, cells))
        n_with_digits = sum(any(map(str.isdigit, cell)) for cell in cells)
        if n_numbers and n_with_digits > 1 and abs(len(cells) - n_columns) == 1:
            return True
        is_mostly_numbers = n_numbers >= min(len(cells), n_columns) / 2
        starts_like_row = is_number(cells[0]) or n_numbers > 1 if cells else False
        return (is_mostly_numbers and starts_like_row) or dialect.has_known_categories(cells)
    numeric_cells = dialect.select_numeric(cells)
    if any(map(is_number, numeric_cells)) or dialect.has_known_categories(cells):
        return True
    is_filled = any(cells[1:]) or (is_missing_number(cells[0]) and any(numeric_cells))
    return is_filled and not any(map(is_text, numeric_cells))


def _parse_names(record: str, dialect: Dialect) -> list[str] | None:
    names, n_columns = dialect.split(record), dialect.n_columns
    while len(names) > n_columns and not names[-1]:
        names.pop()
    if len(names) < n_columns and all(dialect.is_empty[len(names) :]):
        names += [""] * (n_columns - len(names))
    if len(names) == n_columns - 1 and n_columns > 2:  # R leaves the first column unnamed
        names.insert(0, "")
    n_used = dialect.is_empty.count(False)
    is_complete = sum(map(bool, names)) >= max(n_used - 1, min(n_used, 2))
    return names if len(names) == n_columns and is_complete else None


def _check_row_names(cells: list[str], n_columns: int) -> None:
    are_numbers = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    if not are_numbers and not all(map(is_text, cells)):
        raise TableError(f"its header has {n_columns - 1} names for {n_columns} columns.")


def _create_ambiguity_error(description: str) -> TableError:
    return TableError(
        f"its first row, {description}, may be a header.",
        Suggestion("header", True),
        Suggestion("header", False),
    )


def _is_text_header(rows: list[list[str]], options: FormatOptions) -> bool:
    """In a table without numbers, a name is a cell that does not recur where others do."""
    first_row, *other_rows = rows
    expected = set(map(normalize_column_name, options.expected_names))
    if any(map(options.is_expected_category, first_row)):
        return False
    other_rows = [row for row in other_rows if row != first_row]  # as in concatenated files
    columns = list(zip(*other_rows)) or [()] * len(first_row)
    is_repeated = [cell in column for cell, column in zip(first_row, columns) if cell]
    if any(is_repeated) and 2 * sum(is_repeated) >= len(is_repeated):
        return False
    names = set(map(normalize_column_name, first_row))
    has_categories = any(len(set(column)) <= len(column) / 2 for column in columns if any(column))
    if not any(is_repeated) and (has_categories or names & (LABEL_NAMES | expected)):
        return True
    raise _create_ambiguity_error(f"which starts with {first_row[0]!r:.40}")


def _is_numeric_header(rows: list[list[str]], dialect: Dialect) -> bool:
    """Such as "400,410,420,class", or the "0,1,2,3" that pandas writes."""
    first_row, *other_rows = rows
    columns = list(zip(*other_rows))
    is_new = [
        all(row[index : index + 1] != [cell] for row in other_rows)
        for index, cell in enumerate(first_row)
    ]
    for cell, is_numeric, is_new_cell in zip(first_row, dialect.is_numeric, is_new):
        is_label_name = is_new_cell and cell.lower() in LABEL_NAMES
        if is_label_name and (is_numeric or (len(cell) > 1 and len(other_rows) > 1)):
            return True
    numbered = first_row[not first_row[0] :]
    if len(numbered) >= 3 and numbered == list(map(str, range(len(numbered)))):
        if any(not any(map(str.isdecimal, column)) for column in columns):
            return True
        raise _create_ambiguity_error("0, 1, 2 and so on")
    categories = [
        (cell, is_new_cell)
        for cell, is_new_cell, column in zip(first_row, is_new, columns)
        if is_text(cell) and len(set(column)) < len(column) / 5
    ]
    are_all_new = categories and all(is_new_cell for _, is_new_cell in categories)
    if are_all_new and (len(categories) > 1 or _is_monotonic(dialect.select_numeric(first_row))):
        raise _create_ambiguity_error(f"the only one with {categories[-1][0]!r:.40}")
    return False


def _is_monotonic(cells: list[str]) -> bool:
    """Such as years or wavelengths."""
    digits = [cell.replace(",", ".") for cell in cells]
    values = [float(cell) for cell in digits if cell.replace(".", "", 1).isdecimal()]
    is_ordered = any(all(map(order, values, values[1:])) for order in (operator.lt, operator.gt))
    return len(values) > 1 and is_ordered
