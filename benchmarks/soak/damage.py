"""Spoiling sound input: by its bytes, by its lines, and where it is JSON, by its values."""

import json

PIECES = [
    *map(str.encode, "\0\r\n\t\ufeff\u2028\x85\x0cé😀²٣\"'\\{}[]<>&|`#-:,*"),
    *b"\\ud800 </ &#0; <!-- <![CDATA[ ``` ## --- ... ..".split(),
    *b"null NaN 1e999 -1 1..0 ../ // \xff \xff\xfe \xc3 \x1b[31m".split(),
    b" " * 5000,
    b"9" * 5000,
    b"[" * 5000,
    b"> " * 500,
    b"<a>" * 2000,
    b'<!DOCTYPE a [<!ENTITY b "c">]>',
    b'<?xml version="1.0" encoding="utf-32"?>',
]
VALUES = [
    *(None, True, 0, -1, 2, 1.5, 10**30, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "x", "\0", "\ud800", "a\nb", ".", "..", "../x", "/", "*", "[", "!", "x" * 5000),
    *([], [[]], [None], ["x"], [1], [{}], {}, {"": None}, {"x": {}}, {"path": "x"}),
]


def damaged(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        data = chance.choice([_bytes, _lines, _values, _values, _values])(data, chance)
    return data


def _bytes(data, chance):
    at = chance.randint(0, len(data))
    if chance.random() < 0.1:
        return chance.choice([data[:at], data.decode(errors="replace").encode("utf-16")])
    piece = chance.choice([chance.choice(PIECES), chance.choice(PIECES), chance.randbytes(1), b""])
    return data[:at] + piece + data[at + chance.choice([0, 0, 1, 8]) :]


def _lines(data, chance):
    lines = data.splitlines(keepends=True) or [b""]
    other = chance.choice(lines)
    lines[chance.randrange(len(lines))] = chance.choice([b"", other, other * 2, b"    " + other])
    return b"".join(lines)


def _values(data, chance):
    try:
        whole = [json.loads(data)]
        places = list(_places(whole))
    except (ValueError, RecursionError):
        return _bytes(data, chance)
    holder, key = chance.choice(places)
    if holder is not whole and chance.random() < 0.2:
        del holder[key]
    else:
        source, other = chance.choice(places)
        holder[key] = chance.choice([*VALUES, *[json.loads(json.dumps(source[other]))] * 10])
    return json.dumps(whole[0]).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])
