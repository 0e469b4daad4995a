"""An MCP server with a shop's tools. It prints each cancellation to the file that it is given."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def get_order(order_id: str) -> dict:
    """Look an order up."""
    return {"order_id": order_id, "status": "pending" if order_id == "W1" else "shipped"}


@server.tool()
def cancel_order(order_id: str) -> dict:
    """Cancel an order."""
    with open(sys.argv[1], "a") as cancelled:
        print(order_id, file=cancelled)
    return {"order_id": order_id, "status": "cancelled"}


if __name__ == "__main__":
    server.run()
