"""Asking every runner before a check, and hearing from each after it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from attrs import evolve

from rolebound.ports import Checkout
from rolebound.runners._native import REPORTS, read_native
from rolebound.runners._protocol import Request, Response, Runner
from rolebound.runners._results import BadReport, Report
from rolebound.runners.pytest import PLUGIN

# It lies among the project's files for a while, so it asks linters to pass it by.
_LOADER = """\
# flake8: noqa
# type: ignore
# pylint: skip-file
# fmt: off
exec(compile(__import__("pathlib").Path({path}).read_bytes(), {path}, "exec"))
"""


def ask(runners: Sequence[Runner], request: Request) -> None:
    only = request.put("only.json", json.dumps(list(request.only)).encode())
    request.env[REPORTS] = request.exchange
    request.env["ROLEBOUND_ROOT"] = request.folder
    request.env["ROLEBOUND_ONLY"] = only if request.only else ""
    for runner in runners:
        runner.ask(request)


def plant(checkout: Checkout, folders: Sequence[str]) -> list[str]:
    """Make the plugin importable from these folders, for a check that sets its own PYTHONPATH."""
    loader = _LOADER.format(path=repr(f"{checkout.exchange}/python/{PLUGIN}.py")).encode()
    paths = ["/".join(filter(None, [checkout.folder, at, f"{PLUGIN}.py"])) for at in folders]
    for path in paths:
        checkout.put(path, loader)
    return paths


def hear(runners: Sequence[Runner], response: Response) -> list[Report]:
    reports = list(_from_reporters(response))
    for runner in runners:
        reports += (evolve(report, tool=runner.name) for report in runner.read(response))
    return reports


def _from_reporters(response: Response) -> Iterator[Report]:
    """Our reporters each leave a file `TOOL-….jsonl` for each process."""
    # An id that holds the checkout's path would be another id in every checkout.
    here = json.dumps(f"{response.folder}/")[1:-1].encode()
    for path, data in response.take(f"{response.exchange}/*.jsonl").items():
        tool = path.rpartition("/")[2].partition("-")[0]
        try:
            yield evolve(read_native(data.replace(here, b"")), tool=tool)
        except BadReport as error:
            yield Report(problems=(f"the runner's report {error}",), tool=tool)
