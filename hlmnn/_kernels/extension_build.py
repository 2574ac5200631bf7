"""Building the extension module from the C sources.

setup.py runs this file before NumPy is installed, so it imports nothing from the package.
"""

import os
import zlib
lazy import tempfile
lazy from importlib import resources
lazy from pathlib import Path

lazy from cffi import FFI
lazy from setuptools import Distribution, Extension

# No dots: cffi enters this name in sys.modules, where a dotted one would replace another copy's.
MODULE_NAME = "_hlmnn_native"

# The directories of csrc/ that are part of the binary. runtime/ is only for exported models.
SOURCE_DIRECTORIES = ("", "kernels", "scalar")

# Without implicit FMA, exact distances are identical on every machine.
COMPILER_FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-g0"]


def get_resource_path(name: str) -> str:
    """Return the path of csrc or LICENSE: in the package if installed, beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    path = os.path.join(package, name)
    return path if os.path.exists(path) else os.path.join(os.path.dirname(package), name)


def read_resource_text(name: str) -> str:
    """Return the text of a file such as "csrc/scalar/vote.h", also if the package is in a zip."""
    path = resources.files(__name__.rsplit(".", 2)[0]) / name
    return (path if path.is_file() else Path(get_resource_path(name))).read_text(encoding="utf-8")


def list_source_files(csrc: str) -> list[str]:
    return [
        os.path.join(csrc, directory, name)
        for directory in SOURCE_DIRECTORIES
        for name in sorted(os.listdir(os.path.join(csrc, directory)))
        if name.endswith((".c", ".h"))
    ]


def compute_source_checksum(csrc: str) -> int:
    """Return the checksum that identifies a stale binary. It ignores whitespace, such as CRLF."""
    checksum = 0
    for path in list_source_files(csrc):
        with open(path, "rb") as file:
            checksum = zlib.crc32(b"".join(file.read().split()), checksum)
    return checksum


def create_extension(csrc: str, build_directory: str, package: str) -> Extension:
    """Return the setuptools extension, and write cffi's generated code to `build_directory`."""
    ffi = FFI()
    ffi.cdef(Path(csrc, "hlmnn.h").read_text() + "\n#define HL_FINGERPRINT ...\n")
    ffi.set_source(
        MODULE_NAME,
        f'#include "prelude.h"\n#define HL_FINGERPRINT {compute_source_checksum(csrc)}u',
    )
    os.makedirs(build_directory, exist_ok=True)
    generated_source = os.path.join(build_directory, f"{MODULE_NAME}.c")
    ffi.emit_c_code(generated_source)
    paths = list_source_files(csrc)
    return Extension(
        f"{package}.{MODULE_NAME}",
        sources=[generated_source, *(path for path in paths if path.endswith(".c"))],
        depends=[path for path in paths if path.endswith(".h")],
        include_dirs=[csrc],
        extra_compile_args=COMPILER_FLAGS,
        py_limited_api=True,
    )


def build_in_place() -> Path:
    """Compile the kernels into this directory, and return the binary's path."""
    output_directory = Path(__file__).parent
    with tempfile.TemporaryDirectory(dir=output_directory) as build_directory:
        extension = create_extension(get_resource_path("csrc"), build_directory, "built")
        command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = build_directory
        command.ensure_finalized()
        command.run()
        binary = Path(command.get_ext_fullpath(extension.name))
        return binary.replace(output_directory / binary.name)
