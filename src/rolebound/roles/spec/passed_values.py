"""The guard that holds the settings table against the commands that are submitted with it.

A row's `source` is free text, and only a program knows what its arguments mean. So a row is
refused only where a command plainly says otherwise. Every row goes to the reviewer all the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rolebound import RunView, Unmet, guard
from rolebound.roles.spec.actions import Call, Setting, Submit
from rolebound.roles.spec.environment import as_text
from rolebound.roles.spec.plan import ASK, departure, refuse_problems
from rolebound.roles.spec.terms import Terms, latest

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_NUMBER_IN_ARGUMENT = re.compile(
    rf"(?:-[a-z])?(?P<number>{_NUMBER.pattern})(?P<unit>[a-z%]*)", re.IGNORECASE
)
_PUNCTUATION = re.compile(r"""[=,:;()\[\]{}"']""")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_FROM_ARGUMENT = re.compile(r"command[- ]line|\bargv\b|\bcli\b|(?<!\S)--\w", re.IGNORECASE)
_FROM_VARIABLE = re.compile(r"^(the )?env(ironment)?$|\benv(ironment)? var", re.IGNORECASE)
# As in "the default of --threshold", or "a file named on the command line".
_INDIRECT = re.compile(r"\b(default|omit|unset|not?\b|config|file|script|code)", re.IGNORECASE)


@guard(name="commands_match_settings")
def commands_match_settings(run: RunView, plan: Submit) -> Iterator[Unmet]:
    problems = _problems(latest(run, Terms), plan)
    yield from refuse_problems(problems, f"Have the commands pass the decided values. {ASK}")


def _problems(terms: Terms, plan: Submit) -> Iterator[str]:
    for row in plan.settings:
        choice = terms.choice(row.decision)
        # A row that departs from its decision is refused for that, and no command should follow it.
        if choice and not departure(row, choice):
            yield from contradictions(row, plan, choice.declined)


def contradictions(row: Setting, plan: Submit, declined: Sequence[str]) -> Iterator[str]:
    """The ways in which the commands plainly do not give a setting the value in its row."""
    said = f"{row.name} is {as_text(row.value)} in the table"
    passed = [value for call in plan.commands for value in _values_named(row.name, call)]
    # Any other word may be the program's own for the same thing, as BH is for Benjamini-Hochberg.
    rivals = set(map(_plain, declined))
    wrong = [text for text in passed if _agrees(row.value, text) is False or _plain(text) in rivals]
    if len(wrong) < len(passed):
        # Two programs may each have an option of this name, and a row for it.
        wrong = [text for text in wrong if not any(_agrees(r.value, text) for r in plan.settings)]
    if wrong:
        yield f"{said}, but a command passes {wrong[0]}."
    if passed or _INDIRECT.search(row.source):
        return
    if _FROM_ARGUMENT.search(row.source):
        if _is_number(row.value) and not _may_pass(row.value, plan.commands):
            yield f"{said}, from the command line, but no command has that argument."
    elif _FROM_VARIABLE.search(row.source) and _is_unexported(row, plan.commands):
        yield f"{said}, from the environment, but no command lists it in its environment."


def _words(call: Call) -> list[str]:
    """The arguments, split further since one may be a whole line for `sh -c`."""
    return [word for argument in call.argv[1:] for word in argument.split()]


def _values_named(name: str, call: Call) -> Iterator[str]:
    """What a command passes as `--name value`, `--name=value` or `name=value`."""
    words = _words(call)
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        key, equals, value = word.partition("=")
        if not _is_same_name(key, name):
            continue
        if equals:
            yield value.strip("\"';")
        elif key.startswith("-") and (_NUMBER.match(following) or not following.startswith("-")):
            yield following.strip("\"';")


def _is_same_name(key: str, name: str) -> bool:
    # One letter is no evidence: `-c` and `-m` belong to the interpreter.
    return len(_plain(name)) > 1 and _plain(key) == _plain(name)


def _plain(text: str) -> str:
    return re.sub(r"[-_]", "", text).casefold()


def _agrees(value: object, text: str) -> bool | None:
    """Whether an argument spells a value. None if that takes knowing the program."""
    if isinstance(value, bool):
        return _TRUTH[text.lower()] == value if text.lower() in _TRUTH else None
    if _NUMBER.fullmatch(spelled := as_text(value)):
        return float(text) == float(spelled) if _NUMBER.fullmatch(text) else None
    return True if spelled == text else None


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _may_pass(value: float, commands: Sequence[Call]) -> bool:
    """Whether some argument is this number, or one with a unit, as 50% may be 0.5."""
    words = [word for call in commands for word in _words(call)]
    parts = [part for word in words for part in _PUNCTUATION.split(word)]
    numbers = filter(None, map(_NUMBER_IN_ARGUMENT.fullmatch, parts))
    return any(found["unit"] or float(found["number"]) == value for found in numbers)


def _is_unexported(row: Setting, commands: Sequence[Call]) -> bool:
    # A row in lower case may describe the environment, as "python" does, and be no variable.
    is_variable = row.name.isupper() and row.value not in (None, "")
    return is_variable and not any(row.name in call.environment for call in commands)
