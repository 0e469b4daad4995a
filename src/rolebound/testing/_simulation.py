"""A run through the real driver and guards, on files, commands and time that a test scripts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import attrs
from attrs import frozen

from rolebound._core.actions import Action, Decision
from rolebound._core.budget import Budget
from rolebound._core.events import Moved, Refused
from rolebound._core.guards import UNJUDGED, Unmet
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._engine.run import Run
from rolebound._text import clip, one_line
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.executors.scripted import ScriptedExecutor
from rolebound.stores.memory import MemoryStore
from rolebound.testing._commands import Commands, Files, Script, Tests, as_text, line_of
from rolebound.workspaces.memory import MemoryWorkspace

_ACCIDENTS = frozenset({"unknown_action", "bad_arguments", "effect_failed", UNJUDGED})
_START = 1_700_000_000.0


def simulate(
    role: Role,
    brief: Brief | Mapping[str, Any] | None = None,
    *,
    files: Mapping[str, str | bytes] | None = None,
    dirty: Mapping[str, str | bytes] | None = None,
    tests: Tests | None = None,
    commands: Commands | None = None,
    budget: Budget | None = None,
    observe_only: bool = False,
    briefed: bool = True,
) -> Simulation:
    """Start a run in memory, with `files` committed and `dirty` ones uncommitted.

    `tests` maps test ids to results, and `commands` maps words of a command line to its exit code.
    Each may be a function of the files instead. Any other command runs the tests, or succeeds.
    A brief's id, goal, scope and checks have placeholders.
    """
    workspace = MemoryWorkspace(files)
    for path, content in (dirty or {}).items():
        workspace.write(path, content)
    if not isinstance(brief, Brief):
        brief = {**_placeholders(role), **(brief or {})}
    executor = ScriptedExecutor(Script(workspace, tests, commands or {}))
    simulation = Simulation(role, brief, workspace, executor, budget, observe_only)
    if briefed:
        simulation.run.briefing()
    return simulation


class Simulation:
    """Plays the worker, the coordinator and the clock. Printing it shows the path so far."""

    def __init__(
        self,
        role: Role,
        brief: Brief | Mapping[str, Any],
        workspace: MemoryWorkspace,
        executor: ScriptedExecutor,
        budget: Budget | None,
        observe_only: bool,
    ) -> None:
        """Use `simulate`."""
        self.workspace = workspace
        self._executor = executor
        self._now = _START
        self._path: list[object] = []
        self.run = Run.start(
            role,
            brief,
            run_id="simulation",
            workspace=workspace,
            executor=executor,
            store=MemoryStore(),
            clock=lambda: self._now,
            budget=budget,
            observe_only=observe_only,
        )
        self.run.subscribe(self._path.append)

    # What happens behind the library's back

    def write(self, path: str, content: str | bytes) -> None:
        self.workspace.write(path, content)
        self._path.append(f"write {path}")

    def remove(self, path: str) -> None:
        self.workspace.remove(path)
        self._path.append(f"remove {path}")

    def git_commit(self, message: str) -> None:
        """Commit every change, as the worker's own shell could."""
        now = self.workspace.snapshot()
        changed = self.workspace.diff(now.head_tree, now.tree)
        self.workspace.commit([change.path for change in changed], message)
        self._path.append(f"git commit {message!r}")

    def wait(self, seconds: float) -> None:
        self._now += seconds
        self._path.append(f"wait {seconds:g} seconds")

    # What the library is asked

    def call(self, action: str | Action, /, **arguments: Any) -> Step:
        """The worker calls one of the role's tools."""
        return self._step(self.run.call(action, arguments))

    def decide(self, decision: str | Decision, /, **arguments: Any) -> Step:
        return self._step(self.run.decide(decision, {"by": "coordinator", **arguments}))

    def use(self, name: str, tool: HostTool | None = None, /, **arguments: Any) -> Step:
        """The worker asks to use one of the host's tools. It is judged, and not carried out."""
        return self._step(self.run.judge_tool(name, arguments, tool))

    def stop(self) -> Step:
        """The worker stops talking."""
        return self._step(self.run.try_stop())

    # Where things stand

    @property
    def state(self) -> str:
        return self.run.state

    @property
    def status(self) -> Status:
        return self.run.status

    @property
    def handoff(self) -> Handoff:
        return self.run.handoff

    @property
    def files(self) -> Files:
        return as_text(self.workspace.checkout_at(self.workspace.root).files)

    @property
    def commands(self) -> tuple[str, ...]:
        """Each command line that the library has run."""
        return tuple(map(line_of, self._executor.commands))

    def __str__(self) -> str:
        return self._told(len(self._path))

    def __repr__(self) -> str:
        return f"<Simulation of {self.run.role.name}: {self.state}>"

    def _step(self, reply: Reply) -> Step:
        return Step(reply.ok, reply.text, reply.unmet, self.state, self, len(self._path))

    def _told(self, length: int) -> str:
        role = self.run.role
        lines = [f"  {line}" for item in self._path[:length] for line in _lines(item)]
        return "\n".join([f"The path of {role.name}, from {role.states[0].name}:", *lines])


@frozen(repr=False)
class Step(Reply):
    """A reply, and the state that it left the run in. A failed expectation shows the path."""

    state: str = ""
    _simulation: Simulation | None = None
    _length: int = 0

    @property
    def codes(self) -> set[str]:
        return {reason.code for reason in self.unmet}

    def allowed(self, to: str | None = None) -> Step:
        """Expect that it was allowed, and if a state is named, that the run came to it."""
        __tracebackhide__ = True
        if not self.ok:
            self._fail("to be allowed")
        if to not in (None, self.state):
            self._fail(f"to lead to {to}")
        return self

    def refused(self, *codes: str) -> Step:
        """Expect a refusal with exactly these codes.

        With none, any will do but a typo's or a crash's, which would pass a test by accident.
        """
        __tracebackhide__ = True
        if codes and self.codes != set(codes):
            self._fail(f"to be refused by {', '.join(sorted(codes))}")
        if not codes and (self.ok or self.codes & _ACCIDENTS):
            self._fail("to be refused by the role's rules")
        return self

    def __repr__(self) -> str:
        verdict = "allowed" if self.ok else f"refused by {', '.join(sorted(self.codes))}"
        return f"<{verdict}, in {self.state}>"

    def _fail(self, expected: str) -> NoReturn:
        __tracebackhide__ = True
        path = self._simulation._told(self._length) if self._simulation else ""
        raise AssertionError(
            f"Expected this step {expected}, but it was {repr(self)[1:-1]}.\n\n"
            f"{path}\n\nThe reply:\n{self.text}"
        )


def _placeholders(role: Role) -> dict[str, object]:
    fields = attrs.fields_dict(role.brief)
    given: dict[str, object] = {"id": "T1", "goal": "Do the work.", "checks": ["pytest"]}
    if fields["scope"].default is attrs.NOTHING:  # Otherwise the role may work one out.
        given["scope"] = ["**"]
    return {name: given[name] for name in given if name in fields and name not in role.defaults}


def _lines(item: object) -> Iterator[str]:
    unmet: tuple[Unmet, ...] = ()
    if isinstance(item, str):
        yield f"({item})"
    elif isinstance(item, Moved):
        yield f"{item.action} -> {item.to}" if item.to != item.source else item.action
        unmet = tuple(item.waived)
    elif isinstance(item, Refused):
        yield item.action if item.waived else f"{item.action} REFUSED"
        unmet = tuple(item.unmet)
    for reason in unmet:
        yield f"    [{reason.code}] {clip(one_line(reason.message), 300)}"
