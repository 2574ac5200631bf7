"""Notes and errors. Their suggestions are data, so that each interface formats them its own way."""

import contextlib
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

MAX_LISTED_ITEMS = 8


class Suggestion(NamedTuple):
    """An argument of `read_table` that resolves a diagnostic. A value of ... is the user's."""

    parameter: str
    value: object
    purpose: str = ""


def format_keyword_argument(parameter: str, value: object) -> str:
    return f"{parameter}={'...' if value is ... else repr(value)}"


class Diagnostic(NamedTuple):
    message: str
    suggestions: tuple[Suggestion, ...] = ()

    def format(
        self, format_argument: Callable[[str, object], str] = format_keyword_argument
    ) -> str:
        alternatives = [
            f"{format_argument(parameter, value)} {purpose}".rstrip()
            for parameter, value, purpose in self.suggestions
        ]
        return self.message + (f" Pass {', or '.join(alternatives)}." if alternatives else "")

    def __str__(self) -> str:
        return self.format()


class TableError(ValueError):
    """A file that is invalid, or ambiguous without one of the suggested arguments."""

    def __init__(self, message: str, *suggestions: Suggestion) -> None:
        super().__init__(message, *suggestions)
        self.diagnostic = Diagnostic(message, suggestions)

    def __str__(self) -> str:
        return str(self.diagnostic)


@contextlib.contextmanager
def prefix_errors(file_name: str, unavailable_parameters: Container[str] = ()) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        message, suggestions = error.diagnostic
        available = [item for item in suggestions if item.parameter not in unavailable_parameters]
        raise TableError(f"{file_name}: {message}", *available) from error


def format_list(items: Sequence[object], max_items: int = MAX_LISTED_ITEMS) -> str:
    return ", ".join([*map(str, items[:max_items]), *["..."] * (len(items) > max_items)])
