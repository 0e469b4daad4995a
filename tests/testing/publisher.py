"""A small role with one of everything: a fact, a slow fact, an effect, a review and a signal."""

from attrs import frozen

from rolebound import Action, Decision, Move, Signal, State, define, effect, fact, guard
from rolebound.ports import Command


@frozen
class Submit(Action):
    title: str


@frozen(kw_only=True)
class Approve(Decision):
    pass


@frozen
class Publish(Action):
    pass


@frozen
class Voided(Signal):
    pass


@frozen
class Draft:
    words: tuple[str, ...]


@fact
def draft(context) -> Draft:
    files = context.workspace.read(context.workspace.snapshot().tree, ["post.md"])
    return Draft(tuple(files.get("post.md", b"").decode().split()))


@fact(slow=True)
def spelling(context) -> int:
    command = Command(argv=("spell", "post.md"), cwd=context.workspace.root)
    return context.execute(command, "spell").exit_code


@guard(draft)
def has_words(run, action, found):
    return bool(found.words)


@guard(spelling)
def well_spelt(run, action, exit_code):
    return exit_code == 0


@guard(draft, raises=Voided)
def as_approved(run, action, found):
    return found == run.notes(Draft)[-1]


@effect(repeatable=True)
def note_draft(context):
    context.note(context.get(draft))


@effect()
def upload(context):
    context.note(Draft(("uploaded",)))


publisher = define(
    "publisher",
    states=["drafting", State("in_review", status="waiting"), "approved"],
    moves=[
        Move("drafting", Submit, "in_review", guards=[has_words, well_spelt]),
        Move("in_review", Approve, "approved", effect=note_draft),
        Move("approved", Publish, "complete", guards=[as_approved], effect=upload),
        Move("approved", Voided, "drafting"),
    ],
    scoped=False,
)

QUESTION = {"where": "post.md", "choice": "Long?", "consequence": "Time.", "options": ["yes"]}
