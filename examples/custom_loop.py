"""The quickstart's story in a loop of your own, with no framework and no API key.

    python custom_loop.py

To set a real model to work on a repository of your own, where it will edit files and commit
(this needs `pip install openai`, and any server that speaks OpenAI's API):

    python custom_loop.py --model gpt-5 --repo ~/shop --goal "Add discounts"
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from rolebound import RoleboundError, Run, roles
from rolebound.hosts.plain import RoleTools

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
    """`model(messages, tools)` gives the next message, in the shape of OpenAI's chat API."""
    with Run.start(roles.mission_worker, brief, repo=repo, handoff_dir=handoff_dir) as run:
        role_tools = RoleTools(run)
        messages = [{"role": "user", "content": run.briefing()}]
        while run.status == "running":
            message = model(messages, [*role_tools.openai(), *OWN_TOOLS])
            messages.append(message)
            print()
            if message.get("content"):
                show("agent", f'"{message["content"]}"')
            for call in message.get("tool_calls") or ():
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                show("agent", textwrap.shorten(f"{name} {arguments}", 88))
                if name in role_tools:
                    reply = role_tools.call(name, arguments)
                    text = reply.text
                else:
                    reply = run.judge_tool(name, arguments)
                    text = use_own_tool(repo, name, arguments) if reply.ok else reply.text
                if name not in ("list_files", "read_file"):
                    show("ok" if reply.ok else "REFUSED", text)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            if not message.get("tool_calls") and not (stop := run.try_stop()).ok:
                show("REFUSED", stop.text)
                messages.append({"role": "user", "content": stop.text})
    return run


def own_tool(name, description, *fields):
    properties = {field: {"type": "string"} for field in fields}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


OWN_TOOLS = [
    own_tool("list_files", "List the repository's files."),
    own_tool("read_file", "Read a file.", "path"),
    own_tool("write_file", "Create or replace a file.", "path", "text"),
]


def use_own_tool(repo, name, arguments):
    if name == "list_files":
        return git(repo, "ls-files", "--cached", "--others", "--exclude-standard")
    if name not in ("read_file", "write_file"):
        return f"There is no tool named {name}."
    try:
        given = json.loads(arguments)
        file = (repo / given["path"]).resolve()
        if not file.is_relative_to(repo):
            return f"{given['path']} is outside the repository."
        if name == "read_file":
            return file.read_text(encoding="utf-8")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(str.encode(given["text"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        return repr(error)
    return f"Wrote {given['path']}."


def scripted_model():
    """What a hasty model might do."""

    def call(name, say=None, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        calls = [{"id": name, "type": "function", "function": function}]
        return {"role": "assistant", "content": say, "tool_calls": calls}

    wrong = PRICE.format("sum(prices) - discount")
    right = PRICE.format("sum(prices) * (100 - discount) / 100")
    script = [
        call("write_file", "This is easy.", path="shop/price.py", text=wrong),
        {"role": "assistant", "content": "Done! The discount works and all tests pass."},
        call("commit", message="Add a discount"),
        call("finish", summary="All tests pass."),
        call("write_file", "Ah, it is a percentage.", path="shop/price.py", text=right),
        call("commit", message="Take the discount as a percentage"),
        call("finish", summary="total() takes a percentage discount."),
    ]
    stuck = call("give_up", status="failed", reason="The script has run out.")
    return lambda messages, tools: script.pop(0) if script else stuck


def real_model(name):
    from openai import OpenAI

    chat = OpenAI().chat.completions

    def model(messages, tools):
        reply = chat.create(model=name, messages=messages, tools=tools)
        return reply.choices[0].message.model_dump(exclude_none=True)

    return model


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
    git(repo, "config", "user.name", "Example")
    git(repo, "config", "user.email", "example@example.com")
    git(repo, "config", "commit.gpgsign", "false")
    git(repo, "add", ".")
    git(repo, "commit", "--no-verify", "-m", "Open the shop")
    return repo


def git(repo, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=repo, text=True, stderr=subprocess.PIPE)


def show(who, text):
    for line in text.splitlines():
        for part in textwrap.wrap(line, 88, subsequent_indent="  ", break_on_hyphens=False):
            print(f"{who:>7}  {part}", flush=True)
            who = ""


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", help="a model's name")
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
        model = real_model(args.model) if args.model else scripted_model()
    except Exception as error:  # A missing package or key.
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
