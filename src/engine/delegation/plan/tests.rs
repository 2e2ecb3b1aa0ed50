use super::*;
use crate::engine::agent::{Answer, TaskError};
use crate::location::Location;

fn agent(id: &str, children: &[&str]) -> Agent {
    let location: Location =
        serde_json::from_str(r#"{"file": "main.yaml", "line": 1, "column": 1}"#).unwrap();
    Agent {
        id: id.to_owned(),
        role: "worker".to_owned(),
        location: location.clone(),
        model: Default::default(),
        prompt: String::new(),
        prompt_location: location,
        description: String::new(),
        skills: Vec::new(),
        requires: IndexMap::new(),
        scopes: Vec::new(),
        output_schema: None,
        depends_on: Vec::new(),
        children: children.iter().map(|child| agent(child, &[])).collect(),
    }
}

fn lead() -> Agent {
    agent("lead", &["a", "b", "c"])
}

/// A task named after its agent.
fn task(id: &str, depends_on: &[&str]) -> TaskEdit {
    TaskEdit {
        id: id.to_owned(),
        agent: Some(id.to_owned()),
        instruction: Some("Count.".to_owned()),
        depends_on: Some(depends_on.iter().map(ToString::to_string).collect()),
    }
}

fn adding(add: Vec<TaskEdit>) -> PlanEdit {
    PlanEdit {
        add,
        ..PlanEdit::default()
    }
}

fn updating(task: TaskEdit) -> PlanEdit {
    PlanEdit {
        update: vec![task],
        ..PlanEdit::default()
    }
}

fn named(id: &str) -> TaskEdit {
    TaskEdit {
        id: id.to_owned(),
        ..TaskEdit::default()
    }
}

/// Edits the plan and announces its pending tasks, as a coordinator does.
fn apply<'a>(plan: &Plan<'a>, edit: PlanEdit, lead: &'a Agent) -> Plan<'a> {
    let mut plan = plan.edited(edit, lead, &[SELF.to_owned()]).unwrap();
    for (index, planned) in plan.tasks.values_mut().enumerate() {
        if planned.is_pending {
            planned.announced = Some(TaskId::new(index + 1));
        }
    }
    plan
}

/// Runs the plan to its end, and gives the tasks that were ready together at each step.
fn waves(plan: &mut Plan<'_>) -> Vec<String> {
    let mut waves = Vec::new();
    while plan.has_pending() {
        let ready = plan.ready();
        assert!(!ready.is_empty(), "the plan is stuck");
        for name in &ready {
            let task = plan.start(name);
            let answer = Ok(Answer {
                text: name.clone(),
                attempt: 0,
            });
            plan.finish(name, task, TaskResult::new(answer, Vec::new()));
        }
        waves.push(ready.join(" "));
    }
    waves
}

#[test]
fn a_task_is_ready_once_its_dependencies_have_ended() {
    let lead = lead();
    let tasks = vec![task("c", &["a", "b"]), task("b", &["a"]), task("a", &[])];
    let mut plan = apply(&Plan::default(), adding(tasks), &lead);
    assert_eq!(waves(&mut plan), ["a", "b", "c"]);
    assert_eq!(plan.revision, 3);
}

#[test]
fn a_started_task_is_not_ready_again_and_still_holds_its_dependents() {
    let lead = lead();
    let mut plan = apply(
        &Plan::default(),
        adding(vec![task("a", &[]), task("b", &["a"])]),
        &lead,
    );
    plan.start("a");
    assert!(plan.ready().is_empty() && plan.has_pending());
}

#[test]
fn a_synthesis_role_goes_last_unless_the_plan_places_it() {
    let lead = lead();
    let unplaced = vec![task("self", &[]), task("a", &[]), task("b", &[])];
    assert_eq!(
        waves(&mut apply(&Plan::default(), adding(unplaced), &lead)),
        ["a b", "self"]
    );
    let awaited = vec![task("self", &[]), task("a", &["self"])];
    assert_eq!(
        waves(&mut apply(&Plan::default(), adding(awaited), &lead)),
        ["self", "a"]
    );
}

#[test]
fn an_update_redoes_the_task_and_all_that_built_on_it_and_keeps_their_results_meanwhile() {
    let lead = lead();
    let tasks = vec![task("a", &[]), task("b", &["a"]), task("c", &[])];
    let mut plan = apply(&Plan::default(), adding(tasks), &lead);
    waves(&mut plan);
    let mut plan = apply(&plan, updating(named("a")), &lead);
    assert_eq!(plan.results().count(), 3);
    assert_eq!(plan.tasks["a"].instruction, "Count.");
    assert_eq!(waves(&mut plan), ["a", "b"]);
}

#[test]
fn completing_drops_only_the_tasks_that_have_no_result() {
    let lead = lead();
    let mut plan = apply(
        &Plan::default(),
        adding(vec![task("a", &[]), task("b", &["a"])]),
        &lead,
    );
    let started = plan.start("a");
    plan.finish("a", started, TaskResult::failed(TaskError::NoScope));
    assert_eq!(plan.failed_dependency("b"), Some("a"));
    let plan = apply(
        &plan,
        PlanEdit {
            drop_unstarted: true,
            ..PlanEdit::default()
        },
        &lead,
    );
    assert_eq!(plan.tasks.keys().collect::<Vec<_>>(), ["a"]);
}

#[test]
fn each_bad_edit_is_refused_for_its_own_reason() {
    let lead = lead();
    let mut plan = apply(&Plan::default(), adding(vec![task("a", &[])]), &lead);
    waves(&mut plan);
    let removing = |name: &str| PlanEdit {
        remove: vec![name.to_owned()],
        ..PlanEdit::default()
    };
    let with_agent = |id: &str| TaskEdit {
        agent: Some("b".to_owned()),
        ..named(id)
    };
    let crowd = (0..MOST_TASKS).map(|number| named(&number.to_string()));
    let cases = [
        (removing("b"), PlanError::NothingToRemove("b".into())),
        (removing("a"), PlanError::RemovalAfterRun("a".into())),
        (updating(named("b")), PlanError::NothingToUpdate("b".into())),
        (
            updating(with_agent("a")),
            PlanError::NewAgentAfterRun("a".into()),
        ),
        (adding(crowd.collect()), PlanError::TooManyTasks),
        (adding(vec![named("b")]), PlanError::NoAgent("b".into())),
        (
            adding(vec![with_agent("b")]),
            PlanError::NoInstruction("b".into()),
        ),
        (
            adding(vec![task("b", &[]), task("b", &[])]),
            PlanError::RepeatedId("b".into()),
        ),
        (
            adding(vec![task("b", &["z"])]),
            PlanError::UnknownDependency {
                task: "b".into(),
                unknown: "z".into(),
            },
        ),
        (
            adding(vec![task("b", &["c"]), task("c", &["b"])]),
            PlanError::Cycle(vec!["b".into(), "c".into()]),
        ),
    ];
    for (edit, expected) in cases {
        assert_eq!(plan.edited(edit, &lead, &[]).err(), Some(expected));
    }
}
