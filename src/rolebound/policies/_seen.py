"""Whether a value stands in what the user said, or in what a tool returned."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import Factory, define

from rolebound._core.calls import Result, UserMessage

# Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean set no space around a word or a number.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff"
_LETTER = rf"[^\W{_UNSPACED}]"
_UNIT = "[a-z]{0,3}"
_NUMBER = re.compile(rf"(?<!{_LETTER})(?<!\.)(-?\d+(?:\.\d+)?){_UNIT}(?!{_LETTER}|\.\d)")
_IN_THOUSANDS = re.compile(rf"(?<!{_LETTER})(?<!\d[,.])\d{{1,3}}(?:,\d{{3}})+(?!,?\d)")


@define
class Seen:
    """The values in results, and the texts in which others may stand."""

    _values: set[object] = Factory(set)
    _texts: dict[str, dict[str, None]] = Factory(dict)
    """By each word in them, so that a search need not read the whole conversation."""

    def add(self, source: Result | UserMessage) -> None:
        if source.content is None:  # Nothing can have come from it, and the rest still holds.
            return
        if isinstance(source, Result) and isinstance(source.value, dict | list):
            self._values.update(map(loosely, leaves(source.value, keys=True)))
        else:
            text = _with_whole_numbers(source.text.casefold())
            for word in _words(text):
                self._texts.setdefault(word, {})[text] = None
            self._values.update(loosely(float(number)) for number in _NUMBER.findall(text))

    def __contains__(self, value: object) -> bool:
        if loosely(value) in self._values:
            return True
        # A user may leave out the "#" of "#W123". "bob@x.com" is not in "jim.bob@x.com".
        words = _with_whole_numbers(loosely(value).lstrip("#$"))
        before, after = rf"(?<!{_LETTER}|@)(?<!{_LETTER}[.+-])", rf"(?!@|[.+-]?{_LETTER})"
        pattern = f"{before}{re.escape(words)}{after}"
        fewest = min((self._texts.get(word, {}) for word in _words(words)), key=len, default={})
        return any(words in text and re.search(pattern, text) for text in reversed(fewest))


def _with_whole_numbers(text: str) -> str:
    """Or "1,200" would vouch for 1 and for 200."""
    return _IN_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def _words(text: str) -> set[str]:
    """Runs of letters and digits, and each other character that shows."""
    return set(re.findall(rf"{_LETTER}+|\S", text))


def leaves(data: Any, *, keys: bool) -> Iterator[object]:
    if isinstance(data, Mapping):
        yield from data if keys else ()
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from leaves(item, keys=keys)
    elif data is not None:
        yield data


def loosely(value: object) -> str:
    """A tool may well take 7, 7.0 and " 7" for one thing."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return text.strip().casefold()
