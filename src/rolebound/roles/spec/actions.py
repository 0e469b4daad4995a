"""The worker's actions, the coordinator's decisions and the library's signals."""

from __future__ import annotations

from typing import Annotated, Any

from attrs import frozen

from rolebound import Action, Decision, Ruling, Signal, stored_as
from rolebound.actions import Ask

# The worker


@stored_as("begin")
@frozen
class Begin(Action):
    """Check that the step is ready, and get its requirements."""


@frozen
class Setting:
    """A row of the settings table: one value that the work uses.

    Its value is the whole of a literal decision's value. For a derived decision, `derivation`
    repeats the approved expression. A submission is refused if:

    - a command passes another number or truth value, or an option that the decision declined, under
      the row's name, as in `--threshold 0.9` or `threshold=0.9`;
    - a number's source is the command line, and no argument is that number;
    - an upper-case name's source is the environment, and no command exports it;
    - `used_at` cites a file that does not exist, or a line past its end.

    1.0 is 1, and a file may be cited without its folders. The rest is for the reviewer: words,
    lists, objects, units, the order of arguments, values in code or configuration, and what a cited
    line does. The checklist has every row, and every argument that nothing explains.

    Attributes:
        name: What the code calls it.
        value: Its effective value.
        decision: The id of the approved decision that it comes from.
        source: How the code gets it.
        used_at: The file and line where it takes effect.
        derivation: The decision's expression, if the value is derived.
    """

    name: str
    value: Any
    decision: Annotated[str, "Its id."]
    source: Annotated[str, "How the code gets it, such as the command line."]
    used_at: Annotated[str, "The file and line where it takes effect."]
    derivation: Annotated[str, "If derived: the decision's expression."] = ""


@frozen
class Call:
    """A command for the library to run, with no shell.

    Its program is found on the executor's `PATH` at submission, and fingerprinted. A cache such as
    `__pycache__` is a write like any other. The step's `max_calls`, `max_elapsed_ms`,
    `max_input_bytes` and `max_output_bytes` are inclusive, and apply to each attempt. Time stops a
    running command, and output is measured after each one.

    Attributes:
        argv: The program and its arguments.
        cwd: The folder to run it in, relative to the workspace.
        environment: The names of the settings to export. It inherits no variable.
    """

    argv: tuple[str, ...]
    cwd: str = "."
    environment: Annotated[tuple[str, ...], "Names of the settings to export."] = ()


@frozen
class Observation:
    """Where a check finds the value that it judges.

    The path must be among the step's `write_paths`. The check's rule is one of:

    - `exact_json`, which ignores the order of keys but not of arrays. True is not 1, and -0 is not
      0.
    - `exact_bytes`, which compares the whole file with the expected text or SHA-256.
    - `numerical`, which compares a number or a flat list by `absolute_error` or `relative_error`.
      Any other form is `unable_to_determine`, and `checker_ref` is never run.

    Attributes:
        check: The check's id.
        path: The output to read.
        pointer: A JSON pointer into that output. Empty is all of it.
        pairwise: If paired, the id of the decision with the rule for comparing the two runs.
    """

    check: str
    path: Annotated[str, "The output to read."]
    pointer: Annotated[str, "JSON pointer."] = ""
    pairwise: Annotated[str, "If paired: id of the decision with the direct rule."] = ""


@stored_as("submit")
@frozen(kw_only=True)
class Submit(Action):
    """Snapshot the prepared work for review. List library defaults among the settings."""

    settings: tuple[Setting, ...] = ()
    commands: tuple[Call, ...]
    observations: tuple[Observation, ...]
    runtime: Annotated[str, "Interpreter and libraries needed."]


@stored_as("execute")
@frozen
class Execute(Action):
    """Run the reviewed commands, once."""


@frozen
class Edit:
    """One file that a reopened step would create.

    Attributes:
        path: A new path, since accepted files are preserved.
        planned_change: What the file would do or hold.
        necessity: Why it is needed.
        replaces: The accepted script or output that it replaces, if any.
    """

    path: Annotated[str, "A new path."]
    planned_change: str
    necessity: str
    replaces: str = ""


@stored_as("propose_reopening")
@frozen(kw_only=True)
class ProposeReopening(Action):
    """Propose changing a finished step. Ends the run."""

    step: str
    reason: str
    blocking_requirement: str
    edits: tuple[Edit, ...]
    unaffected: Annotated[tuple[str, ...], "Its scripts and outputs that stay."] = ()
    superseded: Annotated[tuple[str, ...], "Paths of decisions."] = ()

    def describe(self) -> str:
        return f"The worker proposes reopening {self.step}: {self.reason}"


# The coordinator. Each decision points at a record that someone other than the library wrote.


@stored_as("answer")
@frozen(kw_only=True)
class Answer(Ruling):
    """Answer the worker's question with a new project record. Text alone resolves nothing."""

    settles = Ask
    record: Annotated[str, "The path of the new project record."]
    text: str = ""

    def describe(self) -> str:
        return f"{self.by} answered with {self.record}. {self.text}".rstrip()


@stored_as("review")
@frozen(kw_only=True)
class Review(Decision):
    """Hand in the review of the prepared work, or of the results."""

    record: Annotated[str, "The path of the review record."]


@stored_as("pair")
@frozen(kw_only=True)
class Pair(Decision):
    """Compare this run with its partner's, now that both are fixed."""

    record: Annotated[str, "The path of the partner's run record, in the partner's workspace."]


@stored_as("accept")
@frozen(kw_only=True)
class Accept(Decision):
    """Hand in the user's acceptance."""

    record: Annotated[str, "The path of the acceptance record."]

    def describe(self) -> str:
        return f"{self.by} handed in the acceptance {self.record}."


# The library


@stored_as("voided")
@frozen
class Voided(Signal):
    """What was reviewed is no longer what would run."""


@stored_as("executed")
@frozen
class Executed(Signal):
    """The commands have ended, one way or another."""


@stored_as("recorded")
@frozen
class Recorded(Signal):
    """The attempt has its run record."""

    def describe(self) -> str:
        return "the attempt went beyond what was approved. See Attempts."


@stored_as("compared")
@frozen
class Compared(Signal):
    """The comparison with the partner's run is written."""

    def describe(self) -> str:
        return "the two runs are not both correct and in agreement. See Comparison."
