"""The Builder's machine."""

from rolebound import testproof as tests
from rolebound._core.actions import Briefed
from rolebound._core.moves import Move, State
from rolebound._core.status import Status
from rolebound.policies._define import define
from rolebound.roles._builder import reproducing, returning, summary, vault, work
from rolebound.roles._builder.brief import BuilderBrief
from rolebound.roles._builder.reader import read_brief

PURPOSE = """\
You are the Builder. The plan is your whole brief: read no other spec. Make the smallest correct \
change, in the style of the code around it, with no padding: nothing that the plan, a failing test \
or a listed item does not need. Priority Rules are advice, and gate nothing. Do not call your work \
verified.

Call ask for a choice that changes production or domain behaviour, and for an R-LOOP item that \
seems to encode a user's choice, contradicts current or API behaviour, or hardens semantics beyond \
spec or safety. For generic coding ambiguity, call assume and go on."""

AT_WORK = ("reproducing", "building")

builder = define(
    "builder",
    purpose=PURPOSE,
    states=[
        State("reproducing", "Write a failing test for each listed item, and call reproduce."),
        State("building", "Make the change, then finish. If you cannot, ask or give_up."),
        State("returned", "The summary is written: stop now.", status=Status.COMPLETE),
    ],
    moves=[
        Move(
            AT_WORK,
            Briefed,
            "building",
            when=reproducing.nothing_to_reproduce,
            effect=tests.take_baseline,
        ),
        Move(AT_WORK, Briefed, effect=tests.take_baseline),
        Move(
            AT_WORK,
            reproducing.Reproduce,
            "building",
            guards=[reproducing.names_an_item, reproducing.fails_before_the_fix],
            effect=reproducing.record_reproduction,
        ),
        Move(AT_WORK, reproducing.Unreproduced, "reproducing"),
        Move(AT_WORK, summary.Assume),
        *tests.moves(AT_WORK),
        Move(
            AT_WORK,
            returning.Finish,
            "returned",
            guards=[
                vault.vault_frozen,
                reproducing.reproduced_first,
                returning.criteria_covered,
                *work.GUARDS,
                *tests.GUARDS,
                reproducing.reproductions_pass,
                returning.covers_pass,
            ],
            effect=returning.record_run_to_prove,
        ),
    ],
    tool_guards=[vault.write_spares_the_vault],
    brief=BuilderBrief,
    reader=read_brief,
    defaults={"outside_scope": "report", "test_changes": "ask"},
    facts=work.FACTS,
    reports=[summary.report, tests.report],
    handoff=summary.BuilderHandoff,
)
