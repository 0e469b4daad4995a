"""rolebound's pytest plugin.

pytest loads this for every suite in the environment, so it stands outside the package and imports
none of it until a fixture or an option is used.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rolebound import Role
    from rolebound.testing import Simulation


def pytest_addoption(parser: "pytest.Parser") -> None:
    add = partial(parser.getgroup("rolebound").addoption, action="append", metavar="ROLE")
    add("--role-coverage", help="list the moves and guard outcomes of module:role that were missed")
    add("--role-mutation", help="fail if a guard of module:role can go with no test noticing")


def pytest_sessionstart(session: "pytest.Session") -> None:
    config = session.config
    covered, mutated = config.getoption("role_coverage"), config.getoption("role_mutation")
    if covered or mutated:
        from rolebound.testing._plugin import RoleMeasurement

        config.pluginmanager.register(RoleMeasurement(config, covered or [], mutated or []))


@pytest.fixture
def simulate(request: "pytest.FixtureRequest") -> "Callable[..., Simulation]":
    """`rolebound.testing.simulate`, with the path shown when the test fails for any reason."""
    from rolebound.testing._plugin import SimulationPaths

    return partial(SimulationPaths.simulate, request.node)


@pytest.fixture
def simulation(simulate: "Callable[..., Simulation]", role: "Role") -> "Simulation":
    """A simulation of your own `role` fixture, with a placeholder brief and no files."""
    return simulate(role)
