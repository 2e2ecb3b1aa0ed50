//! Keeps the manual true.

use std::fs;
use std::path::{Path, PathBuf};

use gatewatch::scaffold::demo;
use gatewatch::tui::keys::KEYS;
use regex::Regex;

use crate::inspector::demo_lab;
use crate::support::imports;
use crate::support::lab::Lab;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn page(name: &str) -> String {
    fs::read_to_string(in_repository("docs").join(name)).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = in_repository("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let markdown = docs
        .chain([in_repository("README.md")])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    markdown
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

#[test]
fn the_key_tables_are_the_programs() {
    let mut tables = "## Keys\n".to_owned();
    for (group, keys) in KEYS {
        tables += &format!("\n| {group} | |\n|---|---|\n");
        for key in *keys {
            tables += &format!(
                "| `{}` | {} |\n",
                key.names().collect::<Vec<_>>().join("` `"),
                key.help
            );
        }
    }
    assert!(
        page("inspector.md").contains(&format!("{tables}\n")),
        "docs/inspector.md should hold:\n{tables}"
    );
}

#[test]
fn every_command_is_listed_and_every_one_that_is_named_exists_with_its_flags() {
    let lab = Lab::new();
    let help = lab.gatewatch(&["--help"]).out;
    let commands = captures(r"(?m)^  ([a-z]+)  ", &help);
    for command in commands.iter().filter(|command| **command != "help") {
        assert!(
            page("commands.md").contains(&format!("| `gatewatch {command}")),
            "{command} is not listed"
        );
    }
    for (path, text) in pages() {
        let blocks = captures(r"(?s)```sh\n(.*?)```", &text);
        let typed = blocks
            .iter()
            .flat_map(|block| captures(r"(?m)^gatewatch ([^&#>|\n]+)", block));
        for line in typed.chain(captures(r"`gatewatch ([^`]+)`", &text)) {
            let first = line.split_whitespace().next().unwrap();
            let is_a_command = commands.contains(&first);
            assert!(
                is_a_command || first == "my-swarm" || !first.starts_with(char::is_lowercase),
                "{path:?}: {line}"
            );
            let help = if is_a_command {
                lab.gatewatch(&[first, "--help"]).out
            } else {
                help.clone()
            };
            for flag in captures(r"(?:^|[ \[])(--[a-z-]+)", line) {
                assert!(help.contains(flag), "{path:?}: `{line}` has no {flag}");
            }
        }
    }
}

#[test]
fn the_tutorials_commands_succeed() {
    let (lab, tutorial) = (Lab::new(), page("tutorial.md"));
    let lines: Vec<&str> = captures(r"(?s)```sh\n(.*?)```", &tutorial)
        .into_iter()
        .flat_map(str::lines)
        .collect();
    assert!(lines.len() > 5);
    for line in lines {
        let words = shell_words::split(line).unwrap();
        let finished = lab.gatewatch(&words[1..].iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(finished.code, 0, "{line}: {finished:#?}");
    }
}

#[test]
fn the_readmes_trace_is_the_demos() {
    let lab = demo_lab();
    lab.gatewatch(&["run", ".", demo::TOPOLOGY, "-i", demo::INPUT]);
    let trace = lab.gatewatch(&["trace", ".", "last", "40%"]).out;
    let readme = fs::read_to_string(in_repository("README.md")).unwrap();
    let excerpt = captures(r"(?s)```console\n.*?…\n(.*?)…", &readme)[0];
    assert!(trace.contains(excerpt), "README.md should quote:\n{trace}");
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        for link in captures(r"\]\(([^):]+)\)", &text) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            assert!(target.exists(), "{path:?}: {link}");
            if !anchor.is_empty() {
                let text = fs::read_to_string(target)
                    .unwrap()
                    .to_lowercase()
                    .replace(',', "");
                assert!(
                    captures(r"(?m)^#+ (.*)", &text)
                        .iter()
                        .any(|heading| heading.replace(' ', "-") == anchor),
                    "{path:?}: {link}"
                );
            }
        }
    }
}

#[test]
fn modules_depend_one_way_as_the_architecture_page_says() {
    let architecture = page("architecture.md");
    let rows = captures(
        r"(?m)^\| (`[^|]*) \|",
        architecture.split("\n## ").next().unwrap(),
    );
    let level = |module: &str| {
        rows.iter()
            .position(|row| row.contains(&format!("`{module}`")))
            .unwrap_or_else(|| panic!("{module} is not listed"))
    };
    for file in imports::source_files() {
        // `lib.rs` only declares the modules, and `main.rs` only calls one.
        let Some(module) = file.module.first() else {
            continue;
        };
        for path in &file.uses {
            let used = &path[0];
            assert!(
                used == module || level(used) < level(module),
                "{} uses {}",
                file.path.display(),
                path.join("::")
            );
        }
    }
}

#[test]
fn completions_name_the_commands() {
    let script = Lab::new().gatewatch(&["completions", "bash"]).out;
    assert!(script.contains("recheck") && script.contains("--require-verified"));
}
