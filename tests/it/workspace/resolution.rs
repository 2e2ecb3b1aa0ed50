//! What agents, skills and tools resolve to.

use std::time::Duration;

use gatewatch::workspace::{Access, Implementation, Severity};
use serde_json::json;

use super::*;

const SCOUT: &str = "\
metadata: {description: Finds things.}
defaults:
  model: {provider: openai, name: small, temperature: 0.2}
  prompt: {system: Look around., persona: Terse.}
  skills: [search]
  iam: {base_scope: ['web:read']}
  output_schema: {type: object}
";

const TOOLS: &str = "\
mcp_servers:
  - id: files
    command: [serve, 8080]
    permission: readonly
    permission_overrides: {wipe: strict, ping: open}
    effects: {read: read, write: write}
command_packs:
  - id: git
    timeout_overrides: {log: 5}
    commands:
      - {id: log, argv: [git, log, '{path}'], effects: read}
      - {id: push, argv: [git, push]}
";

fn tool(name: &str) -> String {
    format!(
        "category: capability\nimplementation: {{type: mcp_tool, server: files, tool: {name}}}\n"
    )
}

fn skill_ids(workspace: &Workspace, name: &str) -> Vec<String> {
    topology(workspace, name)
        .root
        .skills
        .iter()
        .map(|skill| skill.id.clone())
        .collect()
}

#[test]
fn an_agent_is_merged_over_its_archetype() {
    let main = "\
root:
  id: lead
  archetype: scout
  model: {name: large}
  prompt: {persona: Kind.}
  skills_additional: [write]
  children:
    - {id: other, archetype: scout, skills: [write], output_schema: null}
";
    let workspace = load_files(&[
        ("archetypes/scout.yaml", SCOUT),
        ("skills/search.yaml", HELPER),
        ("skills/more/write.yml", HELPER),
        ("topologies/main.yaml", main),
    ]);
    let main = topology(&workspace, "main");
    let (lead, other) = (&main.root, &main.root.children[0]);
    assert_eq!(
        (lead.model.provider.as_deref(), lead.model.name.as_deref()),
        (Some("openai"), Some("large"))
    );
    assert_eq!(
        (lead.model.temperature, &*lead.prompt),
        (Some(0.2), "Look around.\n\nKind.")
    );
    assert_eq!(
        (&*lead.description, &*lead.scopes[0]),
        ("Finds things.", "web:read")
    );
    assert_eq!(skill_ids(&workspace, "main"), ["search", "write"]);
    assert_eq!(
        lead.output_schema.as_ref().unwrap().location().to_string(),
        "archetypes/scout.yaml:7"
    );
    assert_eq!(
        (&*lead.role, &*other.role, other.skills.len()),
        ("root", "worker", 1)
    );
    assert!(other.output_schema.is_none());
}

#[test]
fn bulk_and_abstract_grants_expand() {
    let grants = |list: &str| format!("{ROOT}  skills: [{list}]\n");
    let workspace = load_files(&[
        ("workspace.yaml", TOOLS),
        ("skills/read.yaml", &tool("read")),
        ("skills/write.yaml", &tool("write")),
        ("skills/fact-check.yaml", JUDGE),
        ("topologies/server.yaml", &grants("'server:files', read")),
        ("topologies/pack.yaml", &grants("'pack:git'")),
        (
            "topologies/packs.yaml",
            &grants("'pack:workspace', git-push"),
        ),
        (
            "topologies/abstract.yaml",
            &grants("{abstract: {category: decision, capability: fact}}"),
        ),
    ]);
    assert_eq!(skill_ids(&workspace, "server"), ["read", "write"]);
    assert_eq!(skill_ids(&workspace, "pack"), ["git-log"]);
    assert_eq!(skill_ids(&workspace, "packs"), ["git-log", "git-push"]);
    assert_eq!(skill_ids(&workspace, "abstract"), ["fact-check"]);
    let log = &workspace.skills["git-log"];
    assert_eq!(log.inputs.as_ref().unwrap()["required"], json!(["path"]));
    let Implementation::Command { command, .. } = &log.implementation else {
        panic!("not a command");
    };
    assert_eq!(command.timeout, Duration::from_secs(5));
}

#[test]
fn access_follows_permission_effects_and_governance() {
    use Access::{Allowed, Denied, IfHintedRead, NeedsApproval};
    let names = ["read", "write", "other", "wipe", "ping"];
    for (provider, expected) in [
        (
            "mock",
            [
                Allowed,
                Denied,
                IfHintedRead,
                NeedsApproval,
                Allowed,
                Allowed,
            ],
        ),
        (
            "agt",
            [
                NeedsApproval,
                Denied,
                Denied,
                NeedsApproval,
                Allowed,
                NeedsApproval,
            ],
        ),
    ] {
        let lab = lab_with(&[(
            "workspace.yaml",
            &format!("{TOOLS}governance: {{provider: {provider}}}\n"),
        )]);
        for name in &names {
            lab.write(&format!("skills/{name}.yaml"), tool(name));
        }
        let workspace = load(&lab);
        let access = names.iter().chain(&["git-push"]).map(|name| {
            match workspace.skills[*name].implementation {
                Implementation::Mcp { access, .. } | Implementation::Command { access, .. } => {
                    access
                }
                _ => unreachable!(),
            }
        });
        assert_eq!(access.collect::<Vec<_>>(), expected, "{provider}");
    }
}

#[test]
fn the_bare_name_picks_the_file_called_after_it() {
    let version = |number: &str| format!("metadata: {{name: main, version: {number}}}\n{ROOT}");
    let lab = lab_with(&[
        ("topologies/a.yaml", &version("2.0.0")),
        ("topologies/main.yaml", &version("1.0.0")),
    ]);
    let workspace = load(&lab);
    let file = |name| workspace.topology(name).map(|entry| entry.file.as_str());
    assert_eq!(
        [file("main"), file("main@1.0.0")],
        [Ok("topologies/main.yaml"), Ok("topologies/main.yaml")]
    );
    assert_eq!(file("main@2.0.0"), Ok("topologies/a.yaml"));
    assert_eq!(
        file("mian").unwrap_err().to_string(),
        "unknown topology `mian`: did you mean `main`?"
    );
    lab.write("topologies/a.yaml", version("1.0.0"));
    assert_only_error(&load(&lab), &["topology.duplicate-id"]);
    assert!(is_blocked(&load(&lab), "main"));
}

#[test]
fn limits_planning_and_synthesis_come_from_both_files() {
    let settings = "governance: {limits: {max_steps_per_run: 9}}\n\
                    planning: {two_phase: yes}\n\
                    synthesis: {provider: openai, model: a}\n";
    let main = format!("{ROOT}runtime: {{max_concurrent_tasks: 2, synthesis: {{model: b}}}}\n");
    let main = topology(
        &load_files(&[
            ("workspace.yaml", settings),
            ("topologies/main.yaml", &main),
        ]),
        "main",
    );
    assert_eq!(
        (
            main.limits.calls_per_run,
            main.limits.calls_per_task,
            main.limits.concurrent_tasks
        ),
        (9, 50, 2)
    );
    let synthesis = main.synthesis.as_ref().unwrap();
    assert_eq!(
        (synthesis.provider.as_deref(), synthesis.model.as_deref()),
        (Some("openai"), Some("b"))
    );
    assert!(main.scope_required);
}

#[test]
fn fields_become_a_json_schema() {
    let skill = format!(
        "{HELPER}inputs:\n  query: {{type: string, required: true}}\n  \
         depth: {{type: enum, values: [a, b]}}\n"
    );
    let properties = json!({"query": {"type": "string"}, "depth": {"enum": ["a", "b"]}});
    let expected = json!({"type": "object", "properties": properties, "required": ["query"]});
    assert_eq!(
        load_files(&[("skills/find.yaml", &skill)]).skills["find"].inputs,
        Some(expected)
    );
}

#[test]
fn what_cannot_run_here_blocks_only_those_that_need_it() {
    let skill = |implementation: &str| {
        format!("category: capability\nimplementation: {{{implementation}}}\n")
    };
    let settings = "\
credentials: {vault: {source: hashicorp-vault, config: {}}}
mcp_servers:
  - {id: boxed, command: [x], sandboxed: true}
  - {id: locked, endpoint: 'http://localhost', credentials_ref: vault}
";
    for (agent, implementation, named) in [
        (
            "skills: [it]",
            "type: mcp_tool, server: absent, tool: t",
            "`absent`",
        ),
        (
            "skills: [it]",
            "type: mcp_tool, server: boxed, tool: t",
            "sandbox",
        ),
        (
            "skills: [it]",
            "type: mcp_tool, server: locked, tool: t",
            "hashicorp-vault",
        ),
        (
            "skills: [it]",
            "type: agent, topology: plain",
            "another agent",
        ),
        (
            "skills: [it]",
            "type: composed, composes: [help], strategy: custom",
            "custom",
        ),
        ("funnel: review", "type: llm_prompt, prompt: x", "funnel"),
        ("archetype: coder", "type: llm_prompt, prompt: x", "harness"),
    ] {
        let workspace = load_files(&[
            ("workspace.yaml", settings),
            ("skills/it.yaml", &skill(implementation)),
            ("skills/help.yaml", HELPER),
            ("funnels/review.yaml", "kind: Funnel\n"),
            (
                "archetypes/coder.yaml",
                "executor: {kind: harness, ref: codex}\n",
            ),
            ("topologies/main.yaml", &format!("{ROOT}  {agent}\n")),
            ("topologies/plain.yaml", ROOT),
        ]);
        let [blocker] = &topology(&workspace, "main").blockers[..] else {
            panic!("{named}")
        };
        assert!(
            blocker.message.contains(named) && workspace.diagnostics.contains(blocker),
            "{blocker:?}"
        );
        assert!(errors(&workspace).is_empty() && topology(&workspace, "plain").blockers.is_empty());
    }
}

#[test]
fn features_that_guard_nothing_share_one_note() {
    let workspace = load_files(&[
        (
            "workspace.yaml",
            &format!(
                "storage: {{}}\n{}",
                bind(&["id: memory-reader, trigger: pre_input"])
            ),
        ),
        ("triggers/daily.yaml", "targets: [main]\n"),
        (
            "topologies/main.yaml",
            &format!("{ROOT}  skills: [governed-memory]\nintent_monitoring: {{enabled: true}}\n"),
        ),
        (
            "topologies/off.yaml",
            &(ROOT.to_owned() + &bind(&["id: memory-reader, trigger: pre_input, required: false"])),
        ),
    ]);
    let notes: Vec<_> = workspace
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Note)
        .collect();
    assert_eq!(notes.len(), 1);
    assert_eq!(
        notes[0].message,
        "runs go ahead without storage, intent monitoring, memory and triggers"
    );
    assert!(
        ["main", "off"]
            .iter()
            .all(|name| topology(&workspace, name).bindings.is_empty())
    );
}

#[test]
fn nothing_takes_the_place_of_a_file_that_does_not_parse() {
    let version = |number| format!("metadata:\n  name: main\n  version: {number}.0.0\n{ROOT}");
    let broken = version(1) + "\tslip: 1\n";
    assert!(is_blocked(
        &load_files(&[
            ("topologies/a.yaml", &broken),
            ("topologies/b.yaml", &version(2))
        ]),
        "main"
    ));
    for (id, blocks) in [("openai", true), ("gateway", false)] {
        let provider =
            format!("metadata: {{id: {id}}}\nspec:\n  extends: openai-compatible\n\tslip: 1\n");
        let workspace = load_files(&[
            ("providers/company.yaml", &provider),
            ("topologies/main.yaml", ROOT),
        ]);
        assert_eq!(is_blocked(&workspace, "main"), blocks);
    }
}
