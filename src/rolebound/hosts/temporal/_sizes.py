"""Keeping a step's request within what Temporal will carry.

Its server refuses a payload over 2 MiB by failing the workflow's task, which is then retried for
ever. So a value that is too large stays behind, and only its name travels. The activity puts text
in its place that is over the library's own limits, and the run does what it does in any host: it
refuses such arguments, and notes such a result or message without storing it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from temporalio import workflow

from rolebound._core.actions import MAX_ARGUMENT_SIZE
from rolebound._core.calls import MAX_RESULT_SIZE
from rolebound._engine.host_calls import COMMON_TOOLS
from rolebound._engine.payloads import unchecked_arguments
from rolebound._work.host_tools import HostTool, executes

from ._messages import Request

MAX_PAYLOAD = 1_500_000
"""In bytes of JSON. It leaves room for a codec that turns the payload into base64."""


def fits(value: object) -> bool:
    (payload,) = workflow.payload_converter().to_payloads([value])
    return len(payload.data) <= MAX_PAYLOAD


def less_what_is_too_large(request: Request) -> Request:
    left_behind = [name for name, value in request.arguments.items() if not fits(value)]
    arguments = {**request.arguments, **dict.fromkeys(left_behind)}
    return replace(request, arguments=arguments, too_large=left_behind)


def with_stand_ins(request: Request) -> dict[str, Any]:
    """The request's arguments, for the activity."""
    size = max(MAX_ARGUMENT_SIZE, MAX_RESULT_SIZE) + 1
    return {**request.arguments, **dict.fromkeys(request.too_large, "?" * size)}


def paths_alone(name: str, arguments: object, tool: HostTool | None) -> Mapping[str, Any]:
    """All that `judge_tool` reads of a call, so that one which writes a large file is judged."""
    given = unchecked_arguments(arguments) or {}
    described = tool or COMMON_TOOLS.get(name) or executes()
    return {key: given[key] for key in described.path_arguments if key in given}
