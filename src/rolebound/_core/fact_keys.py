"""The keys under which a step's facts are journalled, which keep facts of one name apart.

A fact whose name is its own within the role is stored under that name. Otherwise the library's is
stored as `rolebound.NAME`, and a user's as `NAME@GUARD` for each guard that needs it. Those keys
stay the same when other guards are added, removed or reordered, so a changed role can replay a run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rolebound._core.guards import Fact, Guard, qualified


class FactKeys:
    def __init__(self, guards: Iterable[Guard]) -> None:
        self._exact: dict[Fact[Any], list[str]] = {}
        uses: Counter[str] = Counter()
        for guard in guards:
            for need in guard.needs:
                if need.built_in:
                    self._exact[need] = [qualified(need.name)]
                    continue
                key = f"{need.name}@{guard.name}"
                uses[key] += 1
                numbered = key if uses[key] == 1 else f"{key}@{uses[key]}"
                self._exact.setdefault(need, []).append(numbered)
        self._names = Counter(fact.name for fact in self._exact)

    def exact(self, fact: Fact[Any]) -> list[str]:
        """The keys that can only mean this fact."""
        return self._exact.get(fact, [])

    def stored(self, fact: Fact[Any]) -> list[str]:
        """Where to record it. A user's fact keeps its plain name too, whatever the library adds."""
        if self._names[fact.name] < 2:
            return [fact.name]
        return self.exact(fact) if fact.built_in else [*self.exact(fact), fact.name]


def kept_apart(name: str, keys: Iterable[str]) -> bool:
    """Whether these keys were recorded by a role with several facts of this name."""
    return any(key == qualified(name) or key.startswith(f"{name}@") for key in keys)
