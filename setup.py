"""Builds the C kernels. If that fails, the install still succeeds, and hlmnn runs on NumPy."""

import runpy
import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

extension_build = runpy.run_path("hlmnn/_kernels/extension_build.py")


class BuildKernels(build_ext):
    def run(self):
        super().run()
        # In the checkout, `import hlmnn` finds the source directory before the installed copy.
        self.copy_extensions_to_source()


class BuildWithSources(build_py):
    """Ship the C sources and the license inside the package, for vendoring and export."""

    def run(self):
        super().run()
        if not self.editable_mode:
            package = Path(self.build_lib, "hlmnn")
            shutil.copytree("csrc", package / "csrc", dirs_exist_ok=True)
            shutil.copy("LICENSE", package)


kernels = extension_build["create_extension"]("csrc", "build", "hlmnn._kernels")
kernels.optional = True

setup(
    packages=find_packages(include=["hlmnn*"]),
    package_data={"hlmnn": ["py.typed"]},
    include_package_data=False,
    ext_modules=[kernels],
    cmdclass={"build_ext": BuildKernels, "build_py": BuildWithSources},
    # The stable ABI, but from 3.15 on: older versions do not load the binary's file name.
    options={"bdist_wheel": {"py_limited_api": "cp315"}},
)
