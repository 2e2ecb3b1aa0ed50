"""A whole run on each wire, against a server that accepts only what the official library's types do."""

import json
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from pydantic import ValidationError

from sdk_wires import THOUGHT, WIRES, Json, Said, Wire

DEPTH = {"type": "object", "required": ["metres"], "properties": {"metres": {"type": "number"}}}
VERDICT = {
    "type": "object",
    "required": ["verdict", "reasoning"],
    "properties": {"verdict": {"enum": ["pass", "fail"]}, "reasoning": {"type": "string"}},
}
SOUND = Said('{"task": "Sound the harbour."}', "delegate_to_sounder")
FAIL = Said('{"verdict": "fail", "reasoning": "Do it again."}')
PASS = Said('{"verdict": "pass", "reasoning": "It holds."}')


class Service(HTTPServer):
    """Gives each model its replies in turn, and keeps each request and what was wrong with it."""

    def __init__(self, wire: Wire) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.wire = wire
        self.script: dict[str, list[Said]] = {}
        self.requests: list[Json] = []
        self.faults: list[str] = []

    def answer(self, path: str, body: Json) -> list[str]:
        self.requests.append(body)
        self.faults += faults_of(self.wire, body)
        model = body.get("model") or path.rsplit("/", 1)[1].split(":")[0]
        return self.wire.reply(body, self.script[model].pop(0), f"call_{len(self.requests)}")


class Handler(BaseHTTPRequestHandler):
    server: Service

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        lines = self.server.answer(self.path, body)
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(lines).encode())


def faults_of(wire: Wire, body: Json) -> list[str]:
    try:
        return list(wire.faults(body))
    except ValidationError as error:
        return [str(error)]


@pytest.fixture
def service(family: str) -> Iterator[Service]:
    with Service(WIRES[family]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def write_workspace(folder: Path, provider: Json, skills: list[str]) -> None:
    def model(name: str) -> Json:
        return {"provider": "hosted", "name": name}

    def skill(name: str, **keys: object) -> Json:
        return {"implementation": {"type": "llm_prompt", "prompt": "Do it.", "model": model(name)}, **keys}

    def agent(name: str, **keys: object) -> Json:
        return {"id": name, "model": model(name), "prompt": {"system": f"You are the {name}."}, **keys}

    root = agent("root", output_schema=DEPTH, skills=skills, children=[agent("sounder", output_schema=None)])
    bindings = [
        {"id": name, "trigger": trigger, "scope": "root", "config": {"max_retries": 1}}
        for name, trigger in [("reviewer", "pre_synthesis"), ("judge", "post_output")]
    ]
    files = {
        "workspace.yaml": {"metadata": {"id": "interop", "name": "Interop"}},
        "providers/hosted.yaml": {"spec": provider},
        "skills/chart.yaml": skill("chart", category="capability"),
        "skills/reviewer.yaml": skill("reviewer", category="decision", outputs=VERDICT),
        "skills/judge.yaml": skill("judge", category="decision", outputs=VERDICT),
        "topologies/main.yaml": {"agents": {"root": root}, "governance": {"decision_skills": bindings}},
    }
    for path, content in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(json.dumps(content))


@pytest.mark.parametrize("skills", [[], ["chart"]], ids=["alone", "with-a-skill"])
@pytest.mark.parametrize("family", WIRES)
def test_every_request_of_a_troubled_run_is_accepted(
    gatewatch: Path, tmp_path: Path, service: Service, family: str, skills: list[str]
) -> None:
    url = f"http://127.0.0.1:{service.server_port}{service.wire.base_path}"
    write_workspace(tmp_path, {"extends": family, "base_url": url}, skills)
    answers = [Said("Twelve metres."), Said('{"metres": 13}'), Said('{"metres": 12}')]
    service.script = {
        "root": [*(Said('{"input": "Oban"}', skill) for skill in skills), SOUND, SOUND, *answers],
        "chart": [Said("The chart is old.") for _ in skills],
        "sounder": [Said("It is 9 m."), Said("It is 12 m.")],
        "reviewer": [FAIL, PASS],
        "judge": [FAIL, PASS],
    }
    command = [str(gatewatch), "run", str(tmp_path), "main", "--input", "How deep is it?", "--events"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    events = [json.loads(line) for line in done.stdout.splitlines()]

    assert service.faults == []
    assert done.returncode == 0, done.stderr
    assert json.loads(events[-1]["output"]) == {"metres": 12}
    assert not any(service.script.values())
    causes = json.dumps([event["cause"] for event in events if event["event"] == "attempt.started"])
    assert "correction" in causes
    assert "revision" in causes
    replies = [event["end"]["reply"] for event in events if event["event"] == "call.ended"]
    assert len(replies) == len(service.requests)
    assert {reply["usage"]["input_tokens"] for reply in replies} == {100}
    if family != "openai-compatible":
        assert {reply["reasoning"] for reply in replies} == {THOUGHT}

    # The server would have noticed a key that the library lacks, at the top or deep inside.
    body = service.requests[-1]
    assert faults_of(service.wire, body | {"stray": 1})
    turns = next(key for key in ("messages", "input", "contents") if key in body)
    assert faults_of(service.wire, body | {turns: [body[turns][-1] | {"stray": 1}]})
