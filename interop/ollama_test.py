"""A schema-gated topology on a real Ollama, in each of the four dialects that it speaks."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

import ollama_server

Json = dict[str, Any]

# The family, what it needs after the server's URL, and where its calls must end up.
DIALECTS = {
    "ollama": ("", "/api/chat"),
    "openai-compatible": ("/v1", "/v1/chat/completions"),
    "openai-responses": ("/v1", "/v1/responses"),
    "anthropic": ("", "/v1/messages"),
}
MOOD = {
    "type": "object",
    "required": ["mood", "urgent"],
    "properties": {"mood": {"enum": ["happy", "angry"]}, "urgent": {"type": "boolean"}},
}
REVIEW = "My parcel is late again!"

each_dialect = pytest.mark.parametrize("family", DIALECTS)


@pytest.fixture(scope="module")
def ollama_url():
    program = ollama_server.program()
    if program is None:
        pytest.skip("needs ollama or micromamba on PATH")
    with ollama_server.serving(program) as url:
        yield url


@dataclass
class Run:
    events: list[Json]

    def of(self, kind: str) -> list[Json]:
        return [event for event in self.events if event["event"] == kind]

    @property
    def result(self) -> Json:
        return self.of("run.ended")[0]


@dataclass
class Workspace:
    gatewatch: Path
    folder: Path
    url: str

    def write(self, path: str, content: Json) -> None:
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_text(json.dumps(content))

    def run(self, family: str, agent: Json | None = None, text: str = REVIEW, **settings: Any) -> Run:
        provider = {"extends": family, "base_url": self.url + DIALECTS[family][0]}
        model = {"provider": "local", "name": ollama_server.MODEL, "temperature": 0, "max_tokens": 120}
        prompt = {"system": "Classify the customer's message."}
        root = {"id": "reader", "model": model | settings, "prompt": prompt, "output_schema": MOOD}
        self.write("workspace.yaml", {"metadata": {"id": "interop", "name": "Interop"}})
        self.write("providers/local.yaml", {"spec": provider})
        self.write("topologies/main.yaml", {"root": root | (agent or {})})
        command = [str(self.gatewatch), "run", str(self.folder), "main", "--input", text, "--events"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.stdout, done.stderr
        return Run([json.loads(line) for line in done.stdout.splitlines()])


@pytest.fixture
def workspace(gatewatch, tmp_path, ollama_url):
    return Workspace(gatewatch, tmp_path, ollama_url)


@each_dialect
def test_the_reply_streams_through_the_gate(workspace, family):
    run = workspace.run(family)
    assert {event["status"] for event in run.of("call.received")} == {200}
    assert run.of("call.sent")[0]["request"]["url"].endswith(DIALECTS[family][1])
    assert len(run.of("call.text")) > len(run.of("call.ended"))
    assert min(run.result["usage"]["input_tokens"], run.result["usage"]["output_tokens"]) > 0
    assert run.of("attempt.answered")[0]["shape"]
    # Ollama ignores the schema in this dialect, so the model is on its own, and it is a weak one.
    if family == "anthropic" and run.result["status"] == "invalid":
        assert run.result["output"] is None
    else:
        assert run.result["status"] == "passed"
        answer = json.loads(run.result["output"])
        assert answer["mood"] in ("happy", "angry")
        assert isinstance(answer["urgent"], bool)


@pytest.mark.parametrize("family", ["ollama", "openai-compatible", "openai-responses"])
def test_what_the_server_cannot_enforce_is_corrected_and_never_passes(workspace, family):
    impossible = MOOD | {"not": {"required": ["mood"]}}
    run = workspace.run(family, {"output_schema": impossible})
    assert [event["status"] for event in run.of("call.received")] == [200, 200, 200]
    assert run.result["status"] == "invalid"


@each_dialect
def test_a_tool_is_called_and_its_result_goes_back(workspace, family):
    implementation = {"type": "llm_prompt", "prompt": "Track it.", "model": {"provider": "scripted"}}
    workspace.write("skills/track.yaml", {"category": "capability", "implementation": implementation})
    workspace.write("replies/main.yaml", {"track": "It is in Oban."})
    run = workspace.run(family, {"skills": ["track"], "output_schema": None}, name=ollama_server.CALLER)
    assert [event["name"] for event in run.of("tool.started")] == ["track"]
    assert {event["status"] for event in run.of("call.received")} == {200}
    assert "It is in Oban." in run.of("call.sent")[-1]["request"]["body"]
    assert run.result["status"] == "passed"


@each_dialect
def test_a_reply_that_is_cut_off_is_truncated(workspace, family):
    run = workspace.run(family, max_tokens=2)
    assert [event["end"]["reply"]["finish"] for event in run.of("call.ended")] == ["truncated"]
    assert run.result["status"] == "invalid"


@each_dialect
def test_an_unknown_model_is_named(workspace, family):
    run = workspace.run(family, name="absent")
    assert run.result["status"] == "failed"
    assert "model 'absent' not found" in run.result["error"]


def test_a_prompt_that_does_not_fit_is_refused_and_not_cut(workspace):
    run = workspace.run("ollama", text=REVIEW * 200, options={"num_ctx": 256})
    assert run.result["status"] == "failed"
    assert "num_ctx" in run.result["error"]
