"""A listing of the installed library's public interface.

Each entry has a name, such as `rolebound.Run.start` or `rolebound abort --status`, and some of:

- `kind`, which must not change;
- `parameters`, written as in a signature, with `=` after each that has a default;
- `offers`, a list that may grow: choices, types, base classes;
- `requires`, a list that may shrink: required flags and arguments, the methods of a protocol.
"""

import dis
import inspect
import os
import re
import sys
from contextlib import redirect_stdout, suppress
from enum import Enum
from importlib import import_module
from importlib.metadata import entry_points
from inspect import Parameter
from io import StringIO
from unittest.mock import patch

from rolebound import roles

# What the reference leaves out or tells users not to call.
BUILT_BY_THE_LIBRARY = {"Run", "AsyncRun", "RunView", "Context", "Role", "Simulation"}
DRIVERS_OWN = re.compile(
    "apply|asked_in|due|intent|judged_tree|last_move|last_refusal|owner|stalls|suspended_by|turn"
    "|has|label|machine|outline|party|request_for|seals|seconds_running|triggers|judged_version"
)
SPECIAL = {
    *("__enter__", "__exit__", "__aenter__", "__aexit__", "__await__"),
    *("__call__", "__bool__", "__iter__", "__len__"),
}
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def describe(section):
    """A section is "commands", "tools" or the name of a module."""
    if section == "commands":
        return dict(_commands())
    return dict(_tools() if section == "tools" else _module(section))


# Python


def _module(name):
    module = import_module(name)
    unlisted = ["RoleMachine"] if name == "rolebound.testing" else []  # It needs an extra.
    for public in [*module.__all__, *unlisted]:
        value = getattr(module, public)
        if inspect.isclass(value):
            yield from describe_class(f"{name}.{public}", value)
        else:
            yield f"{name}.{public}", _function(value) if inspect.isfunction(value) else {}


def describe_class(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("rolebound")]
    is_protocol = getattr(kind, "_is_protocol", False)
    members = {}
    for base in reversed(ours):
        members |= dict.fromkeys([*inspect.get_annotations(base), *_set_by_init(base)])
        members |= vars(base)
    members = {
        member: {} if member in SPECIAL else _member(value)
        for member, value in members.items()
        if _is_public(kind, member)
    }
    entry = {"kind": "class"}
    if is_protocol:
        # Others implement it, and what they wrote for the release takes no new parameter.
        entry["requires"] = [f"{m}({e.get('parameters', '')})" for m, e in members.items()]
    elif issubclass(kind, BaseException):
        entry["offers"] = [base.__name__ for base in kind.__mro__[1:-2]]
    elif issubclass(kind, Enum):
        entry["offers"] = [member.value for member in kind]
        members |= {member: {} for member in kind.__members__}
    elif name.rpartition(".")[2] not in BUILT_BY_THE_LIBRARY:
        entry["parameters"] = _parameters(kind)
    yield name, entry
    yield from ((f"{name}.{member}", found) for member, found in sorted(members.items()))


def _set_by_init(kind):
    init = vars(kind).get("__init__")
    steps = dis.get_instructions(init) if inspect.isfunction(init) else ()
    return [step.argval for step in steps if step.opname == "STORE_ATTR"]


def _is_public(kind, member):
    if kind.__name__ in ("RunView", "Role", "Context") and DRIVERS_OWN.fullmatch(member):
        return False
    return member in SPECIAL or not member.startswith(("_", "test_"))


def _member(value):
    if isinstance(value, staticmethod):
        return _function(value.__func__)
    if isinstance(value, classmethod):
        return _function(value.__func__, bound=True)
    if inspect.isfunction(value):
        return _function(value, bound=True)
    return {"kind": "attribute"}


def _function(function, *, bound=False):
    kind = "async function" if inspect.iscoroutinefunction(function) else "function"
    return {"kind": kind, "parameters": _parameters(function, bound=bound)}


def _parameters(function, *, bound=False):
    words, previous = [], None
    for each in list(inspect.signature(function).parameters.values())[bound:]:
        if previous == each.POSITIONAL_ONLY != each.kind:
            words.append("/")
        options = _options(each) if each.kind == each.VAR_KEYWORD else None
        if (options or each.kind == each.KEYWORD_ONLY) and previous in (None, *POSITIONAL):
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        words += options or [stars + each.name + ("" if each.default is each.empty else "=")]
        previous = each.kind
    return ", ".join(words + ["/"] * (previous == Parameter.POSITIONAL_ONLY))


def _options(parameter):
    """The keys of `**options: Unpack[SomeTypedDict]`, as keyword parameters."""
    if not (match := re.search(r"Unpack\[(?:\w+\.)*(\w+)\]", str(parameter.annotation))):
        return None
    # It may be imported only for type checkers, so look for it all over the library.
    modules = [module for name, module in sys.modules.items() if name.startswith("rolebound")]
    (options,) = {vars(module)[match[1]] for module in modules if match[1] in vars(module)}
    return [key + "=" * (key in options.__optional_keys__) for key in options.__annotations__]


# Tools


def _tools():
    for role in roles.__all__:
        for tool in getattr(roles, role).tools():
            yield from describe_schema(f"{role}.{tool.name}", tool.schema)


def describe_schema(name, schema):
    forms = schema.get("anyOf", [schema])
    entry = {"offers": []}
    for form in forms:
        types = form.get("type", "any")
        entry["offers"] += form.get("enum") or ([types] if isinstance(types, str) else types)
        if "properties" in form:
            entry["requires"] = list(form.get("required", ()))
    yield name, entry
    for form in forms:
        for key, inner in form.get("properties", {}).items():
            yield from describe_schema(f"{name}.{key}", inner)
        for key in ("items", "additionalProperties"):
            if isinstance(form.get(key), dict):
                yield from describe_schema(f"{name}[]", form[key])


# The command line, as its help describes it


def _commands():
    for command in re.findall(r"(?m)^  ([a-z-]+)  ", _help()):
        yield from describe_command(f"rolebound {command}", _help(command))


def describe_command(name, help):
    usage = help.splitlines()[0].removeprefix(f"usage: {name}")
    positionals, _, options = help.partition("\noptions:\n")
    flags = {}
    for spelling in re.findall(r"(?m)^  (-\S+(?: \S+)*)", options):
        value = re.search(r" ([^-\s]\S*)$", spelling)
        for flag in re.findall(r"(?:^|, )(-[\w-]+)", spelling):
            flags[flag] = {"kind": "option" if value else "switch"} | _choices(value and value[1])
    words = []
    for index, shown in enumerate(re.findall(r"(?m)^  (\S+)", positionals)):
        if re.search(rf"\[{re.escape(shown)} \.\.\.\]", usage):
            words.append("*rest")
        else:
            words.append(f"argument{index + 1}" + "=" * (f"[{shown}]" in usage))
        if choices := _choices(shown):
            yield f"{name} argument{index + 1}", choices
    required = re.findall(r" (-[\w-]+)", re.sub(r"\[.*?\]", "", usage))
    yield name, {"parameters": ", ".join(words), "requires": required}
    yield from ((f"{name} {flag}", entry) for flag, entry in flags.items())


def _choices(shown):
    return {"offers": shown[1:-1].split(",")} if shown and shown.startswith("{") else {}


def _help(*command):
    (script,) = entry_points(group="console_scripts", name="rolebound")
    with (
        patch.dict(os.environ, {"COLUMNS": "1000", "NO_COLOR": "1", "PYTHON_COLORS": "0"}),
        redirect_stdout(StringIO()) as text,
        suppress(SystemExit),
    ):
        script.load()([*command, "--help"])
    return text.getvalue()
