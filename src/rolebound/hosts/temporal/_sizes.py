"""Keeping a step's request and its response within what Temporal will carry.

Its server refuses a payload over 2 MiB by failing the workflow's task, which is then retried for
ever. So a value that is too large stays behind, and only its name travels. The activity puts text
in its place that is over the library's own limits, and the run does what it does in any host: it
refuses such arguments, and notes such a result or message without storing it. In a response that
is too large, the longest texts are shortened. The store keeps the whole handoff.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from temporalio import activity, workflow

from rolebound._core.actions import MAX_ARGUMENT_SIZE
from rolebound._core.calls import MAX_RESULT_SIZE
from rolebound._engine.guards import scrub
from rolebound._engine.payloads import unchecked_arguments
from rolebound._engine.tool_access import COMMON_TOOLS
from rolebound._text import clip
from rolebound._work.host_tools import HostTool, executes
from rolebound.errors import RunError

from ._messages import Request, Response

MAX_PAYLOAD = 1_500_000
"""In bytes of JSON. It leaves room for a codec that turns the payload into base64."""


def fits(value: object) -> bool:
    converter = (
        activity.payload_converter() if activity.in_activity() else workflow.payload_converter()
    )
    (payload,) = converter.to_payloads([value])
    return len(payload.data) <= MAX_PAYLOAD


def less_what_is_too_large(request: Request) -> Request:
    left_behind = [name for name, value in request.arguments.items() if not fits(value)]
    arguments = {**request.arguments, **dict.fromkeys(left_behind)}
    return replace(request, arguments=arguments, too_large=left_behind)


def shortened(response: Response) -> Response:
    if fits(response):
        return response
    for longest in (1_000_000, 100_000, 10_000, 1_000):
        cut = partial(scrub, clean=partial(clip, limit=longest))
        shorter = replace(response, reply=cut(response.reply), handoff=cut(response.handoff))
        if fits(shorter):
            return shorter
    raise RunError(
        f"The step was taken and the run is {response.status}, but its response is over the "
        f"{MAX_PAYLOAD:,} bytes that a step can carry. Read the run from the store."
    )


def with_stand_ins(request: Request) -> dict[str, Any]:
    """The request's arguments, for the activity."""
    size = max(MAX_ARGUMENT_SIZE, MAX_RESULT_SIZE) + 1
    return {**request.arguments, **dict.fromkeys(request.too_large, "?" * size)}


def paths_alone(name: str, arguments: object, tool: HostTool | None) -> Mapping[str, Any]:
    """All that `judge_tool` reads of a call, so that one which writes a large file is judged."""
    given = unchecked_arguments(arguments) or {}
    described = tool or COMMON_TOOLS.get(name) or executes()
    return {key: given[key] for key in described.path_arguments if key in given}
