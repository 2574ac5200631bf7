"""`hlmnn vendor` and `hlmnn build`: a copy of the package inside another project."""

import argparse
import shutil
from pathlib import Path

from .._kernels import extension_build
from .console import print_diagnostic

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
C_BACKEND_DIRECTORY = Path("_kernels", "c")
EXPORT_SOURCE_DIRECTORIES = ("runtime", "scalar")  # of csrc/; `export_c` copies from them


def run_vendor(arguments: argparse.Namespace) -> None:
    destination = Path(arguments.destination)
    _check_destination(destination)
    csrc, license_path = (
        Path(extension_build.get_resource_path(name)) for name in ("csrc", "LICENSE")
    )
    for path in [license_path] if arguments.numpy_only else [license_path, csrc / "hlmnn.h"]:
        if not path.exists():
            raise ValueError(f"{path} is missing. Run `vendor` from a complete installation.")

    ignore = shutil.ignore_patterns("__pycache__", "csrc", f"{extension_build.MODULE_NAME}*")
    shutil.copytree(PACKAGE_DIRECTORY, destination, ignore=ignore, dirs_exist_ok=True)
    shutil.copyfile(license_path, destination / "LICENSE")
    if arguments.numpy_only:
        # Without the C back end, the copy selects NumPy without a warning.
        shutil.rmtree(destination / C_BACKEND_DIRECTORY, ignore_errors=True)
        for name in EXPORT_SOURCE_DIRECTORIES:
            if (csrc / name).is_dir():
                shutil.copytree(csrc / name, destination / "csrc" / name)
        print_diagnostic(f"wrote {destination}")
    else:
        shutil.copytree(csrc, destination / "csrc")
        parts = [destination.resolve().name] if destination.is_absolute() else destination.parts
        print_diagnostic(f"wrote {destination}")
        print_diagnostic(
            f"compile its kernels with `python -m {'.'.join(parts)} build`, by its import name"
        )


def _check_destination(destination: Path) -> None:
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise ValueError(f"{destination} already exists. DEST must be a new or empty directory.")
    if destination.resolve().is_relative_to(PACKAGE_DIRECTORY):
        raise ValueError(f"{destination} is inside the package that it would copy.")
    if "." in destination.resolve().name:
        raise ValueError(f"{destination} could not be imported: its name contains a dot.")


def run_build(arguments: argparse.Namespace) -> None:
    if not Path(extension_build.get_resource_path("csrc"), "hlmnn.h").exists():
        raise ValueError(
            "This copy has no C kernel sources. Run `hlmnn vendor` without --numpy-only."
        )
    try:
        from setuptools.errors import BaseError, CCompilerError
    except ImportError as error:
        raise ImportError(
            "Building needs setuptools and cffi: pip install setuptools cffi."
        ) from error
    try:
        print_diagnostic(f"built {extension_build.build_in_place()}")
    except (BaseError, CCompilerError) as error:
        raise ValueError(f"The C kernels did not compile: {error}") from error
