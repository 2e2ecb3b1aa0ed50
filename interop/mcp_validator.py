"""An order validator written with the official MCP SDK. It serves stdio, or HTTP on the port given."""

import json
import sys
from typing import Literal

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("orders")


class Verdict(BaseModel):
    verdict: Literal["pass", "fail"]
    reasoning: str


@server.tool()
def check_total(content: str, agent: str, currency: str) -> Verdict:
    """Checks that an order's total is the sum of its prices."""
    order = json.loads(content)
    expected = sum(order["prices"])
    if order["total"] == expected:
        return Verdict(verdict="pass", reasoning="The total is right.")
    return Verdict(verdict="fail", reasoning=f"{agent}: make the total {expected} {currency}.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
