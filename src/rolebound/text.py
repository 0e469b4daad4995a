"""Short, safe text for refusals and handoffs, whatever a worker or a file put in it."""

from rolebound._escapes import without_escapes
from rolebound._markdown import markdown_code, markdown_text
from rolebound._secrets import redact
from rolebound._text import clip, listing, one_line

__all__ = [
    "clip",
    "listing",
    "markdown_code",
    "markdown_text",
    "one_line",
    "redact",
    "without_escapes",
]
