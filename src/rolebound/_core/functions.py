"""Telling whether calling a user's function really runs it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")


def underlying(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function or callable object behind any `partial`."""
    while isinstance(function, partial):
        function = function.func
    return function


def is_async(function: Callable[..., Any]) -> bool:
    return _is(inspect.iscoroutinefunction, function) or is_async_generator(function)


def is_async_generator(function: Callable[..., Any]) -> bool:
    return _is(inspect.isasyncgenfunction, function)


def is_generator(function: Callable[..., Any]) -> bool:
    return _is(inspect.isgeneratorfunction, function)


def _is(kind: Callable[[Any], bool], function: Callable[..., Any]) -> bool:
    function = underlying(function)
    return callable(function) and (kind(function) or kind(type(function).__call__))


def not_async(result: T, source: str) -> T:
    """The result, unless it stands for work that only an event loop would do."""
    if inspect.iscoroutine(result):
        result.close()  # Or Python warns, far from here, that it was never awaited.
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        raise TypeError(
            f"{source} returned an async {type(result).__name__}, which the library never awaits. "
            "Only facts and effects may be `async def`, and they must return, not yield."
        )
    return result


def finished(result: T, source: str) -> T:
    """The result, unless it stands for work that is yet to be awaited or iterated."""
    if inspect.isgenerator(result):
        raise TypeError(f"{source} returned a generator, whose body never ran. Do not yield.")
    return not_async(result, source)
