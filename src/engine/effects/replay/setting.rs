//! The part of a tool call's key that comes from the workspace.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::tools::{OutputParse, Program, Transport};
use crate::workspace::Implementation;

/// What decides a program's result besides its arguments. Moving the workspace does not change it.
pub fn program_setting(implementation: &Implementation, folder: &Path) -> Option<String> {
    match implementation {
        Implementation::Command { command, .. } => {
            let parse = match command.parse {
                OutputParse::Text => "Text",
                OutputParse::Json => "Json",
                OutputParse::Lines => "Lines",
            };
            Some(format!(
                "{} {parse}",
                process_setting(&command.program, folder)
            ))
        }
        Implementation::Mcp { server, .. } => Some(match &server.transport {
            Transport::Stdio(program) => process_setting(program, folder),
            Transport::Http { endpoint, headers } => format!("{endpoint} {}", spelled_map(headers)),
        }),
        _ => None,
    }
}

fn process_setting(program: &Program, folder: &Path) -> String {
    let argv: Vec<String> = program.argv.iter().map(|word| quoted(word)).collect();
    let cwd = program.cwd.strip_prefix(folder).unwrap_or(&program.cwd);
    format!(
        "[{}] {} {}",
        argv.join(", "),
        quoted(&cwd.to_string_lossy()),
        spelled_map(&program.env)
    )
}

fn spelled_map(map: &BTreeMap<String, String>) -> String {
    let entry = |(name, value): (&String, &String)| format!("{}: {}", quoted(name), quoted(value));
    format!(
        "{{{}}}",
        map.iter().map(entry).collect::<Vec<_>>().join(", ")
    )
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
