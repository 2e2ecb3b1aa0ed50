//! Keeping an attempt as a canary, and a run as an eval case. No byte of an existing file changes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::gate::Trigger;
use crate::redact::Redactor;
use crate::report::short_id;
use crate::run::{Run, Status, TaskId};
use crate::session::evidence::{request, results_as_json};
use crate::session::replay::{attempt_of, ensure_whole};
use crate::workspace::{Workspace, parse_yaml};

/// Saves what `binding`, an index into the run's snapshot, judges of an attempt.
pub fn save_canary(
    workspace: &Workspace,
    run: &Run,
    task: TaskId,
    attempt: usize,
    binding: usize,
    expect_pass: bool,
) -> Result<PathBuf, String> {
    let judged = run
        .tasks
        .get(task.index())
        .ok_or("the run has no such task")?;
    let bound = run
        .header
        .snapshot
        .bindings
        .get(binding)
        .ok_or("the run has no such binding")?;
    let (topology, agent, skill) = (&run.header.topology, &judged.start.agent, &bound.skill);
    if !bound.covers(agent) {
        return Err(format!("`{skill}` does not check `{agent}`"));
    }
    let request = request(run, judged);
    let content = match bound.trigger {
        Trigger::PreInput => request.clone(),
        Trigger::PostOutput => run
            .answer(attempt_of(run, task, attempt)?.1)
            .ok_or("this attempt gave no answer")?
            .to_owned(),
        Trigger::Checkpoint | Trigger::PreSynthesis => {
            let mut checks = judged.checks.iter().map(|check| &run.checks[*check]);
            let check = checks.rfind(|check| {
                check.start.binding == binding && check.start.owner.attempt <= Some(attempt)
            });
            results_as_json(
                run,
                judged,
                check
                    .ok_or(format!("`{skill}` had judged nothing by this attempt"))?
                    .span
                    .start_us,
            )
        }
    };
    let expect = if expect_pass { "pass" } else { "fail" };
    let mut canary = json!({"kind": "Canary", "topology": topology, "skill": skill, "trigger": bound.trigger, "agent": agent});
    if bound.trigger != Trigger::PreInput {
        canary["request"] = request.into();
    }
    (canary["content"], canary["expect"]) = (content.into(), expect.into());
    let text = yaml(workspace, canary)?;
    first_free(
        &workspace.root.join("canaries"),
        &format!("{topology}-{skill}-{expect}"),
        |path, _| create(path, &text),
    )
}

/// Adds the run's input to the set `<topology>-saved`, or to a new set if that one cannot be
/// extended by appending. The case expects `passed`, or `rejected` for an input that was refused.
pub fn save_eval_case(workspace: &Workspace, run: &Run) -> Result<PathBuf, String> {
    ensure_whole(run)?;
    let topology = &run.header.topology;
    let expect = match run.status() {
        Some(Status::Rejected) => json!({"status": Status::Rejected}),
        _ => json!({"not_empty": true}),
    };
    let case = json!({"id": format!("run-{}", slug(short_id(&run.header.run_id))), "input": run.header.input, "expect": expect});
    let entry: String = yaml(workspace, json!([case]))?
        .split_inclusive('\n')
        .map(|line| format!("  {line}"))
        .collect();
    first_free(
        &workspace.root.join("evals"),
        &format!("{topology}-saved"),
        |path, id| {
            if path.exists() {
                return append_case(path, topology, &entry);
            }
            if workspace.evals.iter().any(|set| set.id == id) {
                return Ok(false);
            }
            let head = json!({"apiVersion": "swarmkit/v1", "kind": "EvalSet", "metadata": {"id": id}, "target": topology});
            create(
                path,
                &format!(
                    "{}cases:\n{entry}",
                    yaml(workspace, head).map_err(io::Error::other)?
                ),
            )
        },
    )
}

/// Appends only if the file then says exactly what it said before, and the case.
fn append_case(path: &Path, topology: &str, entry: &str) -> io::Result<bool> {
    let Ok(text) = fs::read_to_string(path) else {
        return Ok(false);
    };
    let (Some(mut set), Some(added)) = (parse_yaml(&text), parse_yaml(entry)) else {
        return Ok(false);
    };
    let is_ours = set["target"] == topology;
    let Some(cases) = set
        .get_mut("cases")
        .and_then(Value::as_array_mut)
        .filter(|_| is_ours)
    else {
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
    file.write_all(addition.as_bytes())
        .inspect_err(|_| _ = file.set_len(text.len() as u64))?;
    Ok(true)
}

fn yaml(workspace: &Workspace, mut value: Value) -> Result<String, String> {
    Redactor::new(&workspace.secrets).value(&mut value);
    serde_saphyr::to_string(&value).map_err(|error| error.to_string())
}

/// Offers `write` one numbered file after another, with its stem, until it takes one.
fn first_free(
    folder: &Path,
    name: &str,
    write: impl Fn(&Path, &str) -> io::Result<bool>,
) -> Result<PathBuf, String> {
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
            Err(error) => return Err(format!("cannot write {}: {error}", path.display())),
        }
    }
}

fn create(path: &Path, text: &str) -> io::Result<bool> {
    match File::create_new(path) {
        Ok(mut file) => file
            .write_all(text.as_bytes())
            .inspect_err(|_| _ = fs::remove_file(path))
            .map(|()| true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}

/// Safe as a file's name and as an id, even if the run came from a stranger's export.
fn slug(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
