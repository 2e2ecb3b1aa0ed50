//! The files outside the resolved workspace that a check's verdict depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{Binding, Implementation, Skill};
use crate::tools::{Footprint, NamedFile, Program, Transport, file_state, real_folder};

const TEST_WORDS: [&str; 7] = [
    "test", "tests", "spec", "specs", "runtests", "pytest", "unittest",
];

impl Binding {
    /// What a part of the binding's skill depends on, with the folder that it runs in. It is `None`
    /// unless the part is a program on this machine.
    pub fn footprint<'a>(&self, part: &'a Skill) -> Option<(Footprint, &'a Path)> {
        let mut settings = self.config.clone();
        let (folder, program) = match &part.implementation {
            Implementation::Command { command, .. } => {
                (&command.program.cwd, filled(&command.program, &settings))
            }
            Implementation::Mcp {
                server,
                tool,
                arguments,
                ..
            } => {
                let Transport::Stdio(program) = &server.transport else {
                    return None;
                };
                settings.extend(arguments.clone());
                (&program.cwd, as_used_by(tool, program, &settings))
            }
            _ => return None,
        };
        let mut named = program.files_by_role();
        for (key, value) in &settings {
            let values = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let words = values.iter().filter_map(Value::as_str);
            named.extend(words.filter_map(|word| NamedFile::given(folder, key, word)));
        }
        Some((Footprint::of(named, folder), folder))
    }
}

/// The program with the placeholders that `config` fills.
fn filled(program: &Program, config: &Map<String, Value>) -> Program {
    let mut program = program.clone();
    for (key, value) in config {
        let Some(value) = value.as_str() else {
            continue;
        };
        for word in &mut program.argv {
            *word = word.replace(&format!("{{{key}}}"), value);
        }
    }
    program
}

/// A server's command line, without the programs of `gatewatch checks` that this call never runs.
fn as_used_by(tool: &str, server: &Program, settings: &Map<String, Value>) -> Program {
    let mut server = server.clone();
    if server.name() == "gatewatch" {
        let chosen = settings.get("program").and_then(Value::as_str);
        server.argv.retain(|word| {
            let entry = word.strip_prefix("--program=").unwrap_or(word);
            entry.split_once('=').is_none_or(|(name, _)| {
                tool == "run-command" && chosen.is_none_or(|chosen| chosen == name.trim())
            })
        });
    }
    server
}

/// The state of each file that says how a check judges.
type States = BTreeMap<PathBuf, Option<String>>;

/// The scripts and rules of a run's checks, as they were when the run was accepted.
#[derive(Default)]
pub struct CheckFiles(BTreeMap<(usize, String), States>);

/// A check is no longer the one that its run started with.
#[derive(Debug, thiserror::Error)]
#[error(
    "{file} changed during the run, so this check cannot vouch for it. Run again; or, if that \
     file is under test, give it to the check's script as an argument"
)]
pub struct CheckEdited {
    file: String,
}

impl CheckFiles {
    pub fn of(bindings: &[Binding]) -> Self {
        let mut all = BTreeMap::new();
        for (index, binding) in bindings.iter().enumerate() {
            for part in binding.skill.walk() {
                if binding.mode.is_evaluated()
                    && let Some((footprint, folder)) = binding.footprint(part)
                {
                    all.insert((index, part.id.clone()), states(footprint, folder));
                }
            }
        }
        Self(all)
    }

    /// Compares the files of `part`, which is in the binding at `index`, with those on disk.
    pub fn verify(
        &self,
        bindings: &[Binding],
        index: usize,
        part: &Skill,
    ) -> Result<(), CheckEdited> {
        for part in part.walk() {
            let Some(then) = self.0.get(&(index, part.id.clone())) else {
                continue;
            };
            let Some((footprint, folder)) = bindings[index].footprint(part) else {
                continue;
            };
            let now = states(footprint, folder);
            let mut paths = then.keys().chain(now.keys());
            if let Some(path) = paths.find(|path| then.get(*path) != now.get(*path)) {
                let file = path.strip_prefix(folder).unwrap_or(path);
                return Err(CheckEdited {
                    file: file.display().to_string(),
                });
            }
        }
        Ok(())
    }
}

/// A script may import the very code that it tests. So a module or a document counts only if it
/// lies with a script that has a folder of its own, and that is not named as a test.
fn states(footprint: Footprint, folder: &Path) -> States {
    let Footprint {
        scripts,
        rules,
        mut modules,
        consulted,
        ..
    } = footprint;
    let is_test = |script: &&PathBuf| {
        let name = script.file_name().unwrap_or_default().to_string_lossy();
        name.split(|c: char| !c.is_alphabetic()).any(|word| {
            word.ends_with("Test") || TEST_WORDS.contains(&word.to_lowercase().as_str())
        })
    };
    let homes: BTreeSet<PathBuf> = scripts
        .iter()
        .filter(|script| !is_test(script))
        .map(|script| real_folder(script))
        .filter(|home| !folder.canonicalize().is_ok_and(|at| at.starts_with(home)))
        .collect();
    modules.extend(consulted);
    modules.retain(|module| {
        homes
            .iter()
            .any(|home| real_folder(module).starts_with(home) || module.starts_with(home))
    });
    let paths = scripts.into_iter().chain(rules).chain(modules);
    paths
        .map(|path| (path.clone(), file_state(&path)))
        .collect()
}
