"""What the middleware reads from a LangChain agent's messages, and adds to them.

A call that cannot be made yet gets a *placeholder* in place of a result, so the history is always
one that a provider accepts. Its artifact says what is left to do, so that outlasts the process.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from rolebound._core.replies import Reply

_OURS = "rolebound-"


def result(call: Mapping[str, Any], reply: Reply, id: str | None = None) -> ToolMessage:
    status, id = "success" if reply.ok else "error", id or _new_id()
    message = ToolMessage(
        reply.text, tool_call_id=call["id"], name=call["name"], status=status, id=id
    )
    if codes := list(dict.fromkeys(reason.code for reason in reply.unmet)):
        message.response_metadata["rolebound_codes"] = codes  # For tracers. No model is sent it.
    return message


def placeholder(call: Mapping[str, Any], reply: Reply, **marks: str | None) -> ToolMessage:
    message = result(call, reply)
    message.artifact = {**call, **marks}
    return message


def marked(messages: Sequence[AnyMessage], mark: str, run_id: str) -> list[ToolMessage]:
    """The placeholders that were left for this run under a mark."""
    results = (message for message in messages if isinstance(message, ToolMessage))
    return [m for m in results if isinstance(m.artifact, dict) and m.artifact.get(mark) == run_id]


def from_the_host(text: str) -> HumanMessage:
    """It takes the user's turn, and is never heard as their words."""
    return HumanMessage(text, id=_new_id())


def newly_said(messages: Sequence[AnyMessage]) -> list[HumanMessage]:
    """The user's messages that end an agent's input. Earlier ones may be examples."""
    ending = _ending(messages, (HumanMessage, SystemMessage))
    said = (m for m in ending if isinstance(m, HumanMessage) and not _is_ours(m))
    # LangChain marks what its middleware writes in the user's turn, such as a summary.
    return [message for message in said if "lc_source" not in message.additional_kwargs]


def latest_results(messages: Sequence[AnyMessage]) -> tuple[list[AnyMessage], list[AnyMessage]]:
    """The results after which the user has not spoken, and the replies that follow them.

    A reply that follows a placeholder is a notice from other middleware, which ended the loop.
    """
    replies = [*takewhile(_is_reply, reversed(messages))]
    return _ending(messages[: len(messages) - len(replies)], (ToolMessage,)), replies


def unheard_refusal(messages: Sequence[AnyMessage]) -> str | None:
    """The id of a refusal after which the model has had no turn, as with `return_direct`."""
    results = (m for m in _ending(messages, (ToolMessage,)) if isinstance(m, ToolMessage))
    return next((m.id for m in results if m.status == "error" and _is_ours(m)), None)


def last_turn(messages: Sequence[AnyMessage]) -> tuple[AIMessage, dict[str | None, ToolMessage]]:
    """The model's latest message, and the results of its calls by their ids."""
    results: dict[str | None, ToolMessage] = {}
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message, results
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
    return AIMessage(""), {}


def _ending(messages: Sequence[AnyMessage], kinds: tuple[type, ...]) -> list[AnyMessage]:
    return [*takewhile(lambda message: isinstance(message, kinds), reversed(messages))][::-1]


def _is_reply(message: AnyMessage) -> bool:
    return isinstance(message, AIMessage) and not (message.tool_calls or message.invalid_tool_calls)


def _new_id() -> str:
    return f"{_OURS}{uuid4()}"


def _is_ours(message: AnyMessage) -> bool:
    return str(message.id).startswith(_OURS)
