//! Eval sets and canaries, and the other files that only refer to topologies.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::binding::trigger_named;
use super::{Linked, Linker, left_out};
use crate::suggest::did_you_mean;
use crate::workspace::artifact::Checked;
use crate::workspace::findings::{Findings, Found};
use crate::workspace::format::Kind;
use crate::workspace::source::Node;
use crate::workspace::{Canary, EvalCase, EvalSet, Expectation, Topology};

/// Text as it is, and any other value as JSON.
fn sample(node: Node<'_>, key: &str) -> Option<String> {
    node.get(key).map(|node| match node.value {
        Value::String(text) => text.clone(),
        Value::Number(_) => node.spelling().to_owned(),
        other => other.to_string(),
    })
}

impl<'a> Linker<'a> {
    fn target(
        &self,
        name: &str,
        at: Node<'_>,
        code: &'static str,
        findings: &mut Findings,
    ) -> Option<&'a Checked> {
        let found = self.topology_file(name);
        if found.is_none() && !self.catalog.is_hidden(Kind::Topology, name, findings) {
            let help = self.catalog.suggestion(Kind::Topology, name);
            findings.push(
                at.error(code, format!("unknown topology `{name}`"))
                    .help(help),
            );
        }
        found
    }

    pub(super) fn eval_set(&mut self, artifact: &'a Checked) -> Linked<EvalSet> {
        Found::by(|findings| {
            self.catalog.admit(artifact, findings);
            let file = artifact.value.root()?;
            let mut seen = HashSet::new();
            let cases = file.items("cases").filter_map(|case| {
                let (id, at) = case.named("id")?;
                if !seen.insert(id) {
                    findings.push(
                        at.error("eval.duplicate-id", format!("two cases have the id `{id}`"))
                            .help("rename one"),
                    );
                }
                let expect = self.expectation(case, findings);
                Some(EvalCase {
                    id: id.to_owned(),
                    input: sample(case, "input")?,
                    expect,
                })
            });
            let cases = cases.collect();
            if file.items("cases").next().is_none() {
                findings.push(
                    file.nearest("/cases")
                        .error(
                            "eval.empty",
                            "this eval set has no case, so it could never fail",
                        )
                        .help("add a case with an `id` and an `input`"),
                );
            }
            if let Some(stray) = file.child("expect") {
                let error = stray
                    .key()
                    .error("schema.unknown-field", "this `expect` belongs to no case");
                findings.push(error.help("indent it as far as its case's `input`"));
            }
            let (target, at) = file.named("target")?;
            self.target(target, at, "eval.unknown-target", findings);
            let location = artifact.value.id_node()?.location();
            let set = EvalSet {
                id: artifact.value.id.clone(),
                target: target.to_owned(),
                cases,
                location,
            };
            (!findings.has_errors()).then(|| Arc::new(set))
        })
    }

    fn expectation(&mut self, case: Node<'_>, findings: &mut Findings) -> Expectation {
        let regex = case.named("expect/regex").and_then(|(pattern, at)| {
            let invalid = |error: regex::Error| {
                let reason = error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .replace("error: ", "");
                findings.push(at.error("eval.regex", format!("invalid `regex`: {reason}")));
            };
            regex::Regex::new(pattern).map_err(invalid).ok()
        });
        let judge =
            case.named("expect/judge")
                .and_then(|(id, at)| match self.find_skill(id, findings) {
                    Ok(found) => found?.needed_by(findings),
                    Err(help) => {
                        findings.push(
                            at.error("eval.unknown-skill", format!("unknown skill `{id}`"))
                                .help(help),
                        );
                        None
                    }
                });
        let has_judge = case
            .get("expect/judge")
            .or(case.get("expect/rubric"))
            .is_some();
        if let Some(at) = case.get("expect/min_confidence").filter(|_| !has_judge) {
            let warning = at.key().warning(
                "eval.idle-confidence",
                "without a judge, `min_confidence` checks nothing",
            );
            findings.push(warning.help("add `judge` or `rubric`, or remove it"));
        }
        Expectation {
            status: case.text("expect/status").unwrap_or("passed").to_owned(),
            contains: case.strings("expect/contains"),
            not_contains: case.strings("expect/not_contains"),
            regex,
            equals: case.string("expect/equals"),
            not_empty: case.flag("expect/not_empty").unwrap_or(false),
            used_skills: case.strings("expect/used_skills"),
            judge,
            rubric: case.string("expect/rubric"),
            min_confidence: case.number("expect/min_confidence"),
        }
    }

    pub(super) fn canary(&mut self, artifact: &'a Checked) -> Linked<Canary> {
        Found::by(|findings| {
            self.catalog.admit(artifact, findings);
            let file = artifact.value.root()?;
            let (name, at) = file.named("topology")?;
            let target = self.target(name, at, "canary.unknown-topology", findings)?;
            let canary = Canary {
                topology: self.topology_name(&target.value),
                skill: file.string("skill")?,
                content: sample(file, "content")?,
                request: sample(file, "request"),
                agent: file.string("agent"),
                trigger: trigger_named(file.text("trigger")),
                expect_pass: file.text("expect")? == "pass",
                location: file.nearest("/content").key().location(),
            };
            let linked = self.topology(target);
            findings.read_all_of(&linked.findings);
            if let Some(topology) = &linked.value {
                check_binding(&canary, topology, file, findings);
            }
            (!findings.has_errors()).then(|| Arc::new(canary))
        })
    }

    pub(super) fn check_unrun_files(&self, findings: &mut Findings) {
        for kind in [
            Kind::Funnel,
            Kind::Trigger,
            Kind::Roles,
            Kind::Contract,
            Kind::Adapter,
        ] {
            self.catalog
                .all(kind)
                .iter()
                .for_each(|artifact| self.catalog.admit(artifact, findings));
        }
        for trigger in self
            .catalog
            .all(Kind::Trigger)
            .iter()
            .filter_map(|trigger| trigger.value.root())
        {
            findings.push(left_out("triggers", trigger));
            for (name, at) in trigger.names("targets") {
                self.target(name, at, "trigger.unknown-target", findings);
            }
        }
        for replies in self
            .catalog
            .all(Kind::Replies)
            .iter()
            .map(|replies| &replies.value)
        {
            if let Some(file) = replies
                .root()
                .filter(|_| self.topology_file(&replies.id).is_none())
                && !self
                    .catalog
                    .is_hidden(Kind::Topology, &replies.id, findings)
            {
                let warning = file.warning(
                    "replies.unused",
                    format!("no topology is called `{}`", replies.id),
                );
                findings.push(warning.help("name this file after its topology's `metadata.name`"));
            }
        }
    }
}

fn check_binding(canary: &Canary, topology: &Topology, file: Node<'_>, findings: &mut Findings) {
    let Canary {
        skill,
        agent,
        trigger,
        ..
    } = canary;
    let bound = || {
        topology
            .bindings
            .iter()
            .filter(|binding| binding.skill.id == *skill)
    };
    let at_trigger =
        || bound().filter(|binding| trigger.is_none_or(|trigger| trigger == binding.trigger));
    let (key, message, help) = if bound().next().is_none() {
        let known = indexmap::IndexSet::<_>::from_iter(
            topology.bindings.iter().map(|binding| &*binding.skill.id),
        );
        (
            "/skill",
            format!("does not bind `{skill}`"),
            did_you_mean(skill, known, "bind it, or delete this canary"),
        )
    } else if let Some(trigger) = trigger.filter(|_| at_trigger().next().is_none()) {
        let help = did_you_mean(
            trigger.name(),
            bound().map(|binding| binding.trigger.name()),
            "remove `trigger`",
        );
        (
            "/trigger",
            format!("does not bind `{skill}` to `{trigger}`"),
            help,
        )
    } else {
        let agents = topology
            .root
            .walk()
            .into_iter()
            .map(|agent| agent.id.as_str());
        let checked: Vec<_> = agents
            .filter(|id| at_trigger().any(|binding| binding.covers(id)))
            .collect();
        let Some(agent) = agent.as_deref().filter(|agent| !checked.contains(agent)) else {
            return;
        };
        (
            "/agent",
            format!("has no agent `{agent}` that `{skill}` checks"),
            did_you_mean(agent, checked, "remove `agent`"),
        )
    };
    let message = format!("the topology `{}` {message}", topology.name);
    findings.push(
        file.nearest(key)
            .error("canary.unknown-binding", message)
            .help(help),
    );
}
