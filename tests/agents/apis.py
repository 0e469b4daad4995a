"""One turn of a model, as the server-sent events of four providers' APIs.

A turn is final text, or a list of `Call`s.
"""

import json
from uuid import uuid4

from attrs import Factory, frozen


@frozen
class Call:
    name: str
    arguments: dict | str
    """Text is the input of a free-form tool, which only the Responses API has."""
    server: str = ""
    """The MCP server that has the tool."""
    id: str = Factory(lambda: f"call_{uuid4().hex[:12]}")


def _event(kind, **data):
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n"


def _data(value):
    return f"data: {json.dumps(value)}\n\n"


def anthropic_messages(turn):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid4().hex, "type": "message", "role": "assistant", "model": "m"}
    yield _event("message_start", message=message | {"content": [], "usage": usage})
    for index, part in enumerate([turn] if isinstance(turn, str) else turn):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        yield _event("content_block_start", index=index, content_block=block)
        yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    reason = "end_turn" if isinstance(turn, str) else "tool_use"
    yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _event("message_stop")


def openai_responses(turn):
    response = {"id": f"resp_{uuid4().hex}", "model": "m", "created_at": 0}
    items = [_response_item(part) for part in ([turn] if isinstance(turn, str) else turn)]
    yield _event("response.created", response=response)
    for index, item in enumerate(items):
        yield _event("response.output_item.added", output_index=index, item=item)
        yield _event("response.output_item.done", output_index=index, item=item)
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    done = {"status": "completed", "output": items, "usage": usage}
    yield _event("response.completed", response=response | done)


def _response_item(part):
    if isinstance(part, str):
        content = [{"type": "output_text", "text": part, "annotations": []}]
        return {"type": "message", "id": uuid4().hex, "role": "assistant", "content": content}
    call = {"id": part.id, "call_id": part.id, "name": part.name}
    if isinstance(part.arguments, str):
        return call | {"type": "custom_tool_call", "input": part.arguments}
    namespace = {"namespace": part.server} if part.server else {}
    return call | namespace | {"type": "function_call", "arguments": json.dumps(part.arguments)}


def chat_completions(turn):
    def chunk(delta, reason=None, **more):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        common = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "m"}
        return _data(common | {"choices": [choice]} | more)

    id = uuid4().hex
    if isinstance(turn, str):
        yield chunk({"role": "assistant", "content": turn})
    else:
        for index, call in enumerate(turn):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            part = {"index": index, "id": call.id, "type": "function", "function": function}
            yield chunk({"role": "assistant", "tool_calls": [part]})
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk({}, "stop" if isinstance(turn, str) else "tool_calls", usage=usage)
    yield "data: [DONE]\n\n"


def gemini_content(turn):
    if isinstance(turn, str):
        parts = [{"text": turn}]
    else:
        parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in turn]
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    yield _data({"candidates": [candidate], "usageMetadata": usage})


BY_PATH = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": chat_completions,
    ":streamGenerateContent": gemini_content,
}
