"""The documentation's examples run, as do those of the last release, and its links resolve."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hlmnn

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Verbatim examples from the docs of release 0.1.0. They represent users' programs: never edit them.
RELEASED_PAGES = sorted(Path(__file__).with_name("examples-0.1.0").glob("*.txt"))
# Blocks marked `bash` are installs and benchmarks, and are not run.
INTERPRETERS = {"python": [sys.executable, "-W", "error::UserWarning"], "sh": ["sh", "-e"]}


def read_script(page, language):
    """Concatenate the page's code blocks of one language."""
    pattern = rf"^```{language}\n(.*?)^```"
    return "\n".join(re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE))


def collect_scripts():
    """Return a test parameter for each distinct script."""
    parameters = {}
    for page, language in itertools.product(PAGES + RELEASED_PAGES, INTERPRETERS):
        if script := read_script(page, language):
            test_id = f"{'released-' * (page in RELEASED_PAGES)}{page.stem}-{language}"
            parameters.setdefault(script, pytest.param(script, language, id=test_id))
    return list(parameters.values())


@pytest.mark.parametrize(("script", "language"), collect_scripts())
def test_examples_run(script, language, tmp_path):
    (tmp_path / "example").write_text(script, "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [*INTERPRETERS[language], "example"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HLMNN_BACKEND": ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


def test_released_examples_are_found():
    assert RELEASED_PAGES
    for page in RELEASED_PAGES:
        assert any(read_script(page, language) for language in INTERPRETERS), page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
            assert anchor in anchors


@pytest.mark.parametrize("name", hlmnn.__all__)
def test_public_name_is_documented(name):
    assert getattr(hlmnn, name).__doc__
    assert any(name in page.read_text("utf-8") for page in PAGES)
