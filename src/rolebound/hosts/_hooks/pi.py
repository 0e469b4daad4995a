"""pi's tools. Its events come from our extension, pi.js."""

from __future__ import annotations

from functools import partial

from rolebound.hosts._hooks import plugins
from rolebound.hosts._hooks.client_tools import ClientTools, as_mcp
from rolebound.hosts._hooks.dialect import Dialect

_TOOLS = ClientTools(
    readers=dict.fromkeys(["find", "grep", "ls", "read"], "path"),
    writers=dict.fromkeys(["edit", "write"], "path"),
    shells=["bash", "powershell"],
    harmless=["list_mcp_resource_templates", "list_mcp_resources", "read_mcp_resource"],
    gateways=["codemode", "tool_search"],
)

dialect = Dialect(
    name="pi",
    title="pi",
    read=partial(plugins.read, describe=lambda call, folder: _TOOLS.describe(as_mcp(call), folder)),
    write=plugins.write,
    files=(".pi/extensions/rolebound.js", ".pi/mcp.json", ".pi/settings.json"),
    judges_batch_first=True,
)
