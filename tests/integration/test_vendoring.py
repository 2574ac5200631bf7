"""Copies of the package under other names. Each runs in a separate process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hlmnn
from hlmnn._cli import main
from hlmnn._kernels import extension_build

FIT_EXPRESSION = "HLMNN().fit([[0], [1], [2], [7], [8], [9]], list('aaabbb'))"


def format_predict_script(package):
    """Return a script that prints a prediction, "b", and the back end of `package`."""
    return (
        f"import {package} as package; "
        f"print(package.{FIT_EXPRESSION}.predict([[6]])[0], package.backend_info()['backend'])"
    )


def run_python(directory, *arguments, **variables):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("HLMNN_")
    }
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=directory, env=environment | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    """A directory that contains the compiled copy app.knn."""
    directory = tmp_path_factory.mktemp("project")
    assert main(["vendor", str(directory / "app" / "knn")]) == 0
    # Importing must not compile.
    assert run_python(directory, "-c", format_predict_script("app.knn")).stdout == "b numpy\n"
    result = run_python(directory, "-m", "app.knn", "build", CFLAGS="-O0")
    assert result.returncode == 0, result.stderr
    return directory


@pytest.mark.needs_c
def test_two_copies_load_separate_extensions_in_one_process(project_directory):
    script = f"""
import io, hlmnn, app.knn as vendored
file = io.BytesIO()
hlmnn.save(hlmnn.{FIT_EXPRESSION}, file)
model = vendored.load(io.BytesIO(file.getvalue()))
packages = hlmnn, vendored
first, second = (package._kernels.native._load_extension() for package in packages)
print(model.predict([[6]])[0], type(model) is vendored.HLMNN, first.__file__ != second.__file__)
print(*(package.backend_info()["backend"] for package in packages))
print(hlmnn.{FIT_EXPRESSION}.predict([[1]])[0])
"""
    result = run_python(project_directory, "-W", "error", "-c", script)
    assert result.stdout == "b True True\nc c\na\n", result.stderr
    assert (project_directory / "app" / "knn" / "LICENSE").exists()


@pytest.mark.needs_c
def test_stale_extension_is_rejected(project_directory, tmp_path):
    shutil.copytree(project_directory / "app", tmp_path / "app")
    with open(next((tmp_path / "app" / "knn" / "csrc").rglob("hinge.h")), "a") as source:
        source.write("enum { CHANGED };")
    script = format_predict_script("app.knn")
    result = run_python(tmp_path, "-c", script)
    assert result.stdout == "b numpy\n"
    assert result.stderr.count("FallbackWarning") == 1
    assert "stale" in result.stderr
    assert "python -m app.knn build" in result.stderr
    result = run_python(tmp_path, "-c", script, HLMNN_BACKEND="c")
    assert result.returncode != 0
    assert "stale" in result.stderr


def test_numpy_only_copy_runs_without_warning_from_directory_and_zip(tmp_path):
    assert main(["vendor", "--numpy-only", str(tmp_path / "src" / "small")]) == 0
    assert not [*(tmp_path / "src").rglob("*.c"), *(tmp_path / "src").rglob("*.so")]
    archive = shutil.make_archive(tmp_path / "bundle", "zip", tmp_path / "src")
    read_export_source = (
        "from small._kernels.extension_build import read_resource_text; "
        "print(read_resource_text('csrc/scalar/vote.h'), end='')"
    )
    for path in str(tmp_path / "src"), archive:
        result = run_python(tmp_path, "-c", format_predict_script("small"), PYTHONPATH=path)
        assert (result.stdout, result.stderr) == ("b numpy\n", "")
        result = run_python(tmp_path, "-c", read_export_source, PYTHONPATH=path)
        assert result.stdout == extension_build.read_resource_text("csrc/scalar/vote.h")
    result = run_python(tmp_path / "src", "-m", "small", "build")
    assert result.returncode != 0
    assert "without --numpy-only" in result.stderr


def test_directory_copy_runs_without_cffi(tmp_path):
    shutil.copytree(Path(hlmnn.__file__).parent, tmp_path / "plain")
    script = "import sys; sys.modules['cffi'] = sys.modules['_cffi_backend'] = None; "
    script += format_predict_script("plain")
    result = run_python(tmp_path, "-c", script)
    assert result.stdout == "b numpy\n"
    assert result.stderr.count("FallbackWarning") == 1
    assert run_python(tmp_path, "-c", script, HLMNN_BACKEND="numpy").stderr == ""
