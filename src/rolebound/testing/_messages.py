"""Recorded messages, in OpenAI's, Anthropic's or LangChain's form, as words and tool calls."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import define, frozen

from rolebound.errors import RoleboundError

Fields = Mapping[str, Any]

_SPEAKERS = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai"], "assistant"),
    **dict.fromkeys(["system", "developer", "remove"], "nobody"),
    "tool": "tool",
    "function": "function",
}
_FUNCTIONS = ("function_call", "custom_tool_call")
_LOCAL_TOOLS = ("computer_call", "local_shell_call", "shell_call", "apply_patch_call")
"""The Responses API's own tools that the host runs. No policy sees those that the provider runs."""
_OUTPUTS = tuple(f"{kind}_output" for kind in (*_FUNCTIONS, *_LOCAL_TOOLS))
_OTHER_ITEMS = ("reasoning", "compaction", "item_reference", "mcp_", "program", "additional_tools")
_FORMS = "It must be an OpenAI, Anthropic or LangChain message."


class MessageError(RoleboundError, ValueError):
    """Something in a conversation is no message of a known form."""


@frozen
class Said:
    text: str


@frozen
class Answer:
    id: str
    content: object
    is_error: bool = False


@define
class Called:
    id: str
    tool: str
    arguments: object
    position: int = 0
    answer: Answer | None = None


def read_conversation(messages: Iterable[object]) -> list[Said | Called]:
    """What the user said and the model called, in order. Each call has its answer, if any came."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise MessageError(f"Give a list of messages, not {reprlib.repr(messages)}.")
    story: list[Said | Called] = []
    waiting: dict[str, list[Called]] = {}
    for position, message in enumerate(messages):
        try:
            parts = read_message(message)
        except MessageError as error:
            raise MessageError(f"Message {position + 1}: {error}") from None
        turn: dict[str, list[Called]] = {}
        for part in parts:
            if not isinstance(part, Answer):
                story.append(part)
            elif calls := waiting.get(part.id):
                calls.pop(0).answer = part
            if isinstance(part, Called):
                part.position = position
                turn.setdefault(part.id, []).append(part)
        waiting |= turn  # An id that is used again means the later call from now on.
    return story


def read_message(message: object) -> list[Said | Called | Answer]:
    """Raises `MessageError`, since to pass over what is not understood could hide a call."""
    fields = _unwrapped(message)
    kind = str(fields.get("type") or "")
    speaker = fields.get("role") or kind.lower().removesuffix("chunk").removesuffix("message")
    match _SPEAKERS.get(str(speaker)):
        case "user":
            return list(_from_user(_required(fields, "content")))
        case "assistant":
            return list(_calls(fields))
        case "tool":
            is_error = fields.get("status") == "error" or bool(fields.get("is_error"))
            return [_answer(_required(fields, "tool_call_id"), fields.get("content"), is_error)]
        case "function":  # The legacy form has no ids, so its answers go by name.
            return [_answer(_required(fields, "name"), fields.get("content"))]
        case "nobody":
            return []
    if fields.get("role"):
        raise MessageError(f"Its role is {reprlib.repr(speaker)}. {_FORMS}")
    return _item(kind, fields)


def _unwrapped(message: object) -> Fields:
    match message:
        case (str(role), str(content)):
            return {"role": role, "content": content}
    match fields := _fields(message):
        case {"lc": _, "id": [*_, str(kind)], "kwargs": inner}:  # LangChain's dumpd.
            return {"type": kind, **_fields(inner)}
        case {"type": kind, "data": Mapping() as inner}:  # Its messages_to_dict.
            return {"type": kind, **inner}
    return fields


def _item(kind: str, fields: Fields) -> list[Said | Called | Answer]:
    """One of the Responses API's items that are not messages."""
    if kind in _FUNCTIONS:
        return [_call(fields.get("call_id"), fields)]
    if kind in _LOCAL_TOOLS:
        arguments = fields.get("action") or fields.get("operation")
        return [Called(str(fields.get("call_id")), kind.removesuffix("_call"), arguments)]
    if kind in _OUTPUTS:
        return [_answer(fields.get("call_id") or _required(fields, "id"), fields.get("output"))]
    if kind.startswith(_OTHER_ITEMS) or kind.endswith(("_call", "_output")):
        return []
    what = f"Its type is {reprlib.repr(kind)}" if kind else "It has no role and no type"
    raise MessageError(f"{what}. {_FORMS}")


def _from_user(content: object) -> Iterator[Said | Answer]:
    blocks = _blocks(content)
    for block in blocks:
        if block["type"] == "tool_result":
            call_id = _required(block, "tool_use_id")
            yield _answer(call_id, block.get("content"), bool(block.get("is_error")))
    words = [str(b.get("text", "")) for b in blocks if b["type"] in ("text", "input_text")]
    if words or not any(block["type"] == "tool_result" for block in blocks):
        yield Said("\n".join(words))


def _calls(fields: Fields) -> list[Called]:
    """LangChain may hold one call in several places, so only the first that has any is read."""
    calls = [_call(call.get("id"), call) for call in _each(fields, "tool_calls")]
    for call in _each(fields, "invalid_tool_calls"):
        calls.append(Called(str(call.get("id") or ""), str(call.get("name")), _invalid(call)))
    if legacy := fields.get("function_call"):
        calls.append(_call(_fields(legacy).get("name"), _fields(legacy)))
    blocks = (b for b in _blocks(fields.get("content")) if b["type"] in ("tool_use", "tool_call"))
    calls = calls or [_call(block.get("id"), block) for block in blocks]
    raw = fields.get("additional_kwargs")
    return calls or (_calls(_fields(raw)) if raw else [])


def _invalid(call: Fields) -> object:
    return call.get("args") or "null"  # No arguments at all would be valid ones.


def _call(call_id: object, fields: Fields) -> Called:
    fields = _fields(fields.get("function") or fields.get("custom") or fields)
    if not isinstance(name := fields.get("name"), str):
        raise MessageError("A tool call has no name.")
    arguments = next((fields[key] for key in ("arguments", "args", "input") if key in fields), None)
    if isinstance(fields.get("input"), str):  # OpenAI's custom tools take free text.
        arguments = {"input": arguments}
    return Called("" if call_id is None else str(call_id), name, arguments)


def _answer(call_id: object, content: object, is_error: bool = False) -> Answer:
    return Answer(
        "" if call_id is None else str(call_id), "" if content is None else content, is_error
    )


def _blocks(content: object) -> list[Fields]:
    items = content if isinstance(content, list | tuple) else [content] * (content is not None)
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else _fields(b) for b in items]
    if not all("type" in block for block in blocks):
        raise MessageError(f"A block of its content has no type. {_FORMS}")
    return blocks


def _each(fields: Fields, name: str) -> list[Fields]:
    items = fields.get(name) or ()
    if isinstance(items, str) or not isinstance(items, Sequence):
        raise MessageError(f"Its {name} are not a list.")
    return list(map(_fields, items))


def _required(fields: Fields, name: str) -> Any:
    if name not in fields:
        raise MessageError(f"It has no {name}. {_FORMS}")
    return fields[name]


def _fields(value: Any) -> Fields:
    fields = value.model_dump(warnings=False) if hasattr(value, "model_dump") else value
    if not isinstance(fields, Mapping):
        raise MessageError(f"{reprlib.repr(value)} stands where an object should.")
    return fields
