"""Asking pytest and `node --test` for results through the environment, whatever starts them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from rolebound.ports import Checkout
from rolebound.runners.formats import MAX_BYTES
from rolebound.runners.native import REPORTS, read_native
from rolebound.runners.results import BadReport, Report

PLUGIN = "_rolebound_report"
_PASSED_ON = ("PYTEST_PLUGINS", "PYTHONPATH", "NODE_OPTIONS", "ROLEBOUND_*")
# It lies among the project's files for a while, so it asks linters to pass it by.
_LOADER = """\
# flake8: noqa
# type: ignore
# pylint: skip-file
# fmt: off
exec(compile(__import__("pathlib").Path({path}).read_bytes(), {path}, "exec"))
"""


def ask(
    checkout: Checkout, inherited: Mapping[str, str], only: Sequence[str] = (), *, pytest: bool
) -> dict[str, str]:
    """Put the reporters in the checkout, and give the variables that make runners load them."""
    exchange = checkout.exchange
    plugin, preload = f"{exchange}/python/{PLUGIN}.py", f"{exchange}/preload.cjs"
    checkout.put(plugin, _source("pytest_plugin.py"))
    checkout.put(preload, _source("node_preload.cjs"))
    checkout.put(f"{exchange}/only.json", json.dumps(list(only)).encode())

    def joined(name: str, separator: str, ours: str) -> dict[str, str]:
        return {name: separator.join(filter(None, [inherited.get(name), ours]))}

    env = {
        REPORTS: exchange,
        "ROLEBOUND_ROOT": checkout.folder,
        "ROLEBOUND_ONLY": f"{exchange}/only.json" if only else "",
        **joined("NODE_OPTIONS", " ", f"--require {json.dumps(preload, ensure_ascii=False)}"),
    }
    if pytest:
        env |= joined("PYTHONPATH", ":", f"{exchange}/python")
        env |= joined("PYTEST_PLUGINS", ",", PLUGIN)
        env |= joined("TOX_OVERRIDE", ";", f"testenv.pass_env+={','.join(_PASSED_ON)}")
        env |= joined("TOX_TESTENV_PASSENV", " ", " ".join(_PASSED_ON))
    return env


def plant(checkout: Checkout, folders: Sequence[str]) -> list[str]:
    """Make the plugin importable from these folders, for a check that sets its own PYTHONPATH."""
    loader = _LOADER.format(path=repr(f"{checkout.exchange}/python/{PLUGIN}.py")).encode()
    paths = ["/".join(filter(None, [checkout.folder, at, f"{PLUGIN}.py"])) for at in folders]
    for path in paths:
        checkout.put(path, loader)
    return paths


def answers(checkout: Checkout) -> list[Report]:
    """The report that each process left."""
    found = checkout.take(f"{checkout.exchange}/*.jsonl", MAX_BYTES)
    # An id that holds the checkout's path would be another id in every checkout.
    here = json.dumps(f"{checkout.folder}/")[1:-1].encode()
    return [_read(data.replace(here, b"")) for _, data in sorted(found.items())]


@cache
def _source(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def _read(data: bytes) -> Report:
    try:
        return read_native(data)
    except BadReport as error:
        return Report(problems=(f"the runner's report {error}",))
