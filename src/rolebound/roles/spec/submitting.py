"""Submitting prepared work: its settings table and commands are checked, then preserved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import sha256

from attrs import evolve, frozen

from rolebound._codec import unstructure
from rolebound._core.guards import Unmet, effect, guard
from rolebound._core.names import stored_as
from rolebound._text import clip, listing
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.errors import WorkspaceError
from rolebound.roles.spec.actions import Setting, Submit
from rolebound.roles.spec.checking import given, project_link, read
from rolebound.roles.spec.records.compare import as_rule, equal
from rolebound.roles.spec.records.graph import File, entry
from rolebound.roles.spec.records.shapes import FOLDER
from rolebound.roles.spec.records.strict import dump, parse
from rolebound.roles.spec.terms import PLAN, Choice, Terms, latest, writer
from rolebound.roles.spec.work import (
    Environment,
    Work,
    as_text,
    environment,
    is_built,
    set_aside,
    work,
)

_ASK = "If the work needs something that is not decided, ask."


@stored_as("submission")
@frozen
class Submission:
    """What is put before the reviewer."""

    snapshot: File
    files: tuple[File, ...]
    environment: Environment
    checklist: tuple[str, ...]
    behaviour: str
    """Equal for two submissions that would do the same thing under the same project record."""


def _all(problems: Iterable[str], next_step: str) -> Iterator[Unmet]:
    if found := list(dict.fromkeys(problems)):
        yield Unmet(listing(found, 20, " "), next_step, {"problems": found})


@guard(name="settings_are_decided")
def settings_are_decided(run: RunView, plan: Submit) -> Iterator[Unmet]:
    """Add no argument, derivation, dependency, side effect, retry or check of your own."""
    yield from _all(_setting_problems(latest(run, Terms), plan), f"Mend the table. {_ASK}")


def _setting_problems(terms: Terms, plan: Submit) -> Iterator[str]:
    yield from map(str, parse(dump({"work": unstructure(plan)}), "submit")[1])
    names = [row.name for row in plan.settings]
    for row in plan.settings:
        if not all(text.strip() for text in (row.name, row.source, row.used_at)):
            yield f'The setting "{row.name}" needs a name, a source and a use site.'
        if names.count(row.name) > 1:
            yield f"{row.name} has more than one row."
        if problem := _departure(row, terms.choice(row.decision)):
            yield f"{row.name}: {problem}"
    cited = [terms.choice(row.decision) for row in plan.settings]
    for choice in terms.choices:
        if choice.needs_row and choice not in cited:
            yield f"The decision {choice.id} has no row."


def _departure(row: Setting, choice: Choice | None) -> str | None:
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
    yield from _all(_command_problems(run, plan, found), f"Mend them. {_ASK}")


def _command_problems(run: RunView, plan: Submit, found: Environment) -> Iterator[str]:
    values = {row.name: as_text(row.value) for row in plan.settings}
    for number, (call, program) in enumerate(zip(plan.commands, found.programs, strict=True), 1):
        if not (program or is_built(run, call)):
            yield f'Command {number}: there is no program "{"".join(call.argv[:1])}".'
        if call.cwd.startswith("/") or not FOLDER.holds(call.cwd):
            yield f"Command {number}: cwd must be . or a folder in the workspace."
        if any("\0" in argument for argument in call.argv):
            yield f"Command {number}: an argument holds a NUL."
        for variable in call.environment:
            if variable not in values:
                yield f"Command {number}: the variable {variable} has no row in the settings."
            elif "=" in variable or "\0" in variable + values[variable]:
                yield f"Command {number}: {variable} cannot be an environment variable."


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
    yield from _all(over, "A larger budget is a new decision: ask.")


@guard(name="every_check_is_observed")
def every_check_is_observed(run: RunView, plan: Submit) -> Iterator[Unmet]:
    yield from _all(_observation_problems(run, plan), f"Give one observation a check. {_ASK}")


def _observation_problems(run: RunView, plan: Submit) -> Iterator[str]:
    terms = latest(run, Terms)
    rules = {check.id: check.rule for check in terms.checks}
    observed = [each.check for each in plan.observations]
    for id in rules:
        if observed.count(id) != 1:
            yield f"The check {id} has {observed.count(id)} observations."
    for each in plan.observations:
        if each.check not in rules:
            yield f"The step has no check {each.check}."
            continue
        if each.path not in terms.write_paths:
            yield f"{each.check}: {each.path} is not a file that the commands write."
        whole = rules[each.check]["category"] == "exact_bytes"
        if each.pointer and (whole or not each.pointer.startswith("/")):
            yield f"{each.check}: a pointer starts with /, and exact bytes take none."
        if each.check in terms.paired_checks and not _holds_rule(run, terms.choice(each.pairwise)):
            yield f"{each.check}: pairwise must name an approved decision whose value is a rule."


def _holds_rule(run: RunView, choice: Choice | None) -> bool:
    rule = as_rule(choice.selection.get("value")) if choice else None
    return bool(rule and ("checker_ref" not in rule or rule["checker_ref"]["path"] in given(run)))


def behaviour(run: RunView, plan: Submit, prepared: Work, found: Environment) -> str:
    values = sorted((row.name, as_text(row.value)) for row in plan.settings)
    observations = sorted(repr(evolve(each, pairwise="")) for each in plan.observations)
    parts = (project_link(run).sha256, prepared.files, found, plan.commands, values, observations)
    return sha256(ascii(parts).encode()).hexdigest()


@effect(repeatable=True, name="preserve_work")
def preserve_work(context: Context) -> str:
    run, plan, write = context.run, context.action, writer(context)
    terms, prepared, found = latest(run, Terms), context.get(work), context.get(environment)
    copies = [write.keep(file) for file in prepared.files]
    checklist = tuple(_checklist(terms, plan, prepared, found))
    listed = [{**f.ref, "kept": c.path} for f, c in zip(prepared.files, copies, strict=True)]
    described = {
        "format": 1,
        "files": listed,
        **unstructure(plan),
        "platform": found.platform,
        "programs": [program and program.ref for program in found.programs],
        "consulted": [file.ref for file in found.consulted],
        "checklist": checklist,
    }
    files = [write.artifact(PLAN, dump(described)), *copies, *terms.inputs]
    files += [terms.specification, *terms.authority]
    snapshot = write.snapshot("work", f"The prepared work of {terms.step}.", files)
    if findings := read(context, project_link(run), entry(snapshot)).findings:
        raise WorkspaceError(f"No review could name this work: {findings[0]}")
    set_aside(context)
    context.note(
        Submission(
            snapshot, prepared.files, found, checklist, behaviour(run, plan, prepared, found)
        )
    )
    return f"The work is preserved in {snapshot.path}."


def _checklist(terms: Terms, plan: Submit, prepared: Work, found: Environment) -> Iterator[str]:
    """What code cannot decide, for the reviewer."""
    yield "The table holds every effective setting, library defaults and overrides included."
    yield "Configuration precedence and omitted arguments have approved meanings."
    yield "The code adds no argument, derivation, dependency, side effect, retry or fallback."
    yield f"The runtime and its dependencies are approved: {plan.runtime}"
    yield "Each observation is computed from the inputs, and is not written in."
    for rule in dict.fromkeys(rule for unit in terms.units for rule in unit.failure_rules):
        yield f"The code follows this failure rule: {rule}"
    for row in plan.settings:
        derived = f", and follows from: {row.derivation}" if row.derivation else "."
        yield f"{row.name} = {clip(as_text(row.value), 80)} takes effect at {row.used_at}{derived}"
    known = {as_text(row.value) for row in plan.settings} | set(terms.write_paths)
    known |= {file.path for file in (*prepared.files, *terms.inputs)}
    for number, call in enumerate(plan.commands, 1):
        if others := [argument for argument in call.argv[1:] if argument not in known]:
            yield f"Command {number} has approved meanings for: {listing(others, 50)}"
    if paths := [file.path for file in found.consulted]:
        yield f"Any use of these, which are no work or input, is approved: {listing(paths, 50)}"
    for path in terms.unenforced:
        yield f"The work keeps to {path}, which the library cannot wholly enforce."
    for each in plan.observations:
        if each.check in terms.paired_checks:
            yield f"The decision {each.pairwise} is meant for the two runs' {each.check}."
    if terms.paired_checks:
        yield "It is written independently, reads the saved inputs, and generates none of its own."
