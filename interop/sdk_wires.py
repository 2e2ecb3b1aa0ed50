"""Five wire formats as their official client libraries define them.

Each format checks a request against the library's request types, and against the rules that its
service is reported to have besides. It builds its reply from the library's response types.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import ollama
from anthropic import types as claude
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from ollama._types import ChatRequest
from openai.types import chat, responses
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, TypeAdapter

from sdk_types import mismatches

Json = dict[str, Any]
THOUGHT = "Let me think."


@dataclass
class Said:
    """What the model says: text, or the arguments of a call of `tool`."""

    text: str
    tool: str | None = None


@dataclass
class Wire:
    base_path: str
    faults: Callable[[Json], Iterator[str]]
    reply: Callable[[Json, Said, str], list[str]]


def events(kind: Any, bodies: list[Json]) -> list[str]:
    """Server-sent events, each of which has been through the library's type `kind`."""
    adapter = TypeAdapter(kind)
    lines = []
    for body in bodies:
        event = adapter.validate_python(body, extra="forbid")
        name = f"event: {body['type']}\n" if "type" in body else ""
        lines.append(f"{name}data: {event.model_dump_json(by_alias=True, exclude_unset=True)}\n\n")
    return lines


def seal(*bound: object) -> str:
    """A signature that holds only while what it is bound to stays the same."""
    return base64.b64encode(hashlib.sha256(json.dumps(bound).encode()).hexdigest()[:12].encode()).decode()


def chat_faults(body: Json) -> Iterator[str]:
    return mismatches(body, CompletionCreateParamsStreaming)


def chat_reply(body: Json, said: Said, call_id: str) -> list[str]:
    function = {"name": said.tool, "arguments": said.text}
    call = {"index": 0, "id": call_id, "type": "function", "function": function}
    delta: Json = {"tool_calls": [call]} if said.tool else {"content": said.text}
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
    finish = "tool_calls" if said.tool else "stop"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": usage},
    ]
    return [*events(chat.ChatCompletionChunk, [head | chunk for chunk in chunks]), "data: [DONE]\n\n"]


def responses_faults(body: Json) -> Iterator[str]:
    yield from mismatches(body, ResponseCreateParamsStreaming)
    if body["store"]:
        yield "the response would be stored"
    signature = seal(body.get("instructions"), body.get("tools"))
    for before, item in zip(body["input"], body["input"][1:], strict=False):
        if item["type"] == "function_call" and before.get("encrypted_content") != signature:
            yield "a call lacks its reasoning, or the prefix of that has changed"


def responses_reply(body: Json, said: Said, call_id: str) -> list[str]:
    thought = {
        "type": "reasoning",
        "id": f"rs_{call_id}",
        "summary": [{"type": "summary_text", "text": THOUGHT}],
        "encrypted_content": seal(body.get("instructions"), body.get("tools")),
    }
    item: Json
    if said.tool:
        item = {"type": "function_call", "call_id": call_id, "name": said.tool, "arguments": said.text}
        start: Json = {"arguments": ""}
        delta: Json = {"type": "response.function_call_arguments.delta"}
    else:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}
        start = {"content": []}
        delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
    item |= {"id": f"item_{call_id}", "status": "completed"}
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 80, "cache_write_tokens": 0},
        "output_tokens": 10,
        "output_tokens_details": {"reasoning_tokens": 4},
        "total_tokens": 110,
    }
    head = {"id": "r", "object": "response", "created_at": 1, "model": body["model"], "error": None}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    summary = {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": THOUGHT}
    whole = head | {"status": "completed", "output": [thought, item], "usage": usage}
    bodies: list[Json] = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": thought | {"summary": []}},
        summary | {"output_index": 0, "item_id": thought["id"]},
        {"type": "response.output_item.done", "output_index": 0, "item": thought},
        {"type": "response.output_item.added", "output_index": 1, "item": item | start},
        delta | {"output_index": 1, "item_id": item["id"], "delta": said.text},
        {"type": "response.output_item.done", "output_index": 1, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    numbered = [event | {"sequence_number": number} for number, event in enumerate(bodies)]
    return events(responses.ResponseStreamEvent, numbered)


def claude_faults(body: Json) -> Iterator[str]:
    yield from mismatches(body, MessageCreateParamsStreaming)
    signature = seal(body.get("system"), body.get("tools"))
    for message in body["messages"]:
        blocks = message["content"]
        if blocks[-1]["type"] == "tool_use" and blocks[0].get("signature") != signature:
            yield "a call lacks its thinking, or the system prompt or tools have changed"


def claude_reply(body: Json, said: Said, call_id: str) -> list[str]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": said.text}
    if said.tool:
        block = {"type": "tool_use", "id": call_id, "name": said.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": said.text}
    usage = {"input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    shown = THOUGHT if body["thinking"].get("display") == "summarized" else ""
    signed = {"type": "signature_delta", "signature": seal(body.get("system"), body.get("tools"))}
    stop = {"stop_reason": "tool_use" if said.tool else "end_turn"}
    bodies: list[Json] = [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": shown}},
        {"type": "content_block_delta", "index": 0, "delta": signed},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": block},
        {"type": "content_block_delta", "index": 1, "delta": delta},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]
    return events(claude.RawMessageStreamEvent, bodies)


class GeminiRequest(BaseModel, extra="forbid"):
    """The library has a type for each field of the body, but none for the whole."""

    contents: list[gemini.Content]
    generationConfig: gemini.GenerationConfig
    systemInstruction: gemini.Content | None = None
    tools: list[gemini.Tool] | None = None


def gemini_faults(body: Json) -> Iterator[str]:
    for content in GeminiRequest.model_validate_json(json.dumps(body)).contents:
        parts = content.parts or []
        if len({part.function_response is None for part in parts}) != 1:
            yield "a turn is empty, or holds something beside function responses"
        if any(part.function_call and part.thought_signature != b"signed" for part in parts):
            yield "a call lacks its signature"


def gemini_reply(body: Json, said: Said, call_id: str) -> list[str]:
    part: Json = {"text": said.text}
    if said.tool:
        call = {"id": call_id, "name": said.tool, "args": json.loads(said.text)}
        part = {"function_call": call, "thought_signature": b"signed"}
    shown = THOUGHT if body["generationConfig"]["thinkingConfig"]["includeThoughts"] else ""
    bodies: list[Json] = [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": shown, "thought": True}]}}]},
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finish_reason": "STOP"}],
            "usage_metadata": {"prompt_token_count": 100, "candidates_token_count": 10},
        },
    ]
    return events(gemini.GenerateContentResponse, bodies)


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def ollama_faults(body: Json) -> Iterator[str]:
    """The library lacks four fields that the server has: `truncate`, `shift` and the ids of calls."""
    ChatRequest.model_validate(without(body, "truncate", "shift"), extra="forbid")
    ollama.Options.model_validate(body["options"], extra="forbid")
    for message in body["messages"]:
        calls = [without(call, "id") for call in message.get("tool_calls", [])]
        known = without(message, "tool_call_id") | {"tool_calls": calls}
        ollama.Message.model_validate(known, extra="forbid")
    return iter(())


def ollama_reply(body: Json, said: Said, call_id: str) -> list[str]:
    message = ollama.Message(role="assistant", thinking=THOUGHT, content="" if said.tool else said.text)
    if said.tool:
        function = ollama.Message.ToolCall.Function(name=said.tool, arguments=json.loads(said.text))
        message.tool_calls = [ollama.Message.ToolCall(function=function)]
    nothing = ollama.Message(role="assistant", content="")
    chunks = [
        ollama.ChatResponse(model=body["model"], message=message, done=False),
        ollama.ChatResponse(
            message=nothing, done=True, done_reason="stop", prompt_eval_count=100, eval_count=10
        ),
    ]
    return [chunk.model_dump_json(exclude_none=True) + "\n" for chunk in chunks]


WIRES = {
    "openai-compatible": Wire("/v1", chat_faults, chat_reply),
    "openai-responses": Wire("/v1", responses_faults, responses_reply),
    "anthropic": Wire("", claude_faults, claude_reply),
    "google": Wire("", gemini_faults, gemini_reply),
    "ollama": Wire("", ollama_faults, ollama_reply),
}
