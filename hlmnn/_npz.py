"""Reading .npz archives without pickle, and replacing a file atomically."""

import contextlib
import functools
import io
import os
import re
import signal
import threading
from collections.abc import Iterator, Mapping
from typing import IO
lazy import zipfile

import numpy as np

from ._types import Array

# These name a file that is already open, whose holder would not see a replacement.
_DESCRIPTOR_PATH = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_TERMINATION_SIGNALS = [signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])]


def write_atomically(path: str, arrays: Mapping[str, Array]) -> None:
    with open_atomically(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextlib.contextmanager
def open_atomically(path: str) -> Iterator[IO[bytes]]:
    """A temporary file that replaces `path` on success. A pipe or a device is opened directly."""
    exists = os.path.exists(path)
    if exists and (not os.path.isfile(path) or _DESCRIPTOR_PATH.fullmatch(os.path.abspath(path))):
        with open(path, "wb") as file:
            yield file
        return
    path = os.path.realpath(path)  # write through a symbolic link, not over it
    # The file holds training rows, so it is never more readable than the one that it replaces.
    mode = os.stat(path).st_mode & 0o777 if exists else 0o666
    temporary_path = os.path.join(os.path.dirname(path), f".hlmnn-{os.urandom(8).hex()}.tmp")
    try:
        with _remove_on_exit(temporary_path):
            with open(temporary_path, "xb", opener=functools.partial(os.open, mode=mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if exists:
                os.chmod(temporary_path, mode)
            os.replace(temporary_path, path)
    except OSError as error:
        if error.filename == temporary_path:
            error.filename = path
        raise


@contextlib.contextmanager
def _remove_on_exit(path: str) -> Iterator[None]:
    """Also on a signal whose default action would end the process without running `finally`."""

    def remove_file() -> None:
        with contextlib.suppress(OSError):
            os.remove(path)

    def terminate(signal_number: int, frame: object) -> None:
        remove_file()
        signal.signal(signal_number, signal.SIG_DFL)
        signal.raise_signal(signal_number)

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other can set a handler
            for signal_number in _TERMINATION_SIGNALS:
                if signal.getsignal(signal_number) == signal.SIG_DFL:
                    signal.signal(signal_number, terminate)
                    stack.callback(signal.signal, signal_number, signal.SIG_DFL)
        stack.callback(remove_file)
        yield


def read_arrays(file: str | bytes | os.PathLike[str] | IO[bytes]) -> dict[str, Array]:
    """Every array in an .npz file."""
    if isinstance(file, str | bytes | os.PathLike):
        with open(file, "rb") as opened:
            return read_arrays(opened)
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
        raise TypeError(f"Expected a path or a file opened in binary mode, not {file!r:.60}.")
    content = file.read()
    if not content.startswith(b"PK"):
        raise ValueError(
            "The file is empty." if not content else "The file is not an .npz archive."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            if not any(_holds_objects(archive, name) for name in names):
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in names
                }
    except Exception as error:  # zipfile, zlib and NumPy's header parser each have their own
        raise ValueError(f"The .npz file is truncated, damaged or unreadable ({error}).") from error
    raise ValueError("The .npz file holds Python objects. Save labels as y.astype(str).")


def _holds_objects(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as member:
        is_version_1 = np.lib.format.read_magic(member) == (1, 0)
        return is_version_1 and np.lib.format.read_array_header_1_0(member)[2].hasobject
