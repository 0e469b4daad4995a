"""Between frozen values and plain JSON data. Strict: 7 is not text, and "ab" is not a list."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from rolebound._text import clip, listing, suggest

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]

MAX_DEPTH = 64

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class MalformedError(ValueError):
    """Data does not fit a type. Each problem names its field."""

    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def structure(data: object, kind: type[T]) -> T:
    try:
        return _converter.structure(data, kind)
    except Exception as error:
        raise MalformedError(*_problems(error, "")) from error


def read_as(data: Any, kind: type[T]) -> T:
    """Someone else's data as a class of the user's, which may have fields for only some of it."""
    if validate := getattr(kind, "model_validate", None):  # Pydantic's.
        try:
            return cast(T, validate(data))
        except ValueError as error:
            raise MalformedError(str(error)) from error
    try:
        return _lenient().structure(data, kind)
    except Exception as error:
        raise MalformedError(*_problems(error, "")) from error


def leaving_out_when_empty(*names: str) -> Callable[[type[T]], type[T]]:
    """For an attrs class whose newer fields should not show in data that has no use for them."""

    def register(kind: type[T]) -> type[T]:
        overrides: Any = dict.fromkeys(names, override(omit_if_default=True))
        _converter.register_unstructure_hook_factory(
            lambda other: other is kind,
            lambda _: make_dict_unstructure_fn(kind, _converter, **overrides),
        )
        return kind

    return register


def known_fields(data: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The part of stored data that an attrs class still has fields for."""
    fields = attrs.fields_dict(kind)
    return {name: value for name, value in data.items() if name in fields}


def _problems(error: BaseException, place: str) -> Iterator[str]:
    if isinstance(error, cattrs.ClassValidationError | cattrs.IterableValidationError):
        placed, general = error.group_exceptions()
        for inner, note in placed:
            step = f".{note.name}" if hasattr(note, "name") else f"[{note.index!r}]"
            yield from _problems(inner, (place + step).lstrip("."))
        for inner in general:
            yield from _problems(inner, place)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        yield from _unknown_fields(error, place)
    elif isinstance(error, KeyError):
        yield f"{place} is missing."
    else:
        yield f"{place} {error}".strip().rstrip(".") + "."


def _unknown_fields(error: cattrs.ForbiddenExtraKeysError, place: str) -> Iterator[str]:
    known = list(attrs.fields_dict(error.cl))
    for key in sorted(clip(str(key), 60) for key in error.extra_fields)[:10]:
        hint = suggest(key, known) or f" The fields are: {listing(known, 20) or 'none'}."
        yield f'"{key}" is not a field{place and " of " + place}.{hint}'


def _wrong(value: object, wanted: str) -> TypeError:
    is_simple = value is None or isinstance(value, str | float | int)
    found = clip(repr(value), 60) if is_simple else f"a value of type {type(value).__name__}"
    return TypeError(f"must be {wanted}, not {found}")


def _text(value: object, kind: type[str]) -> str:
    if type(value) is kind:
        return value
    if isinstance(value, str):
        return kind(value)  # A string enum comes here too.
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise _wrong(value, "text")


def _scalar(wanted: str, *kinds: type) -> Hook:
    def hook(value: Any, _: object) -> Any:
        if type(value) not in kinds or not -math.inf < value < math.inf:
            raise _wrong(value, wanted)
        return value

    return hook


def _moment(value: Any, kind: Any) -> Any:
    """A date, a time or both, as ISO 8601 has them."""
    if type(value) is kind:
        return value
    try:
        return kind.fromisoformat(value.replace("Z", "+00:00"))  # Python 3.10 knows no Z.
    except (ValueError, AttributeError, TypeError):
        example = {date: "2024-05-31", time: "15:00:00"}.get(kind, "2024-05-31T15:00:00")
        raise _wrong(value, f'a {kind.__name__} such as "{example}"') from None


def _decimal(value: object, _: object) -> Decimal:
    with suppress(InvalidOperation):
        if (
            type(value) in (str, int, float, Decimal)
            and (number := Decimal(str(value))).is_finite()
        ):
            return number
    raise _wrong(value, "a decimal number")


def _member(value: object, kind: type[Enum]) -> Enum:
    try:
        return kind(value)
    except ValueError:
        raise _wrong(value, " or ".join(repr(member.value) for member in kind)) from None


def _json_value(value: object, _: object = None, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        return {_text(key, str): _json_value(item, _, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item, _, depth + 1) for item in value]
    raise _wrong(value, "a JSON value")


def _literal(value: object, kind: Any) -> object:
    if value not in get_args(kind):
        raise _wrong(value, " or ".join(map(repr, get_args(kind))))
    return value


def _union(converter: cattrs.Converter, kind: Any) -> Hook:
    members = [member for member in get_args(kind) if member is not NoneType]
    hooks = [(converter.get_structure_hook(member), member) for member in members]
    optional = NoneType in get_args(kind)

    def hook(value: object, _: object) -> Any:
        if value is None and optional:
            return None
        errors = []
        for member_hook, member in hooks:
            try:
                return member_hook(value, member)
            except Exception as error:
                errors.append(error)
        if len(errors) == 1:
            raise errors[0]
        raise TypeError(" Or: ".join(" ".join(_problems(error, "")) for error in errors))

    return hook


def _collection(converter: cattrs.Converter, kind: Any) -> Hook:
    """A `tuple[X, ...]`, a `list[X]` or a `frozenset[X]`, from a list and never from text."""
    build, items = get_origin(kind) or kind, MutableSequence[(get_args(kind) or (Any,))[0]]  # type: ignore[misc]
    read_items = converter.get_structure_hook(items)
    accepted = Iterable if build is list else (list, tuple, set, frozenset)

    def hook(value: object, _: object) -> Any:
        if not isinstance(value, accepted) or isinstance(value, (str, bytes, Mapping)):
            raise _wrong(value, "a list")
        return build(read_items(value, items))

    return hook


def _is_collection(kind: Any) -> bool:
    origin = get_origin(kind)
    is_list = list in (kind, origin)
    return is_list or origin is frozenset or (origin is tuple and get_args(kind)[-1] is Ellipsis)


def _mapping(converter: cattrs.Converter, kind: Any) -> Hook:
    """A `Mapping[K, V]`. Keys are text in JSON, so 1 and "1" are the same key."""
    key_kind, value_kind = get_args(kind) or (Any, Any)
    pairs = MutableMapping[Any, value_kind]  # type: ignore[valid-type]
    read_values = converter.get_structure_hook(pairs)

    def hook(value: object, _: object) -> Any:
        if not isinstance(value, (dict, Mapping)):
            raise _wrong(value, "an object")
        return {_key(key, key_kind): item for key, item in read_values(value, pairs).items()}

    return hook


def _key(key: object, kind: Any) -> object:
    if kind is Any:
        return key
    return _moment(key, kind) if kind in (date, datetime, time) else kind(key)


def _nullable(kind: Any) -> bool:
    if get_origin(kind) is Annotated:
        return _nullable(get_args(kind)[0])
    return kind is Any or NoneType in get_args(kind)


def _record(kind: Any) -> Hook:
    """An attrs class. One with a `from_text` class method may be given as a string."""
    fields = attrs.fields(attrs.resolve_types(kind))
    optional = {f.name for f in fields if f.default is not attrs.NOTHING and not _nullable(f.type)}
    read_fields = make_dict_structure_fn(kind, _converter, _cattrs_forbid_extra_keys=True)

    def hook(value: Any, _: object) -> Any:
        if isinstance(value, (dict, Mapping)):
            # Strict tool-calling modes send null for every field that the model leaves out.
            if optional and None in value.values():
                value = {k: v for k, v in value.items() if v is not None or k not in optional}
            return read_fields(value, kind)
        if isinstance(value, kind):
            return hook(attrs.asdict(value, recurse=False), kind)
        if isinstance(value, str) and hasattr(kind, "from_text"):
            return kind.from_text(value)
        raise _wrong(value, "an object")

    return hook


def _is_of(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) in origins


def _new_converter() -> cattrs.Converter:
    converter = cattrs.Converter(unstruct_collection_overrides={frozenset: sorted})
    converter.register_structure_hook(str, _text)
    converter.register_structure_hook(bool, _scalar("true or false", bool))
    converter.register_structure_hook(int, _scalar("a whole number", int))
    converter.register_structure_hook(float, _scalar("a number", int, float))
    converter.register_structure_hook(Enum, _member)
    converter.register_structure_hook(Decimal, _decimal)
    converter.register_unstructure_hook(Decimal, str)
    for moment in (date, time):
        converter.register_structure_hook(moment, _moment)
        converter.register_unstructure_hook(moment, lambda value: value.isoformat())
    converter.register_structure_hook_func(lambda kind: kind is Any, _json_value)
    converter.register_structure_hook_func(_is_of(Literal), _literal)
    for applies, factory in (
        (_is_of(Union, UnionType), _union),
        (lambda kind: kind is dict or _is_of(Mapping, dict)(kind), _mapping),
        (_is_collection, _collection),
    ):
        converter.register_structure_hook_factory(applies, _given(converter, factory))
    return converter


def _given(converter: cattrs.Converter, factory: Callable[..., Hook]) -> Callable[[Any], Hook]:
    return lambda kind: factory(converter, kind)


_lenient = cache(_new_converter)
"""Unlike our own, it passes over the fields that a class does not have."""
_converter = _new_converter()
_converter.register_structure_hook_factory(attrs.has, _record)
unstructure: Callable[[Any], Any] = _converter.unstructure
