"""Select the parts of csrc/runtime/ that a model needs, under the model's prefix."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from .._kernels.extension_build import read_resource_text


def read_runtime(conditions: Mapping[str, object]) -> str:
    """Return the runtime with its includes expanded and each `#if HL_NAME` resolved.

    A name that `conditions` lacks is false, as in C.
    """
    text = "\n".join(_expand_file("csrc/runtime/runtime.h", conditions, set()))
    return re.sub(r"\n{3,}", "\n\n", text.partition("*/")[2]).strip()


def _expand_file(path: str, conditions: Mapping[str, object], included: set[str]) -> Iterator[str]:
    if path in included:
        return
    included.add(path)
    is_selected: list[bool] = []  # for each enclosing #if
    for line in read_resource_text(path).splitlines():
        match line.split():
            case ["#if", name]:
                is_selected.append(bool(conditions.get(name.removeprefix("HL_"))))
            case ["#else"]:
                is_selected[-1] = not is_selected[-1]
            case ["#endif"]:
                is_selected.pop()
            case ["#include", quoted] if all(is_selected):
                child = posixpath.normpath(posixpath.join(path, "..", quoted.strip('"')))
                yield from _expand_file(child, conditions, included)
            case _ if all(is_selected):
                yield line
    yield ""


def apply_prefix(source: str, name: str) -> str:
    """Give every file-scope identifier of `source`, which holds no user text, the prefix `name`."""
    definitions = re.findall(r"^INLINE [^(]*?(\w+)\(|^\} (\w+);", source, re.MULTILINE)
    unprefixed = "|".join({"".join(groups) for groups in definitions} | {"INLINE"})
    source = re.sub(rf"\b(?!hl_)({unprefixed})\b", r"hl_\1", source)
    source = source.replace("hl_INLINE", "HL_INLINE")
    return re.sub(r"\b(hl|HL)_", lambda m: f"{name if m[1] == 'hl' else name.upper()}_", source)
