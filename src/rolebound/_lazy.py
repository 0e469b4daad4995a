"""Exports that are imported on first use, so that importing their package is nearly free."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any


def lazy(
    package: str, exports: Mapping[str, str], modules: Collection[str] = ()
) -> Callable[[str], Any]:
    """A module `__getattr__` that finds each name in its module, such as `{"Name": ".module"}`.

    `modules` are those of the package's own that can be reached as its attributes.
    """

    def __getattr__(name: str) -> Any:
        if name in modules:
            return _import(f"{package}.{name}")
        if name not in exports:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(_import(package + exports[name]), name)
        setattr(sys.modules[package], name, value)
        return value

    return __getattr__


def _import(name: str) -> Any:
    """Unlike `importlib`, this goes through Temporal's sandbox, which would load a second copy."""
    return __import__(name, fromlist=["__name__"])
