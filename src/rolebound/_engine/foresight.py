"""Which calls of the host's tools a run would allow, for as long as its journal stays as it is.

The role's own tool guards are asked, about a call that has not been made. Whatever that call leaves
open, such as the tool's name, is withheld: a guard that looks at it raises. So an answer that does
come holds whatever the withheld part turns out to be. The workspace is withheld likewise.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rolebound._core.guards import Guard, Unmet
from rolebound._core.moves import Access
from rolebound._engine.engine import Engine
from rolebound._engine.tool_access import unmet_on_files


class Foresight:
    """It journals nothing, and tells no observer.

    Attributes:
        located: The paths that facts have had located, each with where it led. The answers hold
            only while they lead there.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._view = engine, engine.view
        self.located: dict[str, str] = {}
        only_paths: Any = SimpleNamespace(root=engine.ports.workspace.root, locate=self._locate)
        self._context = engine.context()._with_workspace(only_paths)

    @classmethod
    def of(cls, engine: Engine) -> Foresight | None:
        """None if each call must be put to the run as it comes."""
        role = engine.view.role
        journals_calls = bool(role._tool_rules.named)
        if role.workspace is None or journals_calls or not role._allows_other_tools:
            return None
        if engine.view.ended or engine.obstacle() or engine.spent():
            return None
        # A user's code may look at the clock, the disk or a server, and must then be run each time.
        facts = (role.facts.get(need, need) for guard in role.tool_guards for need in guard.needs)
        is_ours = all(guard.built_in for guard in role.tool_guards)
        return cls(engine) if is_ours and all(fact.built_in for fact in facts) else None

    def deadline(self) -> float | None:
        """The earliest time at which the budget can be spent with no new event."""
        limit, now = self._engine.budget.seconds, self._engine.ports.clock()
        return None if limit is None else now + limit - self._view.seconds_running(now)

    def allows(self, access: Access, paths: Sequence[str] | None) -> bool:
        """Whether any tool may have this access to these located paths; with None, to any."""
        use = SimpleNamespace(access=access)
        if paths is not None:
            use.paths = tuple(paths)

        def ask(guard: Guard) -> Sequence[Unmet]:
            return guard.judge(self._view, use, *map(self._context.get, guard.needs))

        try:
            return not unmet_on_files(self._view, access, ask)
        except AttributeError:  # It depends on what was withheld.
            return False

    def _locate(self, path: str) -> str:
        return self.located.setdefault(path, self._engine.ports.workspace.locate(path))
