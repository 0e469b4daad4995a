"""The submission: a snapshot of the prepared work, and a checklist for its reviewer."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256

from attrs import asdict, evolve, frozen

from rolebound import Context, RunView, WorkspaceError, effect, stored_as
from rolebound.roles.spec.actions import Setting, Submit
from rolebound.roles.spec.amendment import unamended
from rolebound.roles.spec.environment import Environment, as_text, environment
from rolebound.roles.spec.project import project_link, read_records
from rolebound.roles.spec.records.graph import File, entry
from rolebound.roles.spec.records.strict_json import dump
from rolebound.roles.spec.terms import PLAN, Terms, latest, writer
from rolebound.roles.spec.work import Work, empty_write_paths, work
from rolebound.text import clip, listing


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


def behaviour(run: RunView, plan: Submit, prepared: Work, found: Environment) -> str:
    """A digest of all that decides what an attempt would do.

    It is journalled, and made from `repr`s: renaming a class or field among them changes it.
    """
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
        **asdict(plan),
        "platform": found.platform,
        "programs": [program and program.ref for program in found.programs],
        "consulted": [file.ref for file in found.consulted],
        "checklist": checklist,
    }
    files = [write.artifact(PLAN, dump(described)), *copies]
    if terms.replaced:
        # Upstream wants each file that a reopened step's snapshot lists directly to be accepted
        # already or named in the amendment. No amendment can foresee a name made from content.
        files = [write.snapshot("copies", "The new work.", files), *terms.replaced]
    files += [*terms.inputs, terms.specification, *terms.authority]
    snapshot = write.snapshot("work", f"The prepared work of {terms.step}.", files)
    if findings := read_records(context, project_link(run), entry(snapshot)).findings:
        raise WorkspaceError(f"No review could name this work: {findings[0]}")
    empty_write_paths(context)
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
    yield from map(_setting_item, plan.settings)
    yield from _argument_items(terms, plan, prepared)
    if paths := [file.path for file in found.consulted]:
        yield f"Any use of these, which are no work or input, is approved: {listing(paths, 50)}"
    if paths := unamended(terms, prepared):
        yield f"The step uses none of these, which its amendment omits: {listing(paths, 50)}"
    for path in terms.unenforced:
        yield f"The work keeps to {path}, which the library cannot wholly enforce."
    yield from _pairing_items(terms, plan)


def _setting_item(row: Setting) -> str:
    derived = f", and follows from: {row.derivation}" if row.derivation else "."
    return f"{row.name} = {clip(as_text(row.value), 80)} takes effect at {row.used_at}{derived}"


def _argument_items(terms: Terms, plan: Submit, prepared: Work) -> Iterator[str]:
    """The arguments that are neither a setting's value nor a path that the step knows."""
    known = {as_text(row.value) for row in plan.settings} | set(terms.write_paths)
    known |= {file.path for file in (*prepared.files, *terms.inputs)}
    for number, call in enumerate(plan.commands, 1):
        if others := [argument for argument in call.argv[1:] if argument not in known]:
            yield f"Command {number} has approved meanings for: {listing(others, 50)}"


def _pairing_items(terms: Terms, plan: Submit) -> Iterator[str]:
    for each in plan.observations:
        if each.check in terms.paired_checks:
            yield f"The decision {each.pairwise} is meant for the two runs' {each.check}."
    if terms.paired_checks:
        yield "It is written independently, reads the saved inputs, and generates none of its own."
