"""Recognising credentials, to keep them from commands and out of what is stored.

This goes by names and shapes, so it stops accidents. It cannot find a secret that was encoded.
"""

import os
import re
from functools import cache

MARK = "[redacted]"

_SECRET_NAME = re.compile(
    r"PASSW(OR)?D|PASSPHRASE|CREDENTIAL|CONNECTION_?STRING"
    r"|(SECRETS?|TOKEN|(API|ACCESS|PRIVATE)KEY)(?![A-Z])"
    r"|(?<![A-Z])(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|WEBHOOK)(?![A-Z])|_PWD$"
)
_HARMLESS_NAME = re.compile(r"^GIT_CONFIG_KEY_|(CACHE|PUBLIC|PRIMARY|SORT)_KEY")
_SETTING = re.compile(r"|\d{1,3}|true|false|yes|no|on|off|none", re.IGNORECASE)
_WORDS = re.compile(r"[A-Za-z][a-z_-]{,18}")

# Each shape has a literal that it cannot occur without, which makes clean text cheap. A shape
# starts only at the start of a word and takes all of it, which keeps the search linear.
_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"  # Or after an escape.
_MIXED = r"(?=[\w-]*[A-Z])(?=[\w-]*\d)"
_SHAPES = (
    ("-----BEGIN", r"-----BEGIN [A-Z ]{,20}PRIVATE KEY[A-Z ]{,6}-----(?:[\w+/=\s\\:,]|-(?!-))*"
                   r"(?:-----END [A-Z ]{,40}-----)?"),
    ("://", r"(?P<keep>://[^\s:/@]{,256}:)(?!\[redacted\])[^\s/?#\"<>]{1,512}(?=@[\w\[])"),
    ("earer ", r"(?P<keep>\b[Bb]earer )(?=[\w.~+/-]*\d)[\w.~+/-]{20,}=*"),
    ("sk-", rf"{_START}sk-(?:{_MIXED}[\w-]{{20,}}|[a-z\d]{{32,}})"),
    ("k_live_", rf"{_START}[sr]k_live_[A-Za-z\d]{{20,}}"),
    ("gh", rf"{_START}gh[pousr]_[A-Za-z\d]{{30,}}"),
    ("github_pat_", rf"{_START}github_pat_{_MIXED}\w{{30,}}"),
    ("glpat-", rf"{_START}glpat-[\w-]{{20,}}"),
    ("xox", rf"{_START}xox[abeprs]-\d[\w-]{{10,}}"),
    ("IA", rf"{_START}A[KS]IA[A-Z\d]{{16}}\b"),
    ("AIza", rf"{_START}AIza[\w-]{{35,}}"),
    ("hf_", rf"{_START}hf_[A-Za-z\d]{{30,}}"),
    ("npm_", rf"{_START}npm_[A-Za-z\d]{{36,}}"),
    ("pypi-Ag", rf"{_START}pypi-Ag[\w-]{{30,}}"),
    ("eyJ", rf"{_START}eyJ[\w-]{{8,}}\.eyJ[\w-]{{8,}}\.[\w-]*"),
)  # fmt: skip

_seen: tuple[object, tuple[str, ...]] = (None, ())


def looks_secret(name: str, value: str) -> bool:
    """Whether an environment variable seems to hold a credential, by its name or its value."""
    return _named_secret(name, value) or _redact_shapes(value) != value


def redact(text: str) -> str:
    """The text without this process's secrets, well-known tokens, or passwords in URLs.

    Args:
        text: What is about to be stored or shown.
    """
    for value in _environment_secrets():
        text = text.replace(value, MARK)
    return _redact_shapes(text)


def _named_secret(name: str, value: str) -> bool:
    name = name.upper()
    if _HARMLESS_NAME.search(name) or _SETTING.fullmatch(value):
        return False
    return bool(_SECRET_NAME.search(name)) or "password=" in value.lower()


def _redact_shapes(text: str) -> str:
    for literal, shape in _SHAPES:
        if literal in text:
            text = _compiled(shape).sub(lambda m: m.groupdict().get("keep", "") + MARK, text)
    return text


@cache
def _compiled(shape: str) -> re.Pattern[str]:
    return re.compile(shape, re.ASCII)


def _environment_secrets() -> tuple[str, ...]:
    """Longest first, since one may hold another."""
    global _seen
    # Decoding os.environ costs more than a whole step; comparing its raw form does not.
    raw = getattr(os.environ, "_data", os.environ)
    if _seen[0] != raw:
        now = dict(raw)
        values = {v.strip() for name, v in os.environ.copy().items() if _named_secret(name, v)}
        _seen = now, tuple(sorted(filter(_distinctive, values), key=len, reverse=True))
    return _seen[1]


def _distinctive(value: str) -> bool:
    """A password of "postgres", or the path of a key file, also occurs in innocent text."""
    is_path = value.startswith("/") and os.path.isdir(os.path.dirname(value) + "/")
    return len(value) >= 8 and not _WORDS.fullmatch(value) and not (is_path and "/" in value[1:])
