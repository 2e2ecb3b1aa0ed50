"""A validator written with the official MCP SDK, as a check in `gatewatch run`."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

VALIDATOR = [sys.executable, str(Path(__file__).with_name("mcp_validator.py"))]
WRONG = json.dumps({"prices": [3, 4], "total": 8})
RIGHT = json.dumps({"prices": [3, 4], "total": 7})


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module", params=["stdio", "http"])
def server(request: pytest.FixtureRequest) -> Iterator[dict[str, Any]]:
    """The validator's entry in `mcp_servers`."""
    if request.param == "stdio":
        yield {"id": "orders", "transport": "stdio", "command": VALIDATOR}
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*VALIDATOR, str(port)]) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None, "the validator did not start"
                time.sleep(0.05)
            yield {"id": "orders", "transport": "http", "endpoint": f"http://127.0.0.1:{port}/mcp"}
        finally:
            process.kill()


def run(gatewatch: Path, folder: Path, server: dict[str, Any], replies: list[str]) -> Any:
    tool = {"type": "mcp_tool", "server": "orders", "tool": "check_total", "arguments": {"currency": "EUR"}}
    binding = {"id": "total", "trigger": "post_output", "config": {"max_retries": 1}}
    files = {
        "workspace.yaml": {"mcp_servers": [server]},
        "skills/total.yaml": {"category": "decision", "implementation": tool},
        "topologies/order.yaml": {
            "root": {"id": "clerk", "model": {"provider": "scripted"}},
            "governance": {"decision_skills": [binding]},
        },
        "replies/order.yaml": {"clerk": replies},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    command = [str(gatewatch), "run", str(folder), "order", "-i", "Total it.", "--json"]
    # A proxy that never answers: a server on loopback must be reached directly.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {"PATH": os.environ["PATH"], "ALL_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        finished = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert finished.stdout, finished.stderr
    return json.loads(finished.stdout)


def test_a_failed_draft_is_revised_and_passes(gatewatch, tmp_path, server):
    result = run(gatewatch, tmp_path, server, [WRONG, RIGHT])
    assert (result["status"], result["output"]) == ("passed", RIGHT)


def test_a_draft_that_stays_wrong_is_flagged_in_the_validators_words(gatewatch, tmp_path, server):
    result = run(gatewatch, tmp_path, server, [WRONG, WRONG])
    assert result["status"] == "flagged"
    assert result["flags"][0]["reasoning"] == "clerk: make the total 7 EUR."


def test_an_exception_in_the_validator_is_not_a_pass(gatewatch, tmp_path, server):
    assert run(gatewatch, tmp_path, server, ["Seven."])["status"] == "unverified"
