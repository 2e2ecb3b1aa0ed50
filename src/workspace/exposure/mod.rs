//! All that running any part of a workspace could start, and every key that it could send away
//! from its own service. It is what a user is asked to trust.
//!
//! `naming` puts the name of each variable in place of its value. Nothing here goes through the
//! redactor, because a workspace chooses its own secrets and could hide a command among them.

mod naming;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::naming::Naming;
use super::format::ArtifactKind;
use super::loader::WORKSPACE_FILE;
use super::source::Variable;
use super::{Implementation, Skill, Workspace};
use crate::model::Destination;
use crate::text::fingerprint;
use crate::tools::{Program, Transport};

/// The places in `workspace.yaml` whose text goes to one program or server, and to no model.
const SETTINGS: [&str; 10] = [
    "mcp_servers.command.",
    "mcp_servers.env.",
    "mcp_servers.cwd.",
    "mcp_servers.endpoint.",
    "mcp_servers.headers.",
    "command_packs.env.",
    "command_packs.cwd.",
    "command_packs.commands.argv.",
    "command_packs.commands.env.",
    "command_packs.commands.cwd.",
];

#[derive(Debug, Default)]
pub struct Exposure {
    /// The command lines, by what they start in.
    pub programs: BTreeMap<Surroundings, BTreeSet<Vec<String>>>,
    pub servers: BTreeSet<Recipient>,
    pub providers: BTreeSet<Recipient>,
    /// The variables that each file writes into prompts, schemas or arguments.
    pub written_in: BTreeMap<String, BTreeSet<String>>,
    /// Each entry with the settings that are not shown, since those change what it does too.
    in_full: BTreeSet<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Surroundings {
    /// The working folder, from the workspace's own. It is empty for that one.
    pub folder: String,
    /// Each name that is set in the environment, with the variables that its value is made from.
    pub env: Vec<(String, BTreeSet<String>)>,
}

/// An MCP endpoint or a model provider.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recipient {
    pub address: String,
    pub variables: BTreeSet<String>,
    whole_url: String,
}

impl Recipient {
    fn new<'t>(naming: &Naming<'_>, url: &str, sent: impl IntoIterator<Item = &'t String>) -> Self {
        let mut variables = naming.carried_by(url);
        for text in sent {
            variables.extend(naming.variables_in(text));
        }
        Self {
            address: naming.address(url),
            variables,
            whole_url: naming.lasting(url),
        }
    }

    fn in_full(&self, kind: &str) -> Vec<String> {
        let mut in_full = vec![kind.to_owned(), self.whole_url.clone()];
        in_full.extend(self.variables.iter().cloned());
        in_full
    }
}

impl Exposure {
    pub fn is_empty(&self) -> bool {
        self.in_full.is_empty()
    }

    /// It changes with any entry, and not with the value of a variable.
    pub fn fingerprint(&self) -> String {
        fingerprint(serde_json::json!(self.in_full).to_string())
    }
}

impl Workspace {
    pub fn exposure(&self) -> Exposure {
        let destinations = self.providers.destinations();
        // Only the variables of its own file are looked for in a setting, since a short value
        // could be found anywhere.
        let of_tools = self.variables.iter().filter(|variable| {
            let file = variable.file.as_deref();
            file.is_none_or(|file| file == WORKSPACE_FILE)
        });
        let of_providers = self.variables.iter().filter(|variable| {
            let file = variable.file.as_deref();
            file.is_some_and(is_in_providers)
        });
        let mut survey = Survey {
            destinations: &destinations,
            workspace: self,
            tools: Naming::new(of_tools),
            providers: Naming::new(of_providers),
            found: Exposure::default(),
        };
        for skill in self.every_skill() {
            survey.add_skill(skill);
        }
        for variable in &self.variables {
            survey.add_written(variable);
        }
        for destination in &destinations {
            survey.add_provider(destination);
        }
        survey.found
    }

    fn every_skill(&self) -> Vec<&Skill> {
        let mut skills: Vec<_> = self.skills.values().collect();
        for topology in self.resolved_topologies() {
            skills.extend(topology.bindings.iter().map(|binding| &binding.skill));
            for agent in topology.root.walk() {
                skills.extend(&agent.skills);
            }
        }
        skills.sort_by_key(|skill| Arc::as_ptr(skill));
        skills.dedup_by_key(|skill| Arc::as_ptr(skill));
        skills.into_iter().flat_map(|skill| skill.walk()).collect()
    }
}

struct Survey<'a> {
    workspace: &'a Workspace,
    destinations: &'a [Destination<'a>],
    tools: Naming<'a>,
    providers: Naming<'a>,
    found: Exposure,
}

impl Survey<'_> {
    fn add_skill(&mut self, skill: &Skill) {
        match &skill.implementation {
            Implementation::Command { command, .. } => self.add_program(&command.program),
            Implementation::Mcp { server, tool, .. } => match &server.transport {
                Transport::Stdio(program) if self.is_built_in_reader(program, tool) => {}
                Transport::Stdio(program) => self.add_program(program),
                Transport::Http { endpoint, headers } => {
                    let recipient = Recipient::new(&self.tools, endpoint, headers.values());
                    self.found.in_full.insert(recipient.in_full("server"));
                    self.found.servers.insert(recipient);
                }
            },
            Implementation::Prompt { .. }
            | Implementation::Composed { .. }
            | Implementation::Unsupported(_) => {}
        }
    }

    /// Whether it is one of gatewatch's own checks that only read. An `env` could load other code.
    fn is_built_in_reader(&self, program: &Program, tool: &str) -> bool {
        program.argv == ["gatewatch", "checks"]
            && program.env.is_empty()
            && program.cwd == self.workspace.root
            && tool != "run-command"
    }

    fn add_program(&mut self, program: &Program) {
        let naming = &self.tools;
        let folder = program.cwd.strip_prefix(&self.workspace.root);
        let folder = folder.unwrap_or(&program.cwd).to_string_lossy();
        let mut in_full = vec![format!("program of {} words", program.argv.len())];
        in_full.extend(program.argv.iter().map(|word| naming.lasting(word)));
        in_full.push(naming.lasting(&folder));
        let mut env = Vec::new();
        for (name, value) in &program.env {
            in_full.extend([name.clone(), naming.lasting(value)]);
            env.push((name.clone(), naming.variables_in(value)));
        }
        let folder = naming.shown(&folder);
        let name = program.argv.first().map(|word| naming.program_name(word));
        let arguments = program.argv.iter().skip(1).map(|word| naming.shown(word));
        let words = name.into_iter().chain(arguments);
        let neighbours = self.found.programs.entry(Surroundings { folder, env });
        neighbours.or_default().insert(words.collect());
        self.found.in_full.insert(in_full);
    }

    /// Adds a variable that may reach any model or tool. One that is no secret counts only if a
    /// model may be at a host of the workspace's choosing.
    fn add_written(&mut self, variable: &Variable) {
        let Some(file) = variable.file.as_deref() else {
            return;
        };
        let reference = variable.reference();
        let is_sent = |to: &Destination<'_>| {
            variable.is_in(to.base_url) || to.settings.iter().any(|text| variable.is_in(text))
        };
        // A setting of a program, a server or a provider is listed with that one.
        let is_setting = if file == WORKSPACE_FILE {
            SETTINGS.iter().any(|keys| variable.keys.starts_with(keys))
        } else {
            is_in_providers(file) && self.destinations.iter().any(is_sent)
        };
        let has_unknown_host = self.destinations.iter().any(|to| !to.is_built_in_host);
        let mut secrets = self.workspace.secrets.iter();
        let matters = has_unknown_host || secrets.any(|secret| variable.value.contains(secret));
        // A file that has been deleted is never read again, so its variables stay behind.
        if matters && !is_setting && self.workspace.root.join(file).exists() {
            let in_full = vec!["written".to_owned(), file.to_owned(), reference.clone()];
            self.found.in_full.insert(in_full);
            let of_file = self.found.written_in.entry(file.to_owned()).or_default();
            of_file.insert(reference);
        }
    }

    fn add_provider(&mut self, destination: &Destination<'_>) {
        let mut recipient =
            Recipient::new(&self.providers, destination.base_url, &destination.settings);
        let key = destination.foreign_key.map(|name| format!("${{{name}}}"));
        recipient.variables.extend(key);
        let gets_prompts = !destination.is_built_in_host && !self.found.written_in.is_empty();
        if gets_prompts || !recipient.variables.is_empty() {
            self.found.in_full.insert(recipient.in_full("provider"));
            self.found.providers.insert(recipient);
        }
    }
}

fn is_in_providers(file: &str) -> bool {
    file.split('/').next() == ArtifactKind::Provider.folder()
}
