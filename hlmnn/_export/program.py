"""The constants and working memory of an exported model, before they become C text."""

from dataclasses import dataclass, field

import numpy as np

from .._types import Array


@dataclass
class Program:
    """Names are those of csrc/runtime/, without the prefix HL_ or hl_."""

    real_dtype: type[np.floating]
    n_classes: int
    # A bound on the call frames beside the workspace, also without optimization; tests measure it.
    frame_bytes: int = 1024
    # Sizes and flags, as macros. They also select the runtime's `#if` blocks.
    sizes: dict[str, int] = field(default_factory=dict)
    # Read through the macro NAME(i), or NAME for a scalar, so they can be packed in any form.
    tables: dict[str, Array] = field(default_factory=dict)
    # Read through a pointer, so they keep their dtype.
    arrays: dict[str, Array] = field(default_factory=dict)
    # The members of hl_workspace: their dtypes and lengths.
    workspace: dict[str, tuple[type[np.generic], int]] = field(default_factory=dict)

    def reserve(self, dtype: type[np.generic], length: int, *names: str) -> None:
        """Give each named workspace member at least `length` elements."""
        for name in names:
            self.workspace[name] = dtype, max(length, self.workspace.get(name, (dtype, 0))[1])

    def reserve_candidates(self, count: int) -> None:
        """Make room for a list of the `count` nearest rows."""
        self.reserve(self.real_dtype, count, "distances")
        self.reserve(np.int32, count, "indices")
