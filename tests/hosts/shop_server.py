"""The shop's tools as an MCP server. What they change is appended to the file that it is given."""

import functools
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.hosts.conversations import Shop

shop, server, log = Shop(), MCPServer("shop"), Path(sys.argv[1])


def logged(tool):
    @functools.wraps(tool)
    def call(**arguments):
        result = tool(**arguments)
        with log.open("a") as file:
            while shop.writes:
                print(shop.writes.pop(), file=file)
        if arguments.get("order_id") == "endless":
            time.sleep(60)
        return result

    return call


for each in shop.tools:
    server.add_tool(logged(each))
server.run()
