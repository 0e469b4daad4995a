"""A LangChain agent says that it is done too early, is refused, does the work, and completes.

    python quickstart.py

That needs no API key: the model is scripted, and the repository is made in a temporary folder.
To set a real model to work on a repository of your own, where it will edit files and commit:

    python quickstart.py --model anthropic:claude-sonnet-4-5 --repo ~/shop --goal "Add discounts"
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

# First, as it says what to install if LangChain is missing.
from rolebound.hosts.langchain import RoleMiddleware  # isort: skip

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from rolebound import RoleboundError, Run, roles

GOAL = "Make total() take a percentage discount."
PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"
PRICE = "def total(prices, discount=0):\n    return {}\n"
TESTS = """\
from shop.price import total


def test_sum():
    assert total([60, 40]) == 100


def test_discount():
    assert total([150, 50], discount=10) == 180
"""


def work(model, repo, brief, handoff_dir):
    """An ordinary agent. rolebound adds the `with` line and the middleware."""
    with Run.start(roles.mission_worker, brief, repo=repo, handoff_dir=handoff_dir) as run:
        agent = create_agent(model, file_tools(repo), middleware=[RoleMiddleware(run)])
        narrate(agent.stream({"messages": [("user", brief["goal"])]}, stream_mode="updates"))
    return run


def file_tools(repo):
    def inside(path):
        file = (repo / path).resolve()
        if not file.is_relative_to(repo):
            raise OSError(f"{path} is outside the repository.")
        return file

    def list_files() -> str:
        """List the repository's files."""
        return git(repo, "ls-files", "--cached", "--others", "--exclude-standard")

    def read_file(path: str) -> str:
        """Read a file."""
        try:
            return inside(path).read_text(encoding="utf-8")
        except (OSError, ValueError) as error:
            return str(error)

    def write_file(path: str, text: str) -> str:
        """Create or replace a file."""
        try:
            inside(path).parent.mkdir(parents=True, exist_ok=True)
            inside(path).write_text(text, encoding="utf-8")
        except (OSError, ValueError) as error:
            return str(error)
        return f"Wrote {path}."

    return [list_files, read_file, write_file]


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def script():
    """What a hasty model might do."""

    def call(name, say="", **arguments):
        return AIMessage(say, tool_calls=[{"name": name, "args": arguments, "id": name}])

    wrong = PRICE.format("sum(prices) - discount")
    right = PRICE.format("sum(prices) * (100 - discount) / 100")
    yield call("write_file", "This is easy.", path="shop/price.py", text=wrong)
    yield AIMessage("Done! The discount works and all tests pass.")
    yield call("commit", message="Add a discount")
    yield call("finish", summary="All tests pass.")
    yield call("write_file", "Ah, it is a percentage.", path="shop/price.py", text=right)
    yield call("commit", message="Take the discount as a percentage")
    yield call("finish", summary="total() takes a percentage discount.")
    yield AIMessage("Done, and this time it is true.")


def make_shop(repo):
    files = {
        "shop/price.py": PRICE.format("sum(prices)"),
        "tests/test_price.py": TESTS,
        ".gitignore": "__pycache__/\n",
    }
    for path, text in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text)
    git(repo, "init")
    git(repo, "config", "user.name", "Quickstart")
    git(repo, "config", "user.email", "quickstart@example.com")
    git(repo, "config", "commit.gpgsign", "false")
    git(repo, "add", ".")
    git(repo, "commit", "--no-verify", "-m", "Open the shop")
    return repo


def git(repo, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=repo, text=True, stderr=subprocess.PIPE)


def narrate(steps):
    for step in steps:
        for update in step.values():
            for message in update.get("messages", []) if isinstance(update, dict) else []:
                tell(message)


def tell(message):
    if message.type == "ai":
        if message.text:
            show("\nagent", f'"{message.text}"')
        for call in message.tool_calls:
            given = ", ".join(f"{k}={v!r}" for k, v in call["args"].items() if k != "text")
            show("" if message.text else "\nagent", f"{call['name']}({given})")
    elif message.type == "human" or message.status == "error":
        show("REFUSED", message.text)
    elif message.name not in ("read_file", "list_files"):
        show("ok", message.text)


def show(who, text):
    if who.startswith("\n"):
        print()
    for line in text.splitlines():
        for part in textwrap.wrap(line, 88, subsequent_indent="  ", break_on_hyphens=False):
            print(f"{who.strip():>7}  {part}", flush=True)
            who = ""


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", help="a LangChain model, as provider:name")
    parser.add_argument("--repo", type=Path, help="your git repository; needs --model and --goal")
    parser.add_argument("--goal", help="the feature to build")
    parser.add_argument("--scope", action="append", help="a pattern that may change (default: all)")
    parser.add_argument("--check", action="append", help="a command to pass (default: pytest)")
    args = parser.parse_args()
    if (args.repo or args.goal) and not args.model:
        parser.error("--repo and --goal need --model: the script knows only its own shop")
    if args.repo and not args.goal:
        parser.error("--repo needs --goal")
    try:
        model = init_chat_model(args.model) if args.model else ScriptedModel(messages=script())
    except Exception as error:  # Each provider has its own, for a missing package or key.
        parser.error(f"cannot use the model {args.model}: {error}")

    folder = Path(tempfile.mkdtemp(prefix="rolebound-")).resolve()
    repo = args.repo.expanduser().resolve() if args.repo else make_shop(folder / "shop")
    brief = {
        "id": "F1",
        "goal": args.goal or GOAL,
        "scope": args.scope or ["**" if args.repo else "shop/**"],
        "checks": args.check or [PYTEST],
    }
    print("An agent does the work. rolebound looks at the repository and judges each step.\n")
    show("goal", brief["goal"])
    show("repo", str(repo) if args.repo else f"{repo}, where test_discount fails")
    try:
        run = work(model, repo, brief, folder / "handoff")
    except RoleboundError as error:
        sys.exit(str(error))

    print(f"\nThe run is {run.status}. Its handoff, in {folder / 'handoff'}:\n")
    print(textwrap.indent(run.handoff.files()["handoff.md"], "    "))
    return 0 if run.status == "complete" else 1


if __name__ == "__main__":
    sys.exit(main())
