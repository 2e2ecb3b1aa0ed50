"""The official MCP SDK's client, calling `gatewatch checks`."""

import asyncio
import json
from pathlib import Path
from typing import Any

import pytest
from mcp import Client, StdioServerParameters

# For each tool, arguments that must pass and arguments that must fail.
CALLS: dict[str, list[dict[str, Any]]] = {
    "cited-numbers": [
        {"content": json.dumps({"claim": "Up 40%", "evidence": "a rise of 40 percent"})},
        {"content": json.dumps({"claim": "Up 40%", "evidence": "a rise of 140%"})},
    ],
    "validate-gate": [
        {"content": '{"total": 7}', "schema": "order.json"},
        {"content": "{}", "schema": "order.json"},
    ],
    "sourced": [
        {"content": "We refunded $49.90.", "sources": [{"name": "shop", "text": '{"refund": 49.9}'}]},
        {"content": "We refunded $94.90.", "sources": [{"name": "shop", "text": '{"refund": 49.9}'}]},
    ],
    "validate-workspace": [{"path": "sound"}, {"path": "broken"}],
    "run-command": [{"content": "signed", "program": "signed"}, {"content": "draft", "program": "signed"}],
    "map-verdict": [
        {"content": '{"valid": true}', "field": "valid", "pass": [True], "fail": [False]},
        {"content": '{"valid": false}', "field": "valid", "pass": [True], "fail": [False]},
    ],
}


async def call_every_tool(server: StdioServerParameters, mode: str) -> None:
    async with Client(server, mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {*CALLS, "look-up"}
        for tool, calls in CALLS.items():
            results = [await client.call_tool(tool, arguments) for arguments in calls]
            assert [(result.structured_content or {}).get("verdict") for result in results] == [
                "pass",
                "fail",
            ]
        undecided = await client.call_tool("validate-gate", {"content": "{}", "schema": "absent.json"})
        assert undecided.is_error
        found = await client.call_tool("look-up", {"file": "data/stock.txt", "query": "north"})
        assert [block.model_dump()["text"] for block in found.content] == ["North: 12"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_every_tool_passes_and_fails(gatewatch: Path, tmp_path: Path, mode: str):
    (tmp_path / "order.json").write_text('{"type": "object", "required": ["total"]}')
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "stock.txt").write_text("North: 12\nSouth: 5\n")
    for folder, key in [("sound", "mcp_servers"), ("broken", "mcp_srevers")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "workspace.yaml").write_text(f"{key}: []\n")
    arguments = ["checks", "--program", "signed=grep -q signed"]
    asyncio.run(
        call_every_tool(StdioServerParameters(command=str(gatewatch), args=arguments, cwd=tmp_path), mode)
    )
