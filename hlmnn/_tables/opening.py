"""Opening a data file: decompression by suffix, decoding, and the format by content."""

import codecs
import contextlib
import importlib
import io
import os
from collections.abc import Iterator
from typing import IO

from .._kernels.memory import require_memory
from .._npz import read_arrays
from .diagnostics import Suggestion, TableError
from .formats.arff import ArffSource, is_arff
from .formats.arrays import create_npz_source
from .formats.csv import CsvSource
from .formats.libsvm import LibsvmSource, is_libsvm
from .source import FormatOptions, TableSource

COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
CHUNK_CHARACTERS = 2**18
ZIP_SIGNATURE = b"PK\x03\x04"

type File = str | os.PathLike[str] | IO[bytes] | IO[str]


def get_file_name(file: File) -> str:
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "the table"


def open_source(file: File, options: FormatOptions) -> TableSource:
    encoding = "utf-8" if isinstance(file, io.TextIOBase) else options.encoding
    with _open_binary(file) as stream:
        if stream.peek(len(ZIP_SIGNATURE)).startswith(ZIP_SIGNATURE):
            return create_npz_source(read_arrays(stream))
        content = _read_as_utf8(stream, encoding)
    if is_arff(content):
        return ArffSource(content)
    return LibsvmSource(content, options) if is_libsvm(content) else CsvSource(content, options)


@contextlib.contextmanager
def _open_binary(file: File) -> Iterator[io.BufferedReader]:
    if isinstance(file, str | os.PathLike):
        suffix = os.path.splitext(file)[1].lower()
        stream = importlib.import_module(COMPRESSION_MODULES.get(suffix, "io")).open(file, "rb")
    elif hasattr(file, "read"):
        data = file.read()
        stream = io.BufferedReader(io.BytesIO(data.encode() if isinstance(data, str) else data))
    else:
        raise TypeError(f"file must be a path or an open file; got {file!r:.60}.")
    with stream:
        try:
            yield stream
        except TableError, MemoryError:
            raise
        except Exception as error:  # each decompressor has its own exception classes
            raise TableError(f"it cannot be read: {error}") from error


def _read_as_utf8(stream: IO[bytes], encoding: str) -> bytearray:
    """Without a byte order mark, and with "\\n" at the end of every line."""
    content = bytearray()
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while chunk := text.read(CHUNK_CHARACTERS):
                content += chunk.encode()
                require_memory(2 * len(content), "the file's text and values")
    except (UnicodeError, LookupError) as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):  # its position is relative to a buffer
            cause = f"{error.reason} in {error.object[max(error.start - 10, 0) : error.end + 10]!r}"
        raise _create_encoding_error(encoding, cause) from error
    if content.count(0, 0, 1000) > min(len(content), 1000) / 4:
        raise _create_encoding_error(encoding, "it is full of NUL characters")
    if content.startswith(codecs.BOM_UTF8):
        del content[: len(codecs.BOM_UTF8)]
    if not content.endswith(b"\n"):
        content += b"\n"
    return content


def _create_encoding_error(encoding: str, cause: str) -> TableError:
    return TableError(
        f"it is not {encoding} text ({cause}). A compressed file needs its suffix, and other "
        "binary formats must be converted.",
        Suggestion("encoding", ..., "for text in another encoding, such as cp1252 or utf-16"),
    )
