"""The guards on a plan: the settings, commands and observations that `submit` is given."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import asdict

from rolebound import RunView, Unmet, guard
from rolebound.roles.spec.actions import Call, Observation, Setting, Submit
from rolebound.roles.spec.environment import Environment, as_text, environment, is_built
from rolebound.roles.spec.project import given_files
from rolebound.roles.spec.records.rules import as_rule, equal
from rolebound.roles.spec.records.shapes import FOLDER
from rolebound.roles.spec.records.strict_json import dump, parse
from rolebound.roles.spec.terms import Choice, Terms, latest
from rolebound.text import clip, listing

ASK = "If the work needs something that is not decided, ask."


def refuse_problems(problems: Iterable[str], next_step: str) -> Iterator[Unmet]:
    """One refusal for all the problems, if there are any."""
    if found := list(dict.fromkeys(problems)):
        yield Unmet(listing(found, 20, " "), next_step, {"problems": found})


@guard(name="settings_are_decided")
def settings_are_decided(run: RunView, plan: Submit) -> Iterator[Unmet]:
    """Add no argument, derivation, dependency, side effect, retry or check of your own."""
    yield from refuse_problems(_setting_problems(latest(run, Terms), plan), f"Fix the table. {ASK}")


def _setting_problems(terms: Terms, plan: Submit) -> Iterator[str]:
    # The plan will be kept as a JSON file, so it must parse strictly.
    _, findings = parse(dump({"work": asdict(plan)}), "submit")
    yield from map(str, findings)
    yield from _row_problems(terms, plan.settings)
    cited = [terms.choice(row.decision) for row in plan.settings]
    for choice in terms.choices:
        if choice.needs_row and choice not in cited:
            yield f"The decision {choice.id} has no row."


def _row_problems(terms: Terms, rows: Sequence[Setting]) -> Iterator[str]:
    names = [row.name for row in rows]
    for row in rows:
        if not all(text.strip() for text in (row.name, row.source, row.used_at)):
            yield f'The setting "{row.name}" needs a name, a source and a use site.'
        if names.count(row.name) > 1:
            yield f"{row.name} has more than one row."
        if problem := departure(row, terms.choice(row.decision)):
            yield f"{row.name}: {problem}"


def departure(row: Setting, choice: Choice | None) -> str | None:
    """How a row differs from the decision that it cites, if it does."""
    if choice is None:
        return f'"{row.decision}" is not one approved decision of this step.'
    selection = choice.selection
    if selection["mode"] == "inapplicable":
        return f"{choice.id} was decided not to apply."
    if row.derivation != (approved := selection.get("expression", "")):
        return f"the approved derivation is {approved or 'none'}."
    if selection["mode"] == "literal" and not equal(row.value, selection["value"]):
        return f"the value must be the whole of {choice.id}: {clip(repr(selection['value']), 200)}."
    return None


@guard(environment, name="commands_can_run")
def commands_can_run(run: RunView, plan: Submit, found: Environment) -> Iterator[Unmet]:
    """Commands are argv, with no shell and no inherited variables."""
    yield from refuse_problems(_command_problems(run, plan, found), f"Fix them. {ASK}")


def _command_problems(run: RunView, plan: Submit, found: Environment) -> Iterator[str]:
    values = {row.name: as_text(row.value) for row in plan.settings}
    for number, (call, program) in enumerate(zip(plan.commands, found.programs, strict=True), 1):
        if not (program or is_built(run, call)):
            yield f'Command {number}: there is no program "{"".join(call.argv[:1])}".'
        for problem in _call_problems(call, values):
            yield f"Command {number}: {problem}"


def _call_problems(call: Call, values: Mapping[str, str]) -> Iterator[str]:
    if call.cwd.startswith("/") or not FOLDER.holds(call.cwd):
        yield "cwd must be . or a folder in the workspace."
    if any("\0" in argument for argument in call.argv):
        yield "an argument holds a NUL."
    for variable in call.environment:
        if variable not in values:
            yield f"the variable {variable} has no row in the settings."
        elif "=" in variable or "\0" in variable + values[variable]:
            yield f"{variable} cannot be an environment variable."


@guard(name="within_bounds")
def within_bounds(run: RunView, plan: Submit) -> Iterator[Unmet]:
    terms = latest(run, Terms)
    needed = {
        "max_calls": len(plan.commands),
        "max_input_bytes": sum(file.size for file in terms.inputs),
    }
    over = (
        f"{name} is {terms.bounds[name]}, and this needs {amount}."
        for name, amount in needed.items()
        if amount > terms.bounds.get(name, amount)
    )
    yield from refuse_problems(over, "A larger budget is a new decision: ask.")


@guard(name="every_check_is_observed")
def every_check_is_observed(run: RunView, plan: Submit) -> Iterator[Unmet]:
    yield from refuse_problems(
        _observation_problems(run, plan), f"Give each check exactly one observation. {ASK}"
    )


def _observation_problems(run: RunView, plan: Submit) -> Iterator[str]:
    terms = latest(run, Terms)
    rules = {check.id: check.rule for check in terms.checks}
    observed = [each.check for each in plan.observations]
    for id in rules:
        if observed.count(id) != 1:
            yield f"The check {id} has {observed.count(id)} observations."
    for each in plan.observations:
        if each.check in rules:
            yield from _source_problems(run, each, rules[each.check])
        else:
            yield f"The step has no check {each.check}."


def _source_problems(run: RunView, source: Observation, rule: Mapping[str, Any]) -> Iterator[str]:
    terms, check = latest(run, Terms), source.check
    if source.path not in terms.write_paths:
        yield f"{check}: {source.path} is not a file that the commands write."
    reads_whole_file = rule["category"] == "exact_bytes"
    if source.pointer and (reads_whole_file or not source.pointer.startswith("/")):
        yield f"{check}: a pointer starts with /, and exact bytes take none."
    if check in terms.paired_checks and not _holds_rule(run, terms.choice(source.pairwise)):
        yield f"{check}: pairwise must name an approved decision whose value is a rule."


def _holds_rule(run: RunView, choice: Choice | None) -> bool:
    rule = as_rule(choice.selection.get("value")) if choice else None
    return bool(
        rule and ("checker_ref" not in rule or rule["checker_ref"]["path"] in given_files(run))
    )
