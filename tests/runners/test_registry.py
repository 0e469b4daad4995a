"""A runner from someone else's package."""

import sys

import pytest

from rolebound.errors import RoleError
from rolebound.ports import Outcome
from rolebound.runners._registry import installed
from tests.support.proof import FIX, SHOP, InMemory, play

OWN = """
from rolebound.runners import Report, Runner, TestResult

def read(response):
    lines = [line.split() for line in response.stdout.splitlines() if line.startswith("shelf ")]
    return [Report(tuple(TestResult(id, outcome) for _, id, outcome in lines))] if lines else []

RUNNER = Runner(name="shelf", command="shelf", read=read)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        (tmp_path / "shelf_runner.py").write_text(source)
        record = tmp_path / "shelf_runner-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Metadata-Version: 2.1\nName: shelf-runner\nVersion: 1\n")
        (record / "entry_points.txt").write_text(
            "[rolebound.runners]\nshelf = shelf_runner:RUNNER\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        installed.cache_clear()

    yield install
    sys.modules.pop("shelf_runner", None)
    installed.cache_clear()


def test_its_results_are_used(install):
    def shelf(line, checkout):
        is_red = b"[1:]" in checkout.files["shop.py"]
        said = b"shelf sums failed" if is_red else b"shelf sums passed"
        return Outcome(exit_code=int(is_red), stdout=said)

    install(OWN)
    reply, handoff = play(InMemory(SHOP, shelf), FIX, checks=["shelf"])
    assert reply.ok, reply.text
    assert any("Went green" in line and "sums" in line for line in handoff)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import shelf_tool", "shelf_runner:RUNNER cannot be loaded: No module named 'shelf_tool'"),
        ("RUNNER = 1", "shelf_runner:RUNNER is not a Runner"),
    ],
)
def test_a_broken_one_is_named(install, source, error):
    install(source)
    with pytest.raises(RoleError, match=error):
        installed()
