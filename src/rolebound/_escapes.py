"""Text that is safe to show in a terminal."""

import re

_SEQUENCES = re.compile(
    r"(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # Colours and cursor movements.
    r"|(\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*(\x07|\x1b\\|\x9c)"  # Titles and links.
    r"|\x1b[()][0-~]|\x1b[78=>c]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def without_escapes(text: str) -> str:
    """The text with no escape sequences, and no control characters but newlines and tabs.

    Args:
        text: Such as a command's output.
    """
    return _CONTROLS.sub(" ", _SEQUENCES.sub("", re.sub(r"\r\n?", "\n", text)))
