"""A run through the real engine and guards, on files, commands and time that a test scripts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from rolebound._core.actions import Action, Decision
from rolebound._core.budget import Budget
from rolebound._core.events import Moved, Refused
from rolebound._core.guards import Unmet
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._engine.run import Run
from rolebound._text import clip, one_line
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.executors.scripted import ScriptedExecutor
from rolebound.roles.spec import SpecBrief
from rolebound.stores.memory import MemoryStore
from rolebound.testing._folder import SimulatedFolder, StandInExecutor
from rolebound.testing._script import Commands, Files, Script, Tests, as_text, line_of
from rolebound.testing._step import Step
from rolebound.workspaces.memory import MemoryWorkspace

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
    deps: Any = None,
    folder: str | os.PathLike[str] | None = None,
) -> Simulation:
    """Start a run in memory, with no model, git or process.

    Only the spec worker, and a role derived from it, has its files on disk.

    Checks run on several trees, so `tests` and each of `commands` may be a function of the files,
    in which a missing file reads as "". The workspace has no index, ignore rules or history
    rewriting, and a fact that reads the disk directly does not see its files.

    For a spec worker, the brief needs `project` and `scope`, and the test writes the reviews and
    the acceptance under `sim.workspace.root`. A program that is the first word of a key in
    `commands` need not be installed. A pair is two simulations, each with the other's `folder` as
    its `partner`.

    Args:
        role: The role to run.
        brief: A brief, or a mapping of its fields. In a mapping, the id, goal, scope and checks
            have placeholders.
        files: The committed files, by path.
        dirty: Changes that are uncommitted when the run starts.
        tests: Results by test id, or a function from the files to those.
        commands: Maps words of a command line to an exit code, an `Outcome` or the files that it
            writes, or to a function from the files to one of those. Any other command runs the
            tests, or succeeds.
        budget: Limits, in place of the role's.
        observe_only: Record refusals, and enforce none.
        briefed: Whether the worker has read its briefing already.
        deps: What facts and effects find as `context.deps`.
        folder: Where a spec worker works. It may hold the records already. None is a temporary one.

    Returns:
        The simulation, through which a test plays the worker and the coordinator.

    Raises:
        BriefError: The brief does not fit the role.
        TypeError: A `folder` is given for a role that is simulated in memory.
    """
    on_disk = issubclass(role.brief, SpecBrief)
    if folder is not None and not on_disk:
        raise TypeError(f"{role.name} is simulated in memory. Give it `files`, and no `folder`.")
    workspace = SimulatedFolder(folder) if on_disk else MemoryWorkspace(files)
    uncommitted = {**(files or {}), **(dirty or {})} if on_disk else dirty or {}
    for path, content in uncommitted.items():
        workspace.write(path, content)
    if not isinstance(brief, Brief):
        brief = {**placeholders(role), **(brief or {})}
    script = Script(workspace, tests, commands or {})
    executor = StandInExecutor(script, script.commands) if on_disk else ScriptedExecutor(script)
    simulation = Simulation(role, brief, workspace, executor, budget, observe_only, deps)
    if briefed:
        simulation.run.briefing()
    return simulation


class Simulation:
    """Plays the worker, the coordinator and the clock. Printing it shows the path so far.

    Attributes:
        run: The real `Run`.
        workspace: Its files.
    """

    def __init__(
        self,
        role: Role,
        brief: Brief | Mapping[str, Any],
        workspace: MemoryWorkspace | SimulatedFolder,
        executor: ScriptedExecutor,
        budget: Budget | None,
        observe_only: bool,
        deps: Any = None,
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
            deps=deps,
        )
        self.run.subscribe(self._path.append)

    # What happens behind the library's back

    def write(self, path: str, content: str | bytes) -> None:
        """Write a file, as the worker's own tools could.

        Args:
            path: Relative to the workspace's root.
            content: The file's whole content.
        """
        self.workspace.write(path, content)
        self._path.append(f"write {path}")

    def remove(self, path: str) -> None:
        """Remove a file, as the worker's own tools could.

        Args:
            path: Relative to the workspace's root.
        """
        self.workspace.remove(path)
        self._path.append(f"remove {path}")

    def git_commit(self, message: str) -> None:
        """Commit every change, as the worker's own shell could.

        Args:
            message: The commit's message.
        """
        now = self.workspace.snapshot()
        changed = self.workspace.diff(now.head_tree, now.tree)
        self.workspace.commit([change.path for change in changed], message)
        self._path.append(f"git commit {message!r}")

    def wait(self, seconds: float) -> None:
        """Move the run's clock on.

        Args:
            seconds: How far.
        """
        self._now += seconds
        self._path.append(f"wait {seconds:g} seconds")

    # What the library is asked

    def call(self, action: str | Action, /, **arguments: Any) -> Step:
        """The worker calls one of the role's tools, or one of the host's under a tool policy.

        A host's tool is not run. Say what came of it with the step's `returns` or `raises`.

        Args:
            action: The tool's name, or an action.
            **arguments: With a name, the tool's arguments.

        Returns:
            The step, on which to call `allowed` or `refused`.
        """
        role = self.run.role
        is_the_hosts = isinstance(action, str) and action not in role.triggers
        if is_the_hosts and (action in role._tool_rules.named or role.workspace is None):
            return self.use(str(action), **arguments)
        return self._step(self.run.call(action, arguments))

    def says(self, text: str) -> None:
        """The user says something.

        Args:
            text: Their words.
        """
        self.run.hear(text)

    def decide(self, decision: str | Decision, /, **arguments: Any) -> Step:
        """The coordinator makes a decision.

        Args:
            decision: Its name, or a decision.
            **arguments: With a name, its arguments. `by` has a placeholder.

        Returns:
            The step, on which to call `allowed` or `refused`.
        """
        return self._step(self.run.decide(decision, {"by": "coordinator", **arguments}))

    def use(self, name: str, tool: HostTool | None = None, /, **arguments: Any) -> Step:
        """The worker asks to use one of the host's tools. It is judged, and not carried out.

        Args:
            name: The tool's name.
            tool: What it does, from `reads`, `writes` or `executes`.
            **arguments: The tool's arguments.

        Returns:
            The step, on which to call `allowed` or `refused`.
        """
        permit = self.run.begin_call(name, arguments, wait=0, tool=tool)
        return self._step(permit, permit.ticket)

    def stop(self) -> Step:
        """The worker stops talking.

        Returns:
            The step, which is refused if the run vetoes the stop.
        """
        return self._step(self.run.try_stop())

    # Where things stand

    @property
    def state(self) -> str:
        """The run's state."""
        return self.run.state

    @property
    def status(self) -> Status:
        """The run's status."""
        return self.run.status

    @property
    def handoff(self) -> Handoff:
        """The handoff, which is provisional until the run ends."""
        return self.run.handoff

    @property
    def files(self) -> Files:
        """The text of each file as it is now, by path."""
        return as_text(self.workspace.checkout_at(self.workspace.root).files)

    @property
    def commands(self) -> tuple[str, ...]:
        """Each command line that the library has run."""
        return tuple(map(line_of, self._executor.commands))

    def __str__(self) -> str:
        return self._describe_path(len(self._path))

    def __repr__(self) -> str:
        return f"<Simulation of {self.run.role.name}: {self.state}>"

    def _step(self, reply: Reply, ticket: str | None = None) -> Step:
        return Step(reply.ok, reply.text, reply.unmet, self.state, self, len(self._path), ticket)

    def _describe_path(self, length: int) -> str:
        role = self.run.role
        lines = [f"  {line}" for item in self._path[:length] for line in _lines(item)]
        return "\n".join([f"The path of {role.name}, from {role.states[0].name}:", *lines])


def placeholders(role: Role) -> dict[str, object]:
    if role.workspace is None:
        return {}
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
