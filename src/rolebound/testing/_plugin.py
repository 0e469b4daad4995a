"""The working parts of the pytest plugin, which `pytest_rolebound` imports on use."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from functools import partial
from pkgutil import resolve_name
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from rolebound import roles
from rolebound._work.role import Role
from rolebound.testing._coverage import (
    Coverage,
    Mutation,
    PassedTest,
    coverage,
    mutable_guards,
    try_without_each_guard,
)
from rolebound.testing._findings import Findings
from rolebound.testing._simulation import Simulation, simulate

_SIMULATIONS = pytest.StashKey[list[Simulation]]()


class SimulationPaths:
    """Adds the path of each of a test's simulations to its failure."""

    @staticmethod
    def simulate(item: pytest.Item, *args: Any, **options: Any) -> Simulation:
        if not item.config.pluginmanager.has_plugin("rolebound-paths"):
            item.config.pluginmanager.register(SimulationPaths(), "rolebound-paths")
        simulation = simulate(*args, **options)
        item.stash.setdefault(_SIMULATIONS, []).append(simulation)
        return simulation

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        simulations = item.stash.get(_SIMULATIONS, [])
        if report.failed:
            report.sections += [("simulation", str(simulation)) for simulation in simulations]
        if report.when == "teardown":
            simulations.clear()
        return report


class RoleMeasurement:
    """`--role-coverage` and `--role-mutation`."""

    def __init__(self, config: pytest.Config, covered: Sequence[str], mutated: Sequence[str]):
        if getattr(config.option, "numprocesses", None):
            raise pytest.UsageError("Roles are measured in one process. Leave out -n.")
        self._covered = covered
        self._coverage: dict[str, Coverage] = {}
        self._passed: dict[str, list[PassedTest]] = {name: [] for name in mutated}
        self._findings: list[Findings] = []
        self._failed: set[str] = set()

    def pytest_collection_finish(self) -> None:
        """Only now can a role be imported from wherever its tests find it."""
        names = dict.fromkeys([*self._covered, *self._passed])
        self._coverage = {name: Coverage(_load(name)) for name in names}
        self._findings += [self._coverage[name] for name in self._covered]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self._failed.add(report.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        with ExitStack() as stack:
            seen = {k: stack.enter_context(coverage(v.role)) for k, v in self._coverage.items()}
            result = yield
        for name, reached in seen.items():
            total = self._coverage[name]
            total.taken |= reached.taken
            total.passed |= reached.passed
            total.refused |= reached.refused
            if name in self._passed and item.nodeid not in self._failed:
                test = PassedTest(item.nodeid, frozenset(reached.refused), partial(_passes, item))
                self._passed[name].append(test)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        result = yield
        if not session.config.option.collectonly:
            for name, passed in self._passed.items():
                role = self._coverage[name].role
                mutation = try_without_each_guard(role, passed)
                if name not in roles.__all__:
                    mutation = _of_own_guards(role, mutation)
                self._findings.append(mutation)
                session.testsfailed += len(mutation.survivors)
        return result

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("roles")
        for findings in self._findings:
            terminalreporter.line(str(findings))


def _of_own_guards(role: Role, mutation: Mutation) -> Mutation:
    """The library's guards have their tests here, and are not the user's to test again."""
    guards = mutable_guards(role)
    own = {name: test for name, test in mutation.noticed_by.items() if not guards[name].built_in}
    return Mutation(mutation.role, own)


def _passes(item: pytest.Item) -> bool:
    # With no next item, fixtures of every scope are made afresh for each attempt.
    return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=None))


def _load(name: str) -> Role:
    try:
        role = getattr(roles, name) if name in roles.__all__ else resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        role = error
    if not isinstance(role, Role):
        known = ", ".join(roles.__all__)
        raise pytest.UsageError(f'"{name}" is no role: {role!r}. Give module:name, or {known}.')
    return role
