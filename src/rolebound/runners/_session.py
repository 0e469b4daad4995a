"""Asking every runner before a check, and hearing from each after it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from rolebound.runners._native import REPORTS, read_native
from rolebound.runners._protocol import Request, Response, Runner
from rolebound.runners._results import BadReport, Report


def ask(runners: Sequence[Runner], request: Request) -> None:
    only = request.put("only.json", json.dumps(list(request.only)).encode())
    request.env[REPORTS] = request.exchange
    request.env["ROLEBOUND_ROOT"] = request.folder
    request.env["ROLEBOUND_ONLY"] = only if request.only else ""
    for runner in runners:
        runner.ask(request)
    # For a launcher that passes on only the variables that it is told of.
    request.env["ROLEBOUND_VARIABLES"] = " ".join([*request.env, "ROLEBOUND_VARIABLES"])


def upset(runners: Sequence[Runner], output: bytes) -> list[Runner]:
    """Those whose asking broke the check, going by what it printed."""
    asking = (runner for runner in runners if runner.upset != "(?!)")
    return [runner for runner in asking if re.search(runner.upset.encode(), output)]


def hear(runners: Sequence[Runner], response: Response) -> list[Report]:
    reports = list(_from_reporters(response))
    for runner in runners:
        reports += (evolve(report, tool=runner.name) for report in runner.read(response))
    return reports


def outranks_named_report(report: Report) -> bool:
    """Whether it counts even where the check names a report of its own.

    Stored briefs name tests by id, so only the runners that have always reported keep their ids.
    """
    return report.findings is not None or report.tool in ("", "pytest", "node", "simulated.jsonl")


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
