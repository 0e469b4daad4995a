"""Write the docs' diagrams and table of refusal codes from the built-in roles."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

from rolebound import Role, roles
from rolebound._core.guards import Guard
from rolebound._core.names import name_of
from rolebound._markdown import markdown_text

FOLDER = Path(__file__).parent.parent / "docs" / "generated"


def pages() -> dict[str, str]:
    built_in = [getattr(roles, name) for name in sorted(roles.__all__)]
    diagrams = {f"{role.name}.md": role._repr_markdown_() for role in built_in}
    return diagrams | {"refusals.md": refusals(built_in)}


def refusals(built_in: list[Role]) -> str:
    lines = []
    for role in built_in:
        lines += ["", f"### `{role.name}`", "", "| Code | Refuses | Rule, or what it says |"]
        lines += ["|---|---|---|"]
        for code, guard in role.guards.items():
            held = [f"`{name_of(move.on)}`" for move in role.moves if guard in move.guards]
            held += ["the host's tools"] * (guard in role.tool_guards)
            meaning = markdown_text(guard.rule or first_message(guard)).replace("|", "\\|")
            lines.append(f"| `{code}` | {', '.join(dict.fromkeys(held))} | {meaning} |")
    return "\n".join(lines).lstrip() + "\n"


def first_message(guard: Guard) -> str:
    """For a guard that the briefing does not state: its first refusal, less the particulars."""
    source = ast.parse(textwrap.dedent(inspect.getsource(guard.check)))
    texts = [node for node in ast.walk(source) if isinstance(node, ast.JoinedStr | ast.Constant)]
    for node in sorted(texts, key=lambda node: (node.lineno, node.col_offset)):
        parts = getattr(node, "values", [node])
        text = "".join(str(p.value) if isinstance(p, ast.Constant) else "…" for p in parts)
        if len(re.findall(r"\w+", text)) > 2:
            return f"“{text.replace('….', '…')}”"
    return guard.name.replace("_", " ").capitalize() + "."


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, page in pages().items():
        (FOLDER / name).write_text(page, encoding="utf-8")
