"""The official A2A SDK's client finds the card of `gatewatch serve` and runs tasks on it."""

import asyncio
import json
import os
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import pytest
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
)
from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, TaskNotFoundError

TOKEN = "interop-token"
# Each topology's one check is the command of the same name.
CHECKS = {
    "sound": ["echo", '{"verdict": "pass"}'],
    "unsound": ["echo", '{"verdict": "fail", "reasoning": "No source."}'],
    "slow": ["sleep", "600"],
}

both_versions = pytest.mark.parametrize("version", ["1.0", "0.3"])


def write(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


@pytest.fixture(scope="module")
def server(gatewatch: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    root = tmp_path_factory.mktemp("workspace")
    commands = [{"id": name, "argv": argv} for name, argv in CHECKS.items()]
    write(root / "workspace.yaml", {"command_packs": [{"id": "checks", "commands": commands}]})
    for name in CHECKS:
        implementation = {"type": "command", "pack": "checks", "command": name}
        write(root / f"skills/{name}.yaml", {"category": "decision", "implementation": implementation})
        binding = {"id": name, "trigger": "post_output", "config": {"max_retries": 0}}
        topology = {
            "root": {"id": "root", "model": {"provider": "scripted"}},
            "input_schema": {"type": "object", "required": ["port"]},
            "governance": {"decision_skills": [binding]},
        }
        write(root / f"topologies/{name}.yaml", topology)
        write(root / f"replies/{name}.yaml", {"root": ["Twelve metres."]})
    command = [str(gatewatch), "serve", str(root), "--port", "0"]
    environment = {**os.environ, "GATEWATCH_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        yield process.stdout.readline().split()[-1]
        process.terminate()


@asynccontextmanager
async def connect(url: str, version: str, polling: bool = False) -> AsyncIterator[Client]:
    async with httpx.AsyncClient(trust_env=False) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        http.headers["Authorization"] = f"Bearer {TOKEN}"
        assert card.security_schemes["token"].http_auth_security_scheme.scheme == "bearer"
        (interface,) = [each for each in card.supported_interfaces if each.protocol_version == version]
        card.ClearField("supported_interfaces")
        card.supported_interfaces.append(interface)
        yield ClientFactory(ClientConfig(httpx_client=http, polling=polling)).create(card)


async def send(client: Client, text: str = '{"port": "Leith"}', skill: str | None = None) -> Task:
    message = Message(message_id="m1", context_id="visit", role=Role.ROLE_USER, parts=[Part(text=text)])
    if skill:
        message.metadata.update({"skill": skill})
    (reply,) = [reply async for reply in client.send_message(SendMessageRequest(message=message))]
    return reply.task


@both_versions
def test_a_passed_run_is_a_completed_task(server, version):
    async def scenario() -> None:
        async with connect(server, version) as client:
            task = await send(client, skill="sound")
            assert (task.status.state, task.context_id) == (TaskState.TASK_STATE_COMPLETED, "visit")
            assert task.artifacts[0].parts[0].text == "Twelve metres."
            assert await client.get_task(GetTaskRequest(id=task.id)) == task

    asyncio.run(scenario())


@both_versions
def test_a_flagged_run_is_a_failed_task_without_an_artifact(server, version):
    async def scenario() -> None:
        async with connect(f"{server}/a2a/unsound", version) as client:
            task = await send(client)
            assert (task.status.state, len(task.artifacts)) == (TaskState.TASK_STATE_FAILED, 0)
            assert "No source." in task.status.message.parts[0].text

    asyncio.run(scenario())


@both_versions
def test_a_task_is_cancelled_and_errors_have_their_types(server, version):
    async def scenario() -> None:
        async with connect(f"{server}/a2a/slow", version, polling=True) as client:
            task = await send(client)
            assert task.status.state == TaskState.TASK_STATE_WORKING
            cancelled = await client.cancel_task(CancelTaskRequest(id=task.id))
            assert cancelled.status.state == TaskState.TASK_STATE_CANCELED
            with pytest.raises(TaskNotCancelableError):
                await client.cancel_task(CancelTaskRequest(id=task.id))
            with pytest.raises(TaskNotFoundError):
                await client.get_task(GetTaskRequest(id="none"))
            with pytest.raises(InvalidParamsError, match="/port"):
                await send(client, "{}")

    asyncio.run(scenario())


def test_tasks_are_listed_newest_first(server):
    async def scenario() -> None:
        async with connect(f"{server}/a2a/sound", "1.0") as client:
            older, newer = await send(client), await send(client)
            query = ListTasksRequest(
                context_id="visit", status=TaskState.TASK_STATE_COMPLETED, page_size=1, include_artifacts=True
            )
            first = await client.list_tasks(query)
            query.page_token = first.next_page_token
            second = await client.list_tasks(query)
            assert [*first.tasks, *second.tasks] == [newer, older]

    asyncio.run(scenario())
