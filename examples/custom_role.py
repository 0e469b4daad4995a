from attrs import frozen

from rolebound import Action, Move, Section, State, define, fact, guard


@frozen
class Comment(Action):
    path: str
    quote: str
    text: str


@frozen
class Finish(Action):
    summary: str


@fact
def source(context) -> str:
    tree, path = context.run.origin.snapshot.tree, context.action.path
    return context.workspace.read(tree, [path]).get(path, b"").decode(errors="replace")


@guard(source)
def quotes_the_code(run, comment, source):
    """A comment quotes, word for word, the file that it is about."""
    return comment.quote in source


def findings(context):
    yield Section("Findings", tuple(c.action.describe() for c in context.run.taken(Comment)))


reviewer = define(
    "reviewer",
    states=[State("open", "Comment on each fault in the code, then finish.", permits={"read"})],
    moves=[Move("open", Comment, guards=[quotes_the_code]), Move("open", Finish, "complete")],
    defaults={"scope": [], "outside_scope": "forbid"},
    reports=[findings],
)
