"""The boundary at which the operating system's errors become the library's."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from rolebound.errors import WorkspaceError

P = ParamSpec("P")
T = TypeVar("T")


def reported(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except (OSError, UnicodeError) as error:
            raise WorkspaceError(f"Cannot read or change the workspace: {error}") from error

    return wrapper
