"""Numbers and users' text as C tokens. Every result is ASCII."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from .._types import Array

MAX_STRING_BYTES = 4095  # the longest string literal that C99 requires a compiler to accept
MAX_IDENTIFIER_PART_LENGTH = 40
LINE_LENGTH = 100
C_TYPES = {
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "hl_index",
    "float32": "float",
    "float64": "double",
}


def get_c_type(dtype: np.dtype) -> str:
    return C_TYPES[dtype.name]


def format_numbers(values: Array) -> list[str]:
    """Return the shortest literals that a compiler reads back as `values`."""
    literals = values.ravel().astype(str)
    return (literals + "f" if values.dtype == np.float32 else literals).tolist()


def format_array(name: str, values: Array, prefix: str) -> str:
    literals = format_numbers(values)
    count = (LINE_LENGTH - 3) // (max(map(len, literals)) + 2)
    lines = (", ".join(literals[start : start + count]) for start in range(0, len(literals), count))
    body = ",\n    ".join(lines)
    c_type = get_c_type(values.dtype).replace("hl_", f"{prefix}_")
    return f"static const {c_type} {prefix}_{name}[{len(literals)}] = {{\n    {body}\n}};"


def encode_text(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode(errors="backslashreplace")


def quote_text(value: object) -> str:
    """Return a UTF-8 string literal that is also safe inside a comment.

    Escaping `?` prevents trigraphs, and escaping `*` prevents comment delimiters. An octal escape
    has three digits, so that the next character cannot extend it.
    """
    escaped = re.sub(rb'[^ -~]|["\\?*]', lambda match: b"\\%03o" % match[0][0], encode_text(value))
    return f'"{escaped.decode()}"'


def convert_to_identifier(value: object) -> str:
    """Return uppercase ASCII letters and digits, joined by single underscores; possibly empty."""
    text = re.sub(r"^-(?=\d)", "MINUS_", encode_text(value).decode(errors="replace"))
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    words = re.findall("[A-Z0-9]+", unaccented.upper())
    return "_".join(words)[:MAX_IDENTIFIER_PART_LENGTH].rstrip("_")


def make_unique(identifiers: Iterable[str]) -> list[str]:
    """Append _2, _3 and so on to repeats, avoiding every other identifier."""
    identifiers = list(identifiers)
    taken, counts, unique = set(identifiers), dict.fromkeys(identifiers, 0), []
    for identifier in identifiers:
        candidate = identifier
        while counts[identifier] and candidate in taken:
            counts[identifier] += 1
            candidate = f"{identifier}_{counts[identifier]}"
        counts[identifier] = max(counts[identifier], 1)
        taken.add(candidate)
        unique.append(candidate)
    return unique
