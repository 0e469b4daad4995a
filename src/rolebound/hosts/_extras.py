"""The error message for an adapter whose framework is not installed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, python: tuple[int, int] = (3, 10)) -> Iterator[None]:
    """Put a framework's imports inside this. `python` is the oldest that the extra installs on."""
    try:
        yield
    except ImportError as error:
        where = f" on Python {python[0]}.{python[1]} or later" if sys.version_info < python else ""
        fix = f"pip install 'rolebound[{extra}]'{where}"
        cause = str(error).partition("\n")[0]
        raise ImportError(f"This needs the {extra} extra: {fix} ({cause}).") from None
