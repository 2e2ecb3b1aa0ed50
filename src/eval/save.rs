//! Keeping an attempt as a canary, and a run as an eval case. No byte of an existing file changes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::gate::Trigger;
use crate::redact::Redactor;
use crate::report::short_id;
use crate::run::{Run, Status, Task, TaskId};
use crate::session::evidence::{judged_results, request, sources};
use crate::session::{ReplayError, attempt_of, ensure_whole};
use crate::workspace::{Workspace, parse_yaml};

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("the run has no such task")]
    UnknownTask,
    #[error("the run has no such binding")]
    UnknownBinding,
    #[error("`{skill}` does not check `{agent}`")]
    OutOfScope { skill: String, agent: String },
    #[error("this attempt gave no answer")]
    NoAnswer,
    #[error("`{skill}` had judged nothing by this attempt")]
    NothingJudged { skill: String },
    #[error(transparent)]
    Run(#[from] ReplayError),
    #[error(transparent)]
    Yaml(#[from] serde_saphyr::ser::Error),
    #[error("cannot write {}: {error}", .path.display())]
    Write { path: PathBuf, error: io::Error },
}

/// Saves what `binding`, an index into the run's snapshot, judges of an attempt.
pub fn save_canary(
    workspace: &Workspace,
    run: &Run,
    task: TaskId,
    attempt: usize,
    binding: usize,
    expect_pass: bool,
) -> Result<PathBuf, SaveError> {
    let task = run.tasks.get(task.index()).ok_or(SaveError::UnknownTask)?;
    let bound = run
        .header
        .snapshot
        .bindings
        .get(binding)
        .ok_or(SaveError::UnknownBinding)?;
    let (topology, agent, skill) = (&run.header.topology, &task.start.agent, &bound.skill);
    if !bound.covers(agent) {
        return Err(SaveError::OutOfScope {
            skill: skill.clone(),
            agent: agent.clone(),
        });
    }
    let expect = if expect_pass { "pass" } else { "fail" };
    let mut canary = json!({
        "kind": "Canary",
        "topology": topology,
        "skill": skill,
        "trigger": bound.trigger,
        "agent": agent,
    });
    if bound.trigger != Trigger::PreInput {
        canary["request"] = request(run, task).into();
    }
    canary["content"] = judged_content(run, task, attempt, binding)?.into();
    // Only an MCP tool or a model can be given sources, and at `pre_input` the agent has none yet.
    if bound.kind != "command"
        && bound.trigger != Trigger::PreInput
        && let Some(sources) = sources(run, task.start.task, Some(attempt))
    {
        canary["sources"] = json!(sources);
    }
    canary["expect"] = expect.into();
    let text = yaml(workspace, canary)?;
    let name = format!("{topology}-{skill}-{expect}");
    first_free(&workspace.root.join("canaries"), &name, |path, _| {
        create(path, &text)
    })
}

fn judged_content(
    run: &Run,
    task: &Task,
    attempt: usize,
    binding: usize,
) -> Result<String, SaveError> {
    let bound = &run.header.snapshot.bindings[binding];
    match bound.trigger {
        Trigger::PreInput => Ok(request(run, task)),
        Trigger::PostOutput => {
            let (_, attempt) = attempt_of(run, task.start.task, attempt)?;
            Ok(run.answer(attempt).ok_or(SaveError::NoAnswer)?.to_owned())
        }
        Trigger::Checkpoint | Trigger::PreSynthesis => {
            let mut checks = task.checks.iter().map(|check| &run.checks[*check]);
            let latest = checks.rfind(|check| {
                check.start.binding == binding && check.start.owner.attempt <= Some(attempt)
            });
            match latest {
                Some(check) => Ok(judged_results(run, check)),
                None => Err(SaveError::NothingJudged {
                    skill: bound.skill.clone(),
                }),
            }
        }
    }
}

/// Adds the run's input to the set `<topology>-saved`, or to a new set if that one cannot be
/// extended by appending. The case expects `passed`, or `rejected` for an input that was refused.
pub fn save_eval_case(workspace: &Workspace, run: &Run) -> Result<PathBuf, SaveError> {
    ensure_whole(run)?;
    let topology = &run.header.topology;
    let expect = match run.status() {
        Some(Status::Rejected) => json!({"status": Status::Rejected}),
        _ => json!({"not_empty": true}),
    };
    let id = format!("run-{}", slug(short_id(&run.header.run_id)));
    let case = json!({"id": id, "input": run.header.input, "expect": expect});
    let entry: String = yaml(workspace, json!([case]))?
        .split_inclusive('\n')
        .map(|line| format!("  {line}"))
        .collect();

    let name = format!("{topology}-saved");
    first_free(&workspace.root.join("evals"), &name, |path, id| {
        if path.exists() {
            return append_case(path, topology, &entry);
        }
        if workspace.evals.iter().any(|set| set.id == id) {
            return Ok(false);
        }
        let head = json!({
            "apiVersion": "swarmkit/v1",
            "kind": "EvalSet",
            "metadata": {"id": id},
            "target": topology,
        });
        let head = yaml(workspace, head).map_err(io::Error::other)?;
        create(path, &format!("{head}cases:\n{entry}"))
    })
}

/// Appends only if the file then says exactly what it said before, and the case. It says whether
/// the file holds the case now.
fn append_case(path: &Path, topology: &str, entry: &str) -> io::Result<bool> {
    let Ok(text) = fs::read_to_string(path) else {
        return Ok(false);
    };
    let (Some(mut set), Some(added)) = (parse_yaml(&text), parse_yaml(entry)) else {
        return Ok(false);
    };
    if set["target"] != topology {
        return Ok(false);
    }
    let Some(cases) = set.get_mut("cases").and_then(Value::as_array_mut) else {
        return Ok(false);
    };
    if cases.iter().any(|case| case["id"] == added[0]["id"]) {
        return Ok(true);
    }
    cases.push(added[0].clone());
    let addition = format!("{}{entry}", if text.ends_with('\n') { "" } else { "\n" });
    if parse_yaml(&format!("{text}{addition}")) != Some(set) {
        return Ok(false);
    }
    let mut file = File::options().append(true).open(path)?;
    if let Err(error) = file.write_all(addition.as_bytes()) {
        _ = file.set_len(text.len() as u64);
        return Err(error);
    }
    Ok(true)
}

fn yaml(workspace: &Workspace, mut value: Value) -> Result<String, SaveError> {
    Redactor::new(&workspace.secrets).value(&mut value);
    Ok(serde_saphyr::to_string(&value)?)
}

/// Offers `write` one numbered file after another, with its stem, until it takes one.
fn first_free(
    folder: &Path,
    name: &str,
    write: impl Fn(&Path, &str) -> io::Result<bool>,
) -> Result<PathBuf, SaveError> {
    let mut number = 1;
    loop {
        let stem = if number == 1 {
            slug(name)
        } else {
            format!("{}-{number}", slug(name))
        };
        let path = folder.join(format!("{stem}.yaml"));
        match fs::create_dir_all(folder).and_then(|()| write(&path, &stem)) {
            Ok(true) => return Ok(path),
            Ok(false) => number += 1,
            Err(error) => return Err(SaveError::Write { path, error }),
        }
    }
}

/// Writes a new file, and says whether it did. It does not if the file exists.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    let mut file = match File::create_new(path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        Err(error) => return Err(error),
    };
    if let Err(error) = file.write_all(text.as_bytes()) {
        _ = fs::remove_file(path);
        return Err(error);
    }
    Ok(true)
}

/// A name that is safe for a file and as an id, even if the run came from a stranger's export.
fn slug(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
