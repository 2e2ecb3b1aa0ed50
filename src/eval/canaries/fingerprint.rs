//! A hash of all that a canary's verdict depends on, and not of where any of it is written.
//!
//! Fingerprints are stored, so what goes into them is spelled out here as JSON. Each struct is
//! taken apart in full, so that a new field cannot be forgotten.

use serde_json::{Value, json};

use super::pairing::Pairing;
use crate::run::Overrides;
use crate::text::fingerprint;
use crate::tools::{CommandSpec, OutputParse, Program, Transport};
use crate::workspace::{Access, Agent, Implementation, ModelSettings, Skill, Strategy};

impl Pairing<'_> {
    /// Covers all but the files of the check's programs, which `files` adds.
    pub fn fingerprint(&self) -> String {
        let Self {
            canary,
            topology,
            binding,
            agent,
        } = self;
        let skills: Vec<Value> = binding
            .skill
            .walk()
            .into_iter()
            .map(|part| skill(part, agent))
            .collect();
        let all = json!({
            "topology": topology.name,
            "binding": [binding.trigger, binding.scope, binding.mode, binding.config],
            "sample": [agent.id, canary.content, canary.request, canary.sources],
            "skills": skills,
            "environment": Overrides::new(None, None),
        });
        fingerprint(all.to_string())
    }
}

fn skill(skill: &Skill, agent: &Agent) -> Value {
    let implementation = match &skill.implementation {
        // A prompt skill fills in its model from its agent's.
        Implementation::Prompt { prompt, model: own } => {
            json!({"prompt": [prompt, model(own), model(&agent.model)]})
        }
        Implementation::Mcp {
            server,
            tool,
            arguments,
            access,
            effects,
        } => {
            let server = json!([server.id, transport(&server.transport)]);
            json!({"mcp": [server, tool, arguments, access_name(*access), effects]})
        }
        Implementation::Command {
            command: spec,
            access,
            effects,
        } => json!({"command": [command(spec), access_name(*access), effects]}),
        Implementation::Composed { parts, strategy } => match strategy {
            Strategy::Consensus => json!({"consensus": parts.len()}),
            Strategy::Sequential => json!({"sequential": parts.len()}),
        },
        Implementation::Unsupported(reason) => json!({"unsupported": reason}),
    };
    json!([
        skill.id,
        skill.is_decision,
        skill.inputs,
        skill.outputs,
        implementation
    ])
}

fn model(settings: &ModelSettings) -> Value {
    let ModelSettings {
        provider,
        name,
        temperature,
        max_tokens,
        tool_provider,
        tool_model,
        options,
    } = settings;
    json!([
        provider,
        name,
        temperature,
        max_tokens,
        tool_provider,
        tool_model,
        options
    ])
}

fn transport(transport: &Transport) -> Value {
    match transport {
        Transport::Stdio(child) => program(child),
        Transport::Http { endpoint, headers } => json!([endpoint, headers]),
    }
}

fn command(spec: &CommandSpec) -> Value {
    let CommandSpec {
        program: child,
        timeout,
        max_output_bytes,
        parse,
    } = spec;
    let parse = match parse {
        OutputParse::Text => "text",
        OutputParse::Json => "json",
        OutputParse::Lines => "lines",
    };
    json!([
        program(child),
        timeout.as_secs_f64(),
        max_output_bytes,
        parse
    ])
}

fn program(program: &Program) -> Value {
    let Program { argv, cwd, env } = program;
    json!([argv, cwd.to_string_lossy(), env])
}

fn access_name(access: Access) -> &'static str {
    match access {
        Access::Allowed => "allowed",
        Access::NeedsApproval => "needs approval",
        Access::IfHintedRead => "if hinted read",
        Access::Denied => "denied",
    }
}
