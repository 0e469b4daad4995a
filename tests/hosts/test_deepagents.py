import pytest

pytest.importorskip("deepagents")

from deepagents.backends import (
    CompositeBackend,
    FilesystemBackend,
    LocalShellBackend,
    StateBackend,
)
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from rolebound import Move, State, define
from rolebound.hosts.deepagents import create_deep_agent
from rolebound.hosts.langchain import ToolGuard
from tests.hosts.chat import GO, THREAD, Chat
from tests.hosts.conformance import (
    COMMIT,
    FILES,
    FINISH,
    Call,
    FrameworkConformance,
    HostCase,
    Model,
    own_tools,
    refusals,
)
from tests.support import toy
from tests.support.repos import sh


def write(path):
    return Call("write_file", {"file_path": path, "content": "mended\n"})


def task(subagent):
    return Call("task", {"description": "Help.", "subagent_type": subagent})


class InItsOwnTools:
    """Turns the suite's calls into those of deepagents' built-in tools."""

    def __init__(self, model):
        self.hear, self._model = model.hear, model

    def turn(self):
        turn = self._model.turn()
        return turn if isinstance(turn, str) else list(map(self._translate, turn))

    def _translate(self, call):
        if call.name == "write_file":
            return write("/" + call.arguments["path"])
        return Call("execute", call.arguments) if call.name == "shell" else call


@pytest.mark.slow
class TestDeepAgent(FrameworkConformance):
    def invoke(self, run, model, given):
        backend = LocalShellBackend(self.repo, virtual_mode=True, inherit_env=True)
        chat = Chat(script=InItsOwnTools(model))
        create_deep_agent(run, chat, backend=backend, checkpointer=self.saver).invoke(given, THREAD)

    def work(self, run, model):
        self.saver = InMemorySaver()
        self.invoke(run, model, GO)

    def answer(self, run, model, answer):
        self.invoke(run, model, Command(resume=answer))


@pytest.mark.slow
class TestFilesAndSubagents(HostCase):
    def play(self, *turns, mend="/shop/price.py", **options):
        self.chat = Chat(script=Model(*turns, write(mend), COMMIT, FINISH))
        with self.start() as run:
            create_deep_agent(run, self.chat, **options).invoke(GO)
        assert (run.status, self.read("README.md")) == ("complete", FILES["README.md"])
        return refusals(run)

    def test_each_tool_that_writes_is_judged_on_the_default_backend(self):
        edit = {"file_path": "README.md", "old_string": "shop", "new_string": "mall"}
        delete = Call("delete", {"file_path": "\\README.md"})
        read = Call("read_file", {"file_path": "/README.md"})
        assert self.play(Call("edit_file", edit), delete, read) == ["write_in_scope"] * 2

    def test_paths_that_deepagents_rejects_are_left_to_it(self):
        assert self.play(write("../README.md"), write(7)) == []

    def test_real_paths(self):
        backend = FilesystemBackend(self.repo, virtual_mode=False)
        stray, mend = str(self.repo / "README.md"), str(self.repo / "shop/price.py")
        assert self.play(write(stray), mend=mend, backend=backend) == ["write_in_scope"]

    def test_routes_lead_to_the_disk_or_to_scratch_space(self):
        disk = FilesystemBackend(self.repo, virtual_mode=True)
        backend = CompositeBackend(StateBackend(), {"/repo/": disk})
        turns = write("/notes.md"), write("/repo/README.md")
        assert self.play(*turns, mend="/repo/shop/price.py", backend=backend) == ["write_in_scope"]

    def test_the_default_subagent_is_held_to_the_run(self):
        turns = task("general-purpose"), write("/README.md"), "I was refused."
        assert self.play(*turns) == ["write_in_scope"]

    @pytest.mark.filterwarnings("ignore:.*forked subagents")
    @pytest.mark.parametrize("mode", [{"system_prompt": "Help."}, {"mode": "fork"}])
    def test_a_subagent_of_your_own_is_held_and_cannot_finish(self, mode):
        chat = Chat(script=Model(write("/README.md"), "I was refused."))
        helper = {"name": "helper", "description": "Helps.", "model": chat, **mode}
        assert self.play(task("helper"), subagents=[helper]) == ["write_in_scope"]
        assert "write_file" in chat.offered
        assert "finish" not in chat.offered

    def test_a_compiled_subagent_is_held_by_a_tool_guard(self):
        with self.start() as run:
            stray = Model(Call("write_file", {"path": "README.md", "text": ""}))
            runnable = create_agent(Chat(script=stray), own_tools(run), middleware=[ToolGuard(run)])
            helper = {"name": "helper", "description": "Helps.", "runnable": runnable}
            chat = Chat(script=Model(task("helper")))
            create_deep_agent(run, chat, subagents=[helper]).invoke(GO)
        assert refusals(run)[0] == "write_in_scope"


def dump() -> str:
    """Say a great deal."""
    return "A needle.\n" + "Some hay.\n" * 20_000


@pytest.mark.slow
class TestWhatItSavesForItself(HostCase):
    def play(self, *turns, **options):
        model = Model(*turns, write("/shop/price.py"), COMMIT, FINISH)
        with self.start({"scope": ["**"]}) as run:
            chat = Chat(script=model)
            state = create_deep_agent(run, chat, tools=[dump], **options).invoke(GO)
        assert (run.status, run.handoff.files_changed) == ("complete", ("shop/price.py",))
        assert sh(self.repo, "git status --porcelain --ignored") == ""
        return state

    def test_a_large_result_is_no_work_and_can_be_read_back(self):
        search = {"pattern": "needle", "path": "/.artifacts", "output_mode": "content"}
        state = self.play(Call("dump", {}), Call("grep", search))
        (saved,) = state["files"]
        (found,) = (message.text for message in state["messages"] if message.name == "grep")
        assert f"/.artifacts{saved}" in found
        assert "A needle." in found

    def test_history_that_is_set_aside_is_no_work(self):
        model = Model(write("/shop/price.py"), COMMIT, FINISH)
        with self.start() as run:
            long_message = {"messages": [("user", "Some hay. " * 25_000)]}
            state = create_deep_agent(run, Chat(script=model)).invoke(long_message)
        assert (run.status, refusals(run)) == ("complete", [])
        assert [path.split("/")[1] for path in state["files"]] == ["conversation_history"]

    def test_a_subagents_large_result_is_no_work(self):
        assert self.play(task("general-purpose"), Call("dump", {}), "Much hay.")["files"]

    @pytest.mark.parametrize("is_composite", [False, True])
    def test_your_own_backend_keeps_its_shell_and_is_not_changed(self, is_composite):
        shell = LocalShellBackend(self.repo, virtual_mode=True, inherit_env=True)
        composite = CompositeBackend(shell, {"/notes/": StateBackend()})
        loud = Call("execute", {"command": "seq 30000"})
        assert self.play(loud, backend=composite if is_composite else shell)["files"]
        assert (list(composite.routes), composite.artifacts_root) == (["/notes/"], "/")

    def test_a_place_that_you_chose_is_kept(self):
        kept = FilesystemBackend(self.out.parent / "kept", virtual_mode=True)
        disk = FilesystemBackend(self.repo, virtual_mode=True)
        backend = CompositeBackend(disk, {"/kept/": kept}, artifacts_root="/kept")
        self.play(Call("dump", {}), backend=backend)
        assert list(kept.cwd.glob("large_tool_results/*"))


def test_where_commands_are_forbidden_only_a_held_subagent_may_be_sent():
    states = [State("reading", permits=frozenset({"read"}))]
    reader = define("reader", states=states, moves=[Move("reading", toy.Submit, "complete")])
    unheld = {"name": "unheld", "description": "?", "runnable": create_agent(Chat(script=Model()))}
    model = Model(task("unheld"), task("general-purpose"), "Read.", Call("submit", toy.DONE))
    with toy.start(reader) as run:
        agent = create_deep_agent(
            run, Chat(script=model), backend=StateBackend(), subagents=[unheld]
        )
        agent.invoke(GO)
    assert (run.status, refusals(run)) == ("complete", ["not_permitted"])
