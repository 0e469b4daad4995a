"""OpenCode's tools. Its events come from our plugin, opencode.js."""

from __future__ import annotations

from functools import partial

from rolebound.hosts._hooks import plugins
from rolebound.hosts._hooks.client_tools import ClientTools
from rolebound.hosts._hooks.dialect import Dialect

_TOOLS = ClientTools(
    readers={"read": "filePath", "lsp": "filePath", "glob": "path", "grep": "path"},
    writers={"edit": "filePath", "write": "filePath"},
    patchers={"apply_patch": "patchText"},
    shells=["bash"],
    harmless=(
        "invalid", "list_mcp_resource_templates", "list_mcp_resources", "plan_enter", "plan_exit",
        "question", "read_mcp_resource", "skill", "task", "todowrite", "webfetch", "websearch",
    ),
)  # fmt: skip

dialect = Dialect(
    name="opencode",
    title="OpenCode",
    read=partial(plugins.read, describe=_TOOLS.describe),
    write=plugins.write,
    files=(".opencode/plugins/rolebound.js", "opencode.json", "opencode.jsonc"),
)
