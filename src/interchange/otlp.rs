//! A run as an OpenTelemetry trace, by the GenAI semantic conventions. It holds verdicts and
//! errors, and no prompt or reply.

use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{
    AnyValue, ArrayValue, InstrumentationScope, KeyValue,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::{Event, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{self as trace, ResourceSpans, ScopeSpans, TracesData};
use sha2::{Digest, Sha256};

use super::exchange::response_model;
use crate::model::Finish;
use crate::report::trace as trace_values;
use crate::report::tree::{ShapeNode, TaskNode, ToolNode, VerdictNode};
use crate::run::{
    Call, Check, Owner, ReplySource, Run, Status, Task, TaskState, TimeSpan, ToolUse,
};

/// On the wire, and as JSON, this is also an `ExportTraceServiceRequest`.
pub fn trace(run: &Run) -> TracesData {
    let tracer = Tracer { run };
    let mut spans = vec![tracer.workflow()];
    spans.extend(run.tasks.iter().map(|task| tracer.task(task)));
    spans.extend(run.calls.iter().map(|call| tracer.call(call)));
    spans.extend(run.tools.iter().map(|tool| tracer.tool(tool)));
    spans.extend(run.checks.iter().map(|check| tracer.check(check)));
    let (name, version) = (env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let scope = InstrumentationScope {
        name: name.to_owned(),
        version: version.to_owned(),
        ..Default::default()
    };
    let attributes = vec![text("service.name", name), text("service.version", version)];
    TracesData {
        resource_spans: vec![ResourceSpans {
            resource: Some(Resource {
                attributes,
                ..Resource::default()
            }),
            scope_spans: vec![ScopeSpans {
                scope: Some(scope),
                spans,
                ..ScopeSpans::default()
            }],
            ..ResourceSpans::default()
        }],
    }
}

/// A kind of span, and its number among its kind.
type SpanKey = (&'static str, usize);
const WORKFLOW: SpanKey = ("run", 0);

struct Tracer<'a> {
    run: &'a Run,
}

impl Tracer<'_> {
    fn workflow(&self) -> trace::Span {
        let run = self.run;
        let whole = TimeSpan {
            start_us: 0,
            end_us: None,
        };
        let mut span = self.operation(
            "invoke_workflow",
            &run.header.topology,
            WORKFLOW,
            None,
            whole,
        );
        span.attributes
            .push(text("gen_ai.workflow.name", &run.header.topology));
        span.attributes
            .push(text("gatewatch.run.id", &run.header.run_id));
        if trace_values::Tracer::can_trace(run) {
            let unsourced = trace_values::unsourced_in_answer(run).len() as u64;
            span.attributes
                .push(number("gatewatch.unsourced_values", unsourced));
        }
        if let Some(end) = &run.summary {
            conclude(&mut span, end.status, end.error.as_deref());
        }
        span
    }

    fn task(&self, task: &Task) -> trace::Span {
        let node = TaskNode::new(self.run, task);
        let start = &task.start;
        let parent = start
            .parent
            .map_or(WORKFLOW, |parent| ("task", parent.index()));
        let mut span = self.operation(
            "invoke_agent",
            &start.agent,
            ("task", start.task.index()),
            Some(parent),
            task.span,
        );
        span.attributes.extend([
            text("gen_ai.agent.name", &start.agent),
            text("gatewatch.task", node.path().as_str()),
            number("gatewatch.attempts", task.attempts.len() as u64),
        ]);
        if let Some(agent) = self.run.header.snapshot.agent(&start.agent) {
            span.attributes.extend(model(&agent.provider, &agent.model));
        }
        for attempt in node.attempts() {
            if let (Some(answer), Some(shape)) = (attempt.record.answer, attempt.shape()) {
                let headlines: Vec<String> = shape
                    .findings()
                    .map(|finding| finding.headline().into_string())
                    .collect();
                span.events.push(self.evaluation(
                    self.run.calls[answer].span,
                    ShapeNode::NAME,
                    shape.state().words,
                    &headlines.join("; "),
                ));
            }
        }
        match task.state {
            TaskState::Ended(status) => conclude(&mut span, status, task.error.as_deref()),
            TaskState::Skipped => span
                .attributes
                .push(text("gatewatch.status", node.state().words)),
            TaskState::Waiting | TaskState::Running => {}
        }
        span
    }

    fn call(&self, call: &Call) -> trace::Span {
        let (start, reply) = (&call.start, &call.reply);
        let mut span = self.operation(
            "chat",
            &start.model,
            ("call", start.call.index()),
            Some(parent(start.owner)),
            call.span,
        );
        span.attributes.extend(model(&start.provider, &start.model));
        span.attributes
            .push(text("gatewatch.speaker", &start.speaker));
        if let Some(attempt) = start.owner.attempt {
            span.attributes
                .push(number("gatewatch.attempt", attempt as u64));
        }
        let url = call
            .exchanges
            .last()
            .and_then(|exchange| url::Url::parse(&exchange.request.url).ok());
        if let Some((host, port)) = url
            .as_ref()
            .and_then(|url| url.host_str().zip(url.port_or_known_default()))
        {
            span.set_kind(SpanKind::Client);
            span.attributes.extend([
                text("server.address", host),
                number("server.port", port.into()),
            ]);
        }
        if let Some(exchange) = call.exchanges.last() {
            if exchange.request.is_streamed {
                span.attributes
                    .push(attribute("gen_ai.request.stream", Value::BoolValue(true)));
            }
            if exchange.request.asks_for_json {
                span.attributes.push(text("gen_ai.output.type", "json"));
            }
            if let Some(model) = response_model(exchange) {
                span.attributes.push(text("gen_ai.response.model", &model));
            }
        }
        match start.source {
            // Only billed tokens are counted, so that a sum over traces is right.
            ReplySource::Live if call.replied => span.attributes.extend([
                number("gen_ai.usage.input_tokens", reply.usage.input_tokens),
                number("gen_ai.usage.output_tokens", reply.usage.output_tokens),
                number(
                    "gen_ai.usage.cache_read.input_tokens",
                    reply.usage.cached_tokens,
                ),
            ]),
            ReplySource::Live => {}
            ReplySource::Replayed => span.attributes.push(text("gatewatch.source", "replayed")),
            ReplySource::Typed => span.attributes.push(text("gatewatch.source", "typed")),
        }
        if call.replied {
            let reason = match reply.finish {
                Finish::Complete if reply.tool_calls.is_empty() => "stop",
                Finish::Complete => "tool_call",
                Finish::Truncated => "length",
                Finish::Refused => "content_filter",
            };
            let values = vec![AnyValue {
                value: Some(Value::StringValue(reason.to_owned())),
            }];
            span.attributes.push(attribute(
                "gen_ai.response.finish_reasons",
                Value::ArrayValue(ArrayValue { values }),
            ));
        }
        if let Some(error) = &call.error {
            fail(&mut span, "model_error", error);
        }
        span
    }

    fn tool(&self, tool: &ToolUse) -> trace::Span {
        let start = &tool.start;
        let mut span = self.operation(
            "execute_tool",
            &start.name,
            ("tool", start.tool.index()),
            Some(parent(start.owner)),
            tool.span,
        );
        span.attributes.extend([
            text("gen_ai.tool.name", &start.name),
            text("gen_ai.tool.type", "function"),
        ]);
        if let Some(error) = ToolNode::new(tool).error() {
            fail(&mut span, "tool_error", error.as_str());
        }
        span
    }

    fn check(&self, check: &Check) -> trace::Span {
        let (start, binding) = (&check.start, self.run.binding_of(check));
        let mut span = self.span(
            format!("check {}", start.skill),
            ("check", start.check.index()),
            Some(parent(start.owner)),
            check.span,
        );
        span.attributes.extend([
            text("gatewatch.trigger", binding.trigger.name()),
            text("gatewatch.mode", binding.mode.name()),
        ]);
        if let Some(verdict) = &check.verdict {
            span.events.push(self.evaluation(
                check.span,
                &start.skill,
                VerdictNode::new(verdict).state().words,
                &verdict.reasoning,
            ));
            if !verdict.outcome.is_usable() {
                fail(&mut span, "no_verdict", &verdict.reasoning);
            }
        }
        span
    }

    fn operation(
        &self,
        operation: &str,
        subject: &str,
        key: SpanKey,
        parent: Option<SpanKey>,
        time: TimeSpan,
    ) -> trace::Span {
        let span = self.span(
            format!("{operation} {subject}").trim_end().to_owned(),
            key,
            parent,
            time,
        );
        trace::Span {
            attributes: vec![text("gen_ai.operation.name", operation)],
            ..span
        }
    }

    fn span(
        &self,
        name: String,
        key: SpanKey,
        parent: Option<SpanKey>,
        time: TimeSpan,
    ) -> trace::Span {
        let time = time.until(self.run.elapsed_us);
        trace::Span {
            trace_id: self.id(("trace", 0), 16),
            span_id: self.id(key, 8),
            parent_span_id: parent.map(|parent| self.id(parent, 8)).unwrap_or_default(),
            name,
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: self.nanoseconds(time.start),
            end_time_unix_nano: self.nanoseconds(time.end),
            ..trace::Span::default()
        }
    }

    fn evaluation(&self, after: TimeSpan, name: &str, label: &str, explanation: &str) -> Event {
        Event {
            time_unix_nano: self.nanoseconds(after.until(self.run.elapsed_us).end),
            name: "gen_ai.evaluation.result".to_owned(),
            attributes: vec![
                text("gen_ai.evaluation.name", name),
                text("gen_ai.evaluation.score.label", label),
                text("gen_ai.evaluation.explanation", explanation),
            ],
            ..Event::default()
        }
    }

    /// An id is the same at every export, so that a run posted twice is one trace.
    fn id(&self, (kind, number): SpanKey, bytes: usize) -> Vec<u8> {
        Sha256::digest(format!("{} {kind} {number}", self.run.header.run_id))[..bytes].to_vec()
    }

    fn nanoseconds(&self, at_us: u64) -> u64 {
        let started_us = self
            .run
            .header
            .started_ms
            .unsigned_abs()
            .saturating_mul(1000);
        started_us.saturating_add(at_us).saturating_mul(1000)
    }
}

fn parent(owner: Owner) -> SpanKey {
    match (owner.for_check, owner.for_tool) {
        (Some(check), _) => ("check", check.index()),
        (None, Some(tool)) => ("tool", tool.index()),
        (None, None) => ("task", owner.task.index()),
    }
}

fn model(provider: &str, name: &str) -> [KeyValue; 2] {
    let known_as = match provider {
        "google" => "gcp.gemini",
        "mistral" => "mistral_ai",
        "xai" => "x_ai",
        other => other,
    };
    [
        text("gen_ai.provider.name", known_as),
        text("gen_ai.request.model", name),
    ]
}

/// Whatever did not pass is an error, so that no dashboard shows it as green.
fn conclude(span: &mut trace::Span, status: Status, error: Option<&str>) {
    span.attributes
        .push(text("gatewatch.status", status.name()));
    if status != Status::Passed {
        fail(span, status.name(), error.unwrap_or(status.name()));
    }
}

fn fail(span: &mut trace::Span, kind: &str, message: &str) {
    span.attributes.push(text("error.type", kind));
    span.status = Some(trace::Status {
        code: StatusCode::Error.into(),
        message: message.to_owned(),
    });
}

fn attribute(key: &str, value: Value) -> KeyValue {
    KeyValue {
        key: key.to_owned(),
        value: Some(AnyValue { value: Some(value) }),
        ..KeyValue::default()
    }
}

fn text(key: &str, value: &str) -> KeyValue {
    attribute(key, Value::StringValue(value.to_owned()))
}

fn number(key: &str, value: u64) -> KeyValue {
    attribute(key, Value::IntValue(value.try_into().unwrap_or(i64::MAX)))
}
