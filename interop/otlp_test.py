"""OpenTelemetry's own protobuf definitions decode the trace that gatewatch posts and prints."""

import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

DEMO = Path(__file__).parent.parent / "demo-workspace"


class Collector(HTTPServer):
    """Takes OTLP/HTTP requests on loopback, and answers the first ones with `troubles`."""

    def __init__(self, response: ExportTraceServiceResponse, troubles: tuple[int, ...] = ()) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.response = response
        self.troubles = list(troubles)
        self.path = ""
        self.headers: dict[str, str] = {}
        self.trace = ExportTraceServiceRequest()


class Handler(BaseHTTPRequestHandler):
    server: Collector

    def do_POST(self) -> None:
        self.server.path, self.server.headers = self.path, dict(self.headers)
        self.server.trace.ParseFromString(self.rfile.read(int(self.headers["content-length"])))
        body = self.server.response.SerializeToString()
        self.send_response(self.server.troubles.pop(0) if self.server.troubles else 200)
        self.send_header("retry-after", "0")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def result(gatewatch: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Any:
    """What `run --json` printed for the demo's flagged run, which is now the last one stored."""
    monkeypatch.setenv("GATEWATCH_STATE_DIR", str(tmp_path))
    command = [str(gatewatch), "run", str(DEMO), "failing-claim", "-i", "Did the cache help?", "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def export(gatewatch: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [str(gatewatch), "export", str(DEMO), "--format", "otlp", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def post(gatewatch: Path, collector: Collector) -> subprocess.CompletedProcess[str]:
    with collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        finished = export(gatewatch, "--endpoint", f"http://127.0.0.1:{collector.server_port}")
        collector.shutdown()
        return finished


def attributes(holder: Span | Span.Event) -> dict[str, str | int]:
    return {pair.key: pair.value.string_value or pair.value.int_value for pair in holder.attributes}


def with_base64_ids(fields: dict[str, Any]) -> dict[str, Any]:
    """OTLP's JSON writes ids in hexadecimal, where protobuf's own writes base64."""
    return {
        key: base64.b64encode(bytes.fromhex(value)).decode() if key.endswith("Id") else value
        for key, value in fields.items()
    }


def test_the_posted_and_printed_traces_decode(
    gatewatch: Path, result: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=red%20team")
    collector = Collector(ExportTraceServiceResponse())
    assert post(gatewatch, collector).returncode == 0
    assert (collector.path, collector.headers["x-team"]) == ("/v1/traces", "red team")
    assert collector.headers["content-type"] == "application/x-protobuf"

    spans = collector.trace.resource_spans[0].scope_spans[0].spans
    by_id = {span.span_id: span for span in spans}
    [root] = [span for span in spans if not span.parent_span_id]
    assert (root.name, root.status.code) == ("invoke_workflow failing-claim", Status.STATUS_CODE_ERROR)
    assert len(by_id) == len(spans)
    for span in spans:
        assert (span.trace_id, len(span.trace_id), len(span.span_id)) == (root.trace_id, 16, 8)
        parent = by_id[span.parent_span_id or span.span_id]
        assert parent.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano
        assert span.end_time_unix_nano <= parent.end_time_unix_nano

    chats = [attributes(span) for span in spans if attributes(span).get("gen_ai.operation.name") == "chat"]
    assert len(chats) == result["usage"]["model_calls"]
    assert sum(int(chat["gen_ai.usage.input_tokens"]) for chat in chats) == result["usage"]["input_tokens"]
    labels = {attributes(event)["gen_ai.evaluation.score.label"] for span in spans for event in span.events}
    assert labels == {"pass", "fail"}

    printed = json.loads(export(gatewatch).stdout, object_hook=with_base64_ids)
    assert json_format.ParseDict(printed, ExportTraceServiceRequest()) == collector.trace


@pytest.mark.usefixtures("result")
def test_spans_that_the_collector_refuses_are_an_error(gatewatch: Path) -> None:
    response = ExportTraceServiceResponse()
    response.partial_success.rejected_spans = 2
    response.partial_success.error_message = "too old"
    finished = post(gatewatch, Collector(response))
    assert finished.returncode == 1
    assert "refused 2 of the spans: too old" in finished.stderr


@pytest.mark.usefixtures("result")
@pytest.mark.parametrize(("troubles", "code"), [((503, 429, 502, 504), 0), ((503,) * 5, 1), ((500,), 1)])
def test_only_passing_troubles_are_retried(gatewatch: Path, troubles: tuple[int, ...], code: int) -> None:
    collector = Collector(ExportTraceServiceResponse(), troubles)
    assert (post(gatewatch, collector).returncode, collector.troubles) == (code, [])
