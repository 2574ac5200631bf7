"""Weka's ARFF and its KEEL variant. Each data line is rewritten as a CSV record, and read so."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..cells import normalize_text, unquote_cell
from ..diagnostics import TableError
from ..kinds import ColumnKind
from ..source import Columns, check_dense_size
from .delimited import DelimitedSource
from .tokenizer import split_blocks

MISSING_TOKENS = frozenset({"?", "<null>"})  # only without quotes; the second is KEEL's
KINDS_BY_TYPE = {
    "numeric": ColumnKind.NUMERIC,
    "real": ColumnKind.NUMERIC,
    "integer": ColumnKind.NUMERIC,
    "string": ColumnKind.CATEGORICAL,
    "date": ColumnKind.DATE,
}

_SIGNATURE = re.compile(rb"(?:\s|%[^\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_WEIGHT = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ESCAPE = re.compile(r"\\(.)")


class Attribute(NamedTuple):
    name: str
    kind: ColumnKind
    categories: list[str] | None = None  # of a nominal attribute


def is_arff(content: bytearray) -> bool:
    return _SIGNATURE.match(content) is not None


class ArffSource(DelimitedSource):
    _delimiter, _decimal, _missing_tokens = ",", ".", MISSING_TOKENS

    def __init__(self, content: bytearray) -> None:
        lines = content.decode().split("\n")
        numbered_lines = enumerate(lines, 1)
        attributes, self.label_index = _parse_header(numbered_lines)
        self.column_names = [attribute.name for attribute in attributes]
        self.column_kinds = [attribute.kind for attribute in attributes]
        self._categories = [categories and set(categories) for _, _, categories in attributes]
        self.nominal_indices = {index for index, known in enumerate(self._categories) if known}
        # In a sparse row, an omitted nominal attribute has its first category.
        self._defaults = [
            _quote(categories[0]) if categories else "0" if kind is ColumnKind.NUMERIC else "?"
            for _, kind, categories in attributes
        ]
        self._weights: list[float] = []
        self._rewrite_rows(list(numbered_lines), len(lines))

    def read_columns(self, numeric: Sequence[int], text: Sequence[int]) -> Columns:
        blocks = (
            block.select_records(is_row)
            for block in split_blocks(self._content, 0, ",")
            if (is_row := block.record_starts < block.record_ends).any()
        )
        weights = np.array(self._weights)
        columns = self._read_blocks(blocks, numeric, text)
        return columns if (weights == 1).all() else columns._replace(weights=weights)

    def _decode_cell(self, cell: str, column_index: int) -> str | None:
        if cell.strip() in MISSING_TOKENS:
            return None
        value, categories = normalize_text(unquote_cell(cell)), self._categories[column_index]
        if categories and value not in categories:
            raise TableError(f"undeclared nominal value ({value!r:.40})")
        return value

    def _rewrite_rows(self, data_lines: list[tuple[int, str]], n_lines: int) -> None:
        """Other lines become empty, so that the line numbers are those of the file."""
        n_columns = len(self._defaults)
        check_dense_size(sum(line.lstrip()[:1] == "{" for _, line in data_lines), n_columns)
        self._content = bytearray(b"\n" * (n_lines - len(data_lines)))
        for line_number, line in data_lines:
            is_plain = not ("'" in line or '"' in line or "{" in line or "%" in line)
            if is_plain and line.count(",") == n_columns - 1 > 0:
                self._weights.append(1.0)
            elif tokens := _split_tokens(line, line_number):
                self._weights.append(_pop_weight(tokens, line_number))
                cells = list(map(_convert_to_csv_cell, tokens))
                is_sparse = cells[0] == "{"
                line = ",".join(self._expand_sparse_row(cells, line_number) if is_sparse else cells)
            else:
                line = ""
            self._content += f"{line}\n".encode()

    def _expand_sparse_row(self, tokens: list[str], line_number: int) -> list[str]:
        cells, indices, values = self._defaults.copy(), tokens[1:-1:2], tokens[2:-1:2]
        if tokens[-1] != "}" or len(indices) != len(values) or len(set(indices)) < len(indices):
            raise TableError(f"line {line_number} is not a sparse row, {{index value, ...}}.")
        for index, value in zip(indices, values):
            if not (index.isdecimal() and len(index) < 10 and int(index) < len(cells)):
                raise TableError(
                    f"line {line_number} has the index {index!r:.40}, but the attributes are "
                    f"numbered from 0 to {len(cells) - 1}."
                )
            cells[int(index)] = value
        return cells


def _parse_header(numbered_lines: Iterator[tuple[int, str]]) -> tuple[list[Attribute], int | None]:
    """Consume the lines up to @data. The label is KEEL's output, or a final nominal attribute."""
    attributes: list[Attribute] = []
    output_names: list[str] = []
    for line_number, line in numbered_lines:
        keyword, *tokens = _split_tokens(line, line_number) or ["@relation"]
        match keyword.lower():
            case "@attribute":
                attributes.append(_parse_attribute(tokens, line, line_number))
            case "@output" | "@outputs":
                output_names = list(map(_unquote, tokens))
            case "@data" if attributes and not tokens:
                break
            case "@relation" | "@input" | "@inputs":
                pass
            case _:
                raise TableError(f"line {line_number} is not a valid ARFF declaration.")
    else:
        raise TableError("its ARFF header has no @data line.")
    names = [attribute.name for attribute in attributes]
    if len(output_names) == 1 and output_names[0] in names:
        return attributes, names.index(output_names[0])
    return attributes, len(names) - 1 if attributes[-1].categories else None


def _parse_attribute(tokens: list[str], line: str, line_number: int) -> Attribute:
    match tokens:
        case [name, "{", *categories, "}"] if categories:
            if "," in line and not re.search("['\"%]", line):  # KEEL does not quote spaces
                categories = line[line.index("{") + 1 : line.rindex("}")].split(",")
            categories = [_unquote(category) for category in categories if category.strip()]
            return Attribute(_unquote(name), ColumnKind.CATEGORICAL, categories)
        case [name, type_name, *_] if kind := KINDS_BY_TYPE.get(type_name.lower().split("[")[0]):
            return Attribute(_unquote(name), kind)
    raise TableError(
        f"line {line_number} must declare a name and a type: {', '.join(KINDS_BY_TYPE)} or "
        "{a list of categories}."
    )


def _split_tokens(line: str, line_number: int) -> list[str]:
    """As in Weka, commas and whitespace both separate tokens, and % starts a comment."""
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if any(token[0] in "'\"" and token[1:][-1:] != token[0] for token in tokens):
        raise TableError(f"line {line_number} opens a quote that it does not close.")
    return tokens


def _pop_weight(tokens: list[str], line_number: int) -> float:
    match tokens:
        case [_, *_, "{", weight, "}"]:
            if not (_WEIGHT.fullmatch(weight) and float(weight) < np.inf):
                raise TableError(f"the weight at line {line_number} must be a number from 0 up.")
            del tokens[-3:]
            return float(weight)
    return 1.0


@functools.lru_cache(maxsize=4096)
def _convert_to_csv_cell(token: str) -> str:
    return _quote(_unquote(token)) if token[0] == "'" or '"' in token else token


def _unquote(token: str) -> str:
    if token[:1] in ("'", '"'):
        token = _ESCAPE.sub(lambda match: " " if match[1] in "nrt" else match[1], token[1:-1])
    return normalize_text(token)


def _quote(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'
