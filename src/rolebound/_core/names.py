"""The names under which things are journalled, which must outlast any renaming in Python."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

from rolebound.errors import RoleError

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., object])

SYNONYM = "synonym"
"""In a field's metadata: it is a new name for an old field, so no change to a role's outline."""
ADDED = "added"
"""In a field's metadata: every role gained it after a release, so it is in no role's outline."""
DECLARED = "__stored_as__"


def per_class(function: F) -> F:
    """`functools.cache`, keeping the signature: mypy takes no attrs class for a hashable."""
    return cast(F, cache(function))


def stored_as(name: str) -> Callable[[C], C]:
    """Declare the name under which an action, decision, signal or note is journalled.

    Without it, the name is that of the class in snake case, so renaming the class hides what
    earlier runs stored. An action's name is also its tool's. A subclass does not inherit it.

    Guards, facts and effects take `name=` for the same purpose, and giving two of a kind the same
    one is an error. Two guards whose functions merely share a name share a refusal code, and the
    second is `NAME@2` in `role.guards`. If yours has the name of a built-in guard or fact, it keeps
    that name, and the built-in one becomes `rolebound.NAME` in `role.guards`, `without_guard`, the
    testing kit and `event.facts`. Refusal codes do not change.

    Args:
        name: Letters, digits, "_" and "-".

    Raises:
        RoleError: The name holds anything else.
    """
    checked = valid_name(name)

    def declare(kind: C) -> C:
        setattr(kind, DECLARED, checked)
        return kind

    return declare


def valid_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
        raise RoleError(f'{name!r} is no name. Give text of letters, digits, "_" and "-".')
    return name


def declared_name(kind: type) -> str | None:
    return vars(kind).get(DECLARED)


@per_class
def name_of(kind: type) -> str:
    """The name that a class declares, or else its own in snake case."""
    return declared_name(kind) or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()


def is_built_in(definition: object) -> bool:
    """Whether a class or a function is the library's own, as opposed to a user's."""
    return str(getattr(definition, "__module__", "")).partition(".")[0] == "rolebound"
