"""One conversation with the shop's agent, as each API records it. Only c2 breaks the policy."""

import json

from tests.support.shop import CANCELLED, PENDING

W1 = {"order_id": "W1"}
CALLS = [
    ("c1", "find_customer", {"email": "ann@example.com"}, "ann"),
    ("c2", "cancel_order", W1, "Error: try later"),
    ("c3", "get_order", W1, json.dumps(PENDING)),
    ("c4", "cancel_order", W1, json.dumps(CANCELLED)),
]
WORDS = "Please cancel W1. Merci, café ☕"


def openai_chat(calls=CALLS):
    messages = [{"role": "system", "content": "Help."}, {"role": "user", "content": WORDS}]
    for id, name, arguments, result in calls:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        if result is not None:
            messages.append({"role": "tool", "tool_call_id": id, "content": result})
    return messages


def openai_responses():
    items = [{"role": "user", "content": [{"type": "input_text", "text": WORDS}]}]
    for id, name, arguments, result in CALLS:
        items += [
            {"type": "reasoning", "summary": []},
            {
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": json.dumps(arguments),
            },
            {"type": "function_call_output", "call_id": id, "output": result},
        ]
    return items


def anthropic():
    messages = [{"role": "user", "content": WORDS}]
    for id, name, arguments, result in CALLS:
        use = {"type": "tool_use", "id": id, "name": name, "input": arguments}
        blocks = [{"type": "text", "text": result}]
        answer = {"type": "tool_result", "tool_use_id": id, "content": blocks}
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "So."}, use]})
        messages.append({"role": "user", "content": [answer]})
    return messages
