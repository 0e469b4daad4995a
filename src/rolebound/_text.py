"""Short, safe text for models and for people."""

import re
from collections.abc import Iterable

from rolebound._secrets import redact

_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    """The text on one line, each run of spaces and control characters made one space.

    Args:
        text: Any text.
    """
    return _BREAKS.sub(" ", text).strip()


def clip(text: str, limit: int) -> str:
    """Shorten text, keeping both ends, since a failure's cause is usually last.

    Text that is too long is redacted first, since a part of a secret could not be recognised later.

    Args:
        text: Any text.
        limit: The most characters to return.
    """
    if len(text) > limit:
        text = redact(text)
    if len(text) <= limit:
        return text
    half = (limit - 5) // 2
    return f"{text[:half]} […] {text[-half:]}"


def listing(items: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """Join items, ending in "and 3 more" if there are too many.

    Args:
        items: What to list.
        most: How many to show.
        separator: What goes between them.
    """
    names = list(items)
    shown = separator.join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming what was probably meant, with a leading space; or nothing."""
    from difflib import get_close_matches

    return "".join(f' Did you mean "{name}"?' for name in get_close_matches(word, list(known), 1))


def first_paragraph(doc: str | None) -> str:
    return one_line((doc or "").strip().split("\n\n")[0])
