"""The Builder's machine."""

from rolebound import Briefed, Move, Policy, State, Status, define, proof
from rolebound.roles._builder import finish, reproductions, summary, untested, vault, work
from rolebound.roles._builder.brief import BuilderBrief
from rolebound.roles._builder.reader import read_brief

PURPOSE = """\
You are the Builder. The plan is your whole brief: read no other spec. Make the smallest correct \
change, in the style of the code around it, with no padding: nothing that the plan, a failing test \
or a listed item does not need. Priority Rules are only advice. Do not call your work \
verified.

Call ask for a choice that changes production or domain behaviour, and for an R-LOOP item that \
seems to encode a user's choice, contradicts current or API behaviour, or hardens semantics beyond \
spec or safety. For generic coding ambiguity, call assume and go on."""

AT_WORK = ("reproducing", "building")

named_tests_pass = Policy(
    name="named_tests_pass", guards_last=[reproductions.reproductions_pass, finish.covers_pass]
)
"""The tests that the worker named as evidence pass. It follows the proof, which runs them."""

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
            when=reproductions.nothing_to_reproduce,
            effect=proof.take_baseline,
        ),
        Move(AT_WORK, Briefed, effect=proof.take_baseline),
        Move(
            AT_WORK,
            reproductions.Reproduce,
            "building",
            guards=[reproductions.names_an_item, reproductions.fails_before_the_fix],
            effect=reproductions.record_reproduction,
        ),
        Move(AT_WORK, reproductions.Unreproduced, "reproducing"),
        Move(AT_WORK, summary.Assume),
        Move((*AT_WORK, "waiting"), untested.AllowUntested),
        Move(
            AT_WORK,
            finish.Finish,
            "returned",
            guards=[
                vault.vault_frozen,
                reproductions.reproduced_first,
                finish.criteria_covered,
                untested.something_shown,
                work.something_built,
            ],
            effect=finish.record_run_to_prove,
        ),
    ],
    policies=[vault.policy, work.policy, proof.policy(AT_WORK), named_tests_pass],
    brief=BuilderBrief,
    reader=read_brief,
    defaults={"outside_scope": "report", "test_changes": "ask"},
    reports=[summary.report, untested.report],
    handoff=summary.BuilderHandoff,
)
