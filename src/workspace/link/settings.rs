//! What `workspace.yaml` declares: MCP servers, command packs and their permissions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::credentials::{Credentials, written_secrets};
use crate::location::Location;
use crate::redact::credentials_in_url;
use crate::suggest::did_you_mean;
use crate::tools::{CommandSpec, OutputParse, Program, ServerSpec, SideEffects, Transport};
use crate::workspace::findings::Findings;
use crate::workspace::source::{Files, Node};
use crate::workspace::{Access, Diagnostic};

const COMMAND_SECONDS: u64 = 30;
const COMMAND_OUTPUT_BYTES: u64 = 10 << 20;
const CREDENTIAL: &str = "{credential.";

#[derive(Default)]
pub struct Settings {
    pub enforces_scopes: bool,
    pub servers: IndexMap<String, Server>,
    pub packs: IndexMap<String, Pack>,
    pub credentials: Credentials,
}

pub struct Server {
    pub spec: Arc<ServerSpec>,
    pub blockers: Vec<Diagnostic>,
    usual_access: Access,
    effects: HashMap<String, SideEffects>,
    access: HashMap<String, Access>,
}

impl Server {
    pub fn access(&self, tool: &str) -> Access {
        self.access.get(tool).copied().unwrap_or(self.usual_access)
    }

    pub fn effects(&self, tool: &str) -> SideEffects {
        self.effects
            .get(tool)
            .copied()
            .unwrap_or(SideEffects::Undeclared)
    }
}

fn side_effects(declared: Option<&str>) -> SideEffects {
    match declared {
        Some("read") => SideEffects::Read,
        Some("write") => SideEffects::Write,
        _ => SideEffects::Undeclared,
    }
}

pub struct Pack {
    pub commands: IndexMap<String, Command>,
}

pub struct Command {
    pub spec: CommandSpec,
    pub access: Access,
    pub effects: SideEffects,
    pub description: Option<String>,
    pub location: Location,
    pub blockers: Vec<Diagnostic>,
}

impl Settings {
    pub fn of(workspace: Node<'_>, files: &mut Files, findings: &mut Findings) -> Self {
        let enforces_scopes = matches!(
            workspace.text("governance/provider"),
            Some("agt" | "custom")
        );
        let credentials = Credentials::declared_in(workspace, files, findings);
        let mut reader = Reader {
            enforces_scopes,
            credentials,
            files,
            findings,
            blockers: Vec::new(),
        };
        let servers = reader.by_id(workspace, "mcp_servers", Reader::server);
        let packs = reader.by_id(workspace, "command_packs", Reader::pack);
        Self {
            enforces_scopes,
            servers,
            packs,
            credentials: reader.credentials,
        }
    }

    /// Each command with its pack's id and the id that it has as a skill.
    pub fn commands(&self) -> impl Iterator<Item = (&str, String, &Command)> {
        self.packs.iter().flat_map(|(pack, Pack { commands })| {
            commands
                .iter()
                .map(move |(id, command)| (pack.as_str(), format!("{pack}-{id}"), command))
        })
    }
}

struct Reader<'a> {
    enforces_scopes: bool,
    credentials: Credentials,
    files: &'a mut Files,
    findings: &'a mut Findings,
    /// Of the server or pack being read.
    blockers: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn by_id<T>(
        &mut self,
        parent: Node<'_>,
        list: &str,
        mut read: impl FnMut(&mut Self, &str, Node<'_>) -> T,
    ) -> IndexMap<String, T> {
        let mut all = IndexMap::new();
        for entry in parent.items(list) {
            let Some((id, at)) = entry.named("id") else {
                continue;
            };
            if all.insert(id.to_owned(), read(self, id, entry)).is_some() {
                let error = at.error(
                    "workspace.duplicate-id",
                    format!("`{list}` has `{id}` twice"),
                );
                self.findings
                    .push(error.help("rename or remove one of them"));
            }
        }
        all
    }

    fn block(&mut self, warning: Diagnostic) {
        self.blockers.push(warning.clone());
        self.findings.push(warning);
    }

    fn block_if_unresolved(&mut self, node: Node<'_>, owner: &str) {
        for part in node.descendants() {
            if let Some(name) = &part.marks.unresolved {
                let warning = part.warning(
                    "workspace.unresolved",
                    format!("{owner} needs `{name}`, which is not set"),
                );
                self.block(warning.help("set it in the environment or in workspace.env.yaml"));
            }
        }
    }

    fn credential(&mut self, reference: &str, at: Node<'_>, owner: &str) -> String {
        self.credentials
            .resolve(reference, self.files, self.findings)
            .unwrap_or_else(|(reason, help)| {
                let message = format!("{owner} needs the credential `{reference}`, but {reason}");
                self.block(at.warning("credential.unavailable", message).help(help));
                String::new()
            })
    }

    /// An `env` or `headers` block with its credentials filled in.
    fn filled(&mut self, node: Node<'_>, block: &str, owner: &str) -> BTreeMap<String, String> {
        self.credentials
            .secrets
            .extend(written_secrets(node.get(block)));
        self.credentials.secrets.extend(
            node.text("endpoint")
                .into_iter()
                .flat_map(credentials_in_url),
        );
        let mut values = BTreeMap::new();
        for (name, at) in node.entries(block) {
            let (mut value, mut rest) = (String::new(), at.as_str().unwrap_or_default());
            while let Some((before, after)) = rest.split_once(CREDENTIAL)
                && let Some((reference, after)) = after.split_once('}')
            {
                value += before;
                value += &self.credential(reference, at, owner);
                rest = after;
            }
            values.insert(name.to_owned(), value + rest);
        }
        values
    }

    fn argv(&mut self, node: Node<'_>, key: &str, owner: &str) -> Vec<String> {
        for (_, at) in node
            .names(key)
            .filter(|(word, _)| word.contains(CREDENTIAL))
        {
            let error = at.error(
                "credential.in-argv",
                "a credential cannot be an argument, which any process can see",
            );
            self.findings.push(error.help("pass it in `env`"));
        }
        let is_absent = node
            .get(key)
            .is_none_or(|list| list.value.as_array().is_some_and(Vec::is_empty));
        if is_absent && !self.findings.has_errors() {
            let error = node.error("schema.required-field", format!("{owner} names no program"));
            self.findings
                .push(error.help(format!("add `{key}: [program, argument]`")));
        }
        self.credentials.secrets.extend(
            node.names(key)
                .flat_map(|(word, _)| credentials_in_url(word)),
        );
        node.strings(key)
    }

    fn program(&mut self, node: Node<'_>, owner: &str) -> Program {
        let root = self.files.root();
        let cwd = node
            .text("cwd")
            .map_or_else(|| root.to_owned(), |cwd| root.join(cwd));
        Program {
            argv: Vec::new(),
            cwd,
            env: self.filled(node, "env", owner),
        }
    }

    fn access(&self, owner: Node<'_>, name: Option<&str>, effect: Option<&str>) -> Access {
        let overridden =
            name.and_then(|name| owner.get("permission_overrides")?.child(name)?.as_str());
        match (
            overridden
                .or(owner.text("permission"))
                .unwrap_or("cautious"),
            effect,
            self.enforces_scopes,
        ) {
            ("open", ..) => Access::Allowed,
            ("readonly", Some("write"), _) | ("readonly", None, true) => Access::Denied,
            ("readonly", None, false) => Access::IfHintedRead,
            ("strict", ..) | (.., true) => Access::NeedsApproval,
            _ => Access::Allowed,
        }
    }

    fn server(&mut self, id: &str, node: Node<'_>) -> Server {
        let owner = &format!("the MCP server `{id}`");
        self.block_if_unresolved(node, owner);
        if node.flag("sandboxed") == Some(true) {
            let warning = node
                .nearest("/sandboxed")
                .warning("server.sandboxed", format!("{owner} needs a sandbox"));
            self.block(
                warning.help(
                    "gatewatch has none; put your own in `command`, such as `docker run -i …`",
                ),
            );
        }
        let token = node
            .named("credentials_ref")
            .map(|(reference, at)| self.credential(reference, at, owner));
        let transport = if node
            .text("transport")
            .map_or(node.get("endpoint").is_some(), |kind| kind == "http")
        {
            let mut headers = self.filled(node, "headers", owner);
            if !headers
                .keys()
                .any(|name| name.eq_ignore_ascii_case("authorization"))
            {
                headers.extend(
                    token.map(|token| ("Authorization".to_owned(), format!("Bearer {token}"))),
                );
            }
            if node.get("endpoint").is_none() && !self.findings.has_errors() {
                let error = node.error(
                    "schema.required-field",
                    format!("{owner} has no `endpoint`"),
                );
                self.findings.push(error.help("add its URL"));
            }
            Transport::Http {
                endpoint: node.string("endpoint").unwrap_or_default(),
                headers,
            }
        } else {
            Transport::Stdio(Program {
                argv: self.argv(node, "command", owner),
                ..self.program(node, owner)
            })
        };
        let singled_out = node
            .entries("permission_overrides")
            .chain(node.entries("effects"));
        let access = singled_out.map(|(tool, _)| {
            let effect = node
                .get("effects")
                .and_then(|effects| effects.child(tool)?.as_str());
            (tool.to_owned(), self.access(node, Some(tool), effect))
        });
        Server {
            spec: Arc::new(ServerSpec {
                id: id.to_owned(),
                transport,
            }),
            access: access.collect(),
            effects: node
                .entries("effects")
                .map(|(tool, effect)| (tool.to_owned(), side_effects(effect.as_str())))
                .collect(),
            usual_access: self.access(node, None, None),
            blockers: std::mem::take(&mut self.blockers),
        }
    }

    fn pack(&mut self, id: &str, pack: Node<'_>) -> Pack {
        let owner = &format!("the command pack `{id}`");
        if id == "workspace" {
            let error = pack.nearest("/id").error(
                "command-pack.id-collision",
                "`pack:workspace` means every pack",
            );
            self.findings.push(error.help("give this pack another id"));
        }
        for (_, setting) in pack.members().filter(|(key, _)| *key != "commands") {
            self.block_if_unresolved(setting, owner);
        }
        if let Some((reference, at)) = pack.named("credentials_ref") {
            self.credential(reference, at, owner);
        }
        let program = self.program(pack, owner);
        let shared = std::mem::take(&mut self.blockers);
        let commands = self.by_id(pack, "commands", |reader, id, node| {
            reader.blockers.clone_from(&shared);
            reader.block_if_unresolved(node.nearest("/argv"), owner);
            let seconds = pack
                .get("timeout_overrides")
                .and_then(|overrides| overrides.child(id)?.value.as_u64());
            let effect = node.text("effects").unwrap_or("write");
            let spec = CommandSpec {
                program: Program {
                    argv: reader.argv(node, "argv", &format!("the command `{id}`")),
                    ..program.clone()
                },
                timeout: Duration::from_secs(
                    seconds
                        .or(pack.whole("timeout_seconds"))
                        .unwrap_or(COMMAND_SECONDS),
                ),
                max_output_bytes: pack
                    .whole("max_output_bytes")
                    .unwrap_or(COMMAND_OUTPUT_BYTES) as usize,
                parse: match node.text("output/parse") {
                    Some("json") => OutputParse::Json,
                    Some("lines") => OutputParse::Lines,
                    _ => OutputParse::Text,
                },
            };
            Command {
                spec,
                access: reader.access(pack, Some(id), Some(effect)),
                effects: side_effects(node.text("effects")),
                description: node.string("description"),
                location: node.location(),
                blockers: std::mem::take(&mut reader.blockers),
            }
        });
        let overrides = pack
            .entries("permission_overrides")
            .chain(pack.entries("timeout_overrides"));
        for (name, at) in overrides.filter(|(name, _)| !commands.contains_key(*name)) {
            let error = at.key().error(
                "command-pack.unknown-command",
                format!("{owner} has no command `{name}`"),
            );
            self.findings.push(error.help(did_you_mean(
                name,
                commands.keys().map(String::as_str),
                "remove it",
            )));
        }
        Pack { commands }
    }
}
