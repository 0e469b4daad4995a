"""Files of recorded conversations, as JSON or JSON Lines. The latter is read a line at a time."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from rolebound.testing._messages import MessageError, read_message


class Conversation(NamedTuple):
    place: str
    messages: Any


class Fault(NamedTuple):
    place: str
    cause: str


def read_transcripts(name: str) -> Iterator[Conversation | Fault]:
    """Each conversation of a file, or for "-", of standard input; and what cannot be read."""
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
            encoding = json.detect_encoding(file.peek(4))
            lines = io.TextIOWrapper(file, encoding, errors="surrogateescape")
            yield from _conversations(name, _records(name, lines))
    except (OSError, UnicodeError) as error:
        yield Fault(name, f"It cannot be read: {getattr(error, 'strerror', None) or error}.")


def _records(name: str, lines: Iterable[str]) -> Iterator[tuple[str, object]]:
    """Each line's value; or if the file is one document, that."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    head = list(islice(filled, 3))
    # A whole value at the start of a line shows JSON Lines, even if another line is broken.
    starts = (line for _, line in head if line[0] in "{[" and head[0][1].strip() != "[")
    if any(not isinstance(_parsed(name, 1, line), Fault) for line in starts):
        for number, line in chain(head, filled):
            yield f"{name}:{number}", _parsed(name, number, line)
    elif head:
        text = {**dict(head), **dict(filled)}
        yield name, _parsed(name, 1, "".join(text.get(n + 1, "\n") for n in range(max(text))))


def _parsed(name: str, first_line: int, text: str) -> object:
    try:
        return json.loads(text.rstrip().encode())
    except UnicodeEncodeError as error:
        line, cause = text.count("\n", 0, error.start), "It is not UTF-8"
    except json.JSONDecodeError as error:
        line, cause = error.lineno - 1, f"It is not JSON: {error.msg}, at column {error.colno}"
    except (ValueError, RecursionError) as error:
        line, cause = 0, f"It is not JSON: {error}"
    return Fault(f"{name}:{first_line + line}", f"{cause}.")


def _conversations(
    name: str, records: Iterable[tuple[str, object]]
) -> Iterator[Conversation | Fault]:
    """A record is a conversation, a list of them, or one message of the file's only one."""
    loose, is_empty = [], True
    for place, record in records:
        is_empty = False
        if isinstance(record, Fault):
            yield record
        elif isinstance(record, list) and any(_messages_in(each) for each in record):
            for number, each in enumerate(record, 1):
                yield Conversation(f"{place}, conversation {number}", _messages_in(each) or each)
        elif isinstance(record, list) or _messages_in(record) is not None:
            yield Conversation(place, record if isinstance(record, list) else _messages_in(record))
        elif cause := _why_no_message(record):
            yield Fault(place, f'It has no list of "messages", and is no message. {cause}')
        else:
            loose.append(record)
    if loose:
        yield Conversation(name, loose)
    if is_empty:
        yield Fault(name, "It is empty.")


def _messages_in(record: object) -> list[Any] | None:
    match record:
        case {"messages": list(messages)}:
            return messages
        case {"input": list() | str() as given} if not _is_typed(record):  # A Responses API call.
            asked = [{"role": "user", "content": given}] if isinstance(given, str) else given
            output = record.get("output") or []  # type: ignore[attr-defined]
            return [*asked, *(output if isinstance(output, list) else [output])]
        case [Mapping(), *_]:
            return record  # type: ignore[return-value]
    return None


def _is_typed(record: Any) -> bool:
    return "role" in record or "type" in record


def _why_no_message(record: object) -> str:
    try:
        read_message(record)
    except MessageError as error:
        return str(error)
    return ""
