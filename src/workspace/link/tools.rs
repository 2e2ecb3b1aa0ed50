//! The MCP servers and command packs that `workspace.yaml` declares, and their permissions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::credentials::{Credentials, REFERENCE_START, written_secrets};
use crate::location::Location;
use crate::redact::{credentials_in_url, secrets_in_command};
use crate::suggest::did_you_mean;
use crate::tools::{CommandSpec, OutputParse, Program, ServerSpec, SideEffects, Transport};
use crate::workspace::findings::Findings;
use crate::workspace::format::{KeyPath, MISSING_KEY, key};
use crate::workspace::source::{FileCache, Node};
use crate::workspace::{Access, Diagnostic};

/// The name in the grant `pack:workspace`, which no pack may have as its id.
pub const EVERY_PACK: &str = "workspace";
const DEFAULT_COMMAND_SECONDS: u64 = 30;
const DEFAULT_COMMAND_OUTPUT_BYTES: u64 = 10 << 20;

#[derive(Default)]
pub struct DeclaredTools {
    pub enforces_scopes: bool,
    pub servers: IndexMap<String, DeclaredServer>,
    pub packs: IndexMap<String, DeclaredPack>,
    pub credentials: Credentials,
}

pub struct DeclaredServer {
    pub spec: Arc<ServerSpec>,
    pub blockers: Vec<Diagnostic>,
    /// The access to a tool that is not in `access`.
    usual_access: Access,
    access: HashMap<String, Access>,
    effects: HashMap<String, SideEffects>,
}

impl DeclaredServer {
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

pub struct DeclaredPack {
    pub commands: IndexMap<String, DeclaredCommand>,
}

pub struct DeclaredCommand {
    pub spec: CommandSpec,
    pub access: Access,
    pub effects: SideEffects,
    pub description: Option<String>,
    pub location: Location,
    pub blockers: Vec<Diagnostic>,
}

impl DeclaredTools {
    pub fn of(workspace: Node<'_>, files: &mut FileCache, findings: &mut Findings) -> Self {
        let governor = workspace.text(key!(WORKSPACE.governance.provider));
        let enforces_scopes = matches!(governor, Some("agt" | "custom"));
        let credentials = Credentials::declared_in(workspace, files, findings);
        let mut reader = ToolReader {
            enforces_scopes,
            credentials,
            files,
            findings,
            blockers: Vec::new(),
        };
        let servers = reader.by_id(workspace, key!(WORKSPACE.mcp_servers), ToolReader::server);
        let packs = reader.by_id(workspace, key!(WORKSPACE.command_packs), ToolReader::pack);
        Self {
            enforces_scopes,
            servers,
            packs,
            credentials: reader.credentials,
        }
    }

    /// Each command with its pack's id and the id that it has as a skill.
    pub fn commands(&self) -> impl Iterator<Item = (&str, String, &DeclaredCommand)> {
        self.packs
            .iter()
            .flat_map(|(pack, DeclaredPack { commands })| {
                commands
                    .iter()
                    .map(move |(id, command)| (pack.as_str(), format!("{pack}-{id}"), command))
            })
    }
}

/// Below, `owner` is what a message calls the server, pack or command that is being read. Where a
/// method reads a key that these have in common, it names the key by the server's table.
struct ToolReader<'a> {
    enforces_scopes: bool,
    credentials: Credentials,
    files: &'a mut FileCache,
    findings: &'a mut Findings,
    /// The reasons so far why the server or command being read cannot run.
    blockers: Vec<Diagnostic>,
}

impl ToolReader<'_> {
    /// Reads each entry of a list, and reports an id that is there twice.
    fn by_id<T>(
        &mut self,
        parent: Node<'_>,
        list: KeyPath,
        mut read: impl FnMut(&mut Self, &str, Node<'_>) -> T,
    ) -> IndexMap<String, T> {
        let mut all = IndexMap::new();
        for entry in parent.items(list) {
            let Some((id, at)) = entry.named(key!(SERVER.id)) else {
                continue;
            };
            if all.insert(id.to_owned(), read(self, id, entry)).is_some() {
                let message = format!("`{list}` has `{id}` twice");
                let error = at.error("workspace.duplicate-id", message);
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
        for warning in node.unresolved_references(owner) {
            self.block(warning);
        }
    }

    /// The value of a credential. If there is none, the owner is blocked and the value is empty.
    fn credential(&mut self, reference: &str, at: Node<'_>, owner: &str) -> String {
        let value = self
            .credentials
            .resolve(reference, self.files, self.findings);
        // A named credential has been reported where it is declared.
        if let Ok(value) = &value
            && self
                .credentials
                .get(reference.trim_start_matches("credentials:"))
                .is_err()
        {
            self.findings
                .reported
                .extend(at.too_short_a_secret(reference, value));
        }
        value.unwrap_or_else(|missing| {
            self.block(missing.needed_by(owner, reference, at));
            String::new()
        })
    }

    /// An `env` or `headers` block with its credentials filled in.
    fn filled(&mut self, node: Node<'_>, block: KeyPath, owner: &str) -> BTreeMap<String, String> {
        let secrets = &mut self.credentials.secrets;
        secrets.extend(written_secrets(node.get(block)));
        if let Some(endpoint) = node.text(key!(SERVER.endpoint)) {
            secrets.extend(credentials_in_url(endpoint));
        }
        let mut values = BTreeMap::new();
        for (name, at) in node.entries(block) {
            let mut value = String::new();
            let mut rest = at.as_str().unwrap_or_default();
            while let Some((before, after)) = rest.split_once(REFERENCE_START)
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

    fn argv(&mut self, node: Node<'_>, key: KeyPath, owner: &str) -> Vec<String> {
        for (word, at) in node.names(key) {
            if word.contains(REFERENCE_START) {
                let message = "a credential cannot be an argument, which any process can see";
                let error = at.error("credential.in-argv", message);
                self.findings.push(error.help("pass it in `env`"));
            }
        }
        let words = node.strings(key);
        self.credentials.secrets.extend(secrets_in_command(&words));
        let is_absent = node
            .get(key)
            .is_none_or(|list| list.value.as_array().is_some_and(Vec::is_empty));
        if is_absent && !self.findings.has_errors() {
            let error = node.error(MISSING_KEY, format!("{owner} names no program"));
            self.findings
                .push(error.help(format!("add `{key}: [program, argument]`")));
        }
        words
    }

    /// The folder and the environment of a server or pack, with no `argv` yet.
    fn program(&mut self, node: Node<'_>, owner: &str) -> Program {
        let root = self.files.root();
        let cwd = match node.text(key!(SERVER.cwd)) {
            Some(cwd) => root.join(cwd),
            None => root.to_owned(),
        };
        Program {
            argv: Vec::new(),
            cwd,
            env: self.filled(node, key!(SERVER.env), owner),
        }
    }

    /// The access to the tool `name` of a server or pack, or without a name to its other tools.
    fn access(&self, node: Node<'_>, name: Option<&str>, effect: Option<&str>) -> Access {
        let overrides = node.get(key!(SERVER.permission_overrides));
        let overridden = name.and_then(|name| overrides?.child(name)?.as_str());
        let permission = overridden.or(node.text(key!(SERVER.permission)));
        match (permission.unwrap_or("cautious"), effect) {
            ("open", _) => Access::Allowed,
            ("readonly", Some("write")) => Access::Denied,
            ("readonly", None) if self.enforces_scopes => Access::Denied,
            ("readonly", None) => Access::IfHintedRead,
            ("strict", _) => Access::NeedsApproval,
            _ if self.enforces_scopes => Access::NeedsApproval,
            _ => Access::Allowed,
        }
    }

    fn server(&mut self, id: &str, node: Node<'_>) -> DeclaredServer {
        let owner = &format!("the MCP server `{id}`");
        self.block_if_unresolved(node, owner);
        if node.flag(key!(SERVER.sandboxed)) == Some(true) {
            let at = node.at(key!(SERVER.sandboxed));
            let warning = at.warning("server.sandboxed", format!("{owner} needs a sandbox"));
            let help = "gatewatch has none; put your own in `command`, such as `docker run -i …`";
            self.block(warning.help(help));
        }
        let transport = self.transport(node, owner);
        let mut access = HashMap::new();
        let mut effects = HashMap::new();
        for (tool, _) in node.entries(key!(SERVER.permission_overrides)) {
            access.insert(tool.to_owned(), self.access(node, Some(tool), None));
        }
        for (tool, effect) in node.entries(key!(SERVER.effects)) {
            let effect = effect.as_str();
            access.insert(tool.to_owned(), self.access(node, Some(tool), effect));
            effects.insert(tool.to_owned(), side_effects(effect));
        }
        DeclaredServer {
            spec: Arc::new(ServerSpec {
                id: id.to_owned(),
                transport,
            }),
            access,
            effects,
            usual_access: self.access(node, None, None),
            blockers: std::mem::take(&mut self.blockers),
        }
    }

    fn transport(&mut self, server: Node<'_>, owner: &str) -> Transport {
        let token = server
            .named(key!(SERVER.credentials_ref))
            .map(|(reference, at)| self.credential(reference, at, owner));
        let has_endpoint = server.get(key!(SERVER.endpoint)).is_some();
        let is_http = match server.text(key!(SERVER.transport)) {
            Some(transport) => transport == "http",
            None => has_endpoint,
        };
        let idle = if is_http {
            let keys = [key!(SERVER.command), key!(SERVER.env), key!(SERVER.cwd)];
            server.idle_keys(&keys, "an `http` server")
        } else {
            let keys = [key!(SERVER.endpoint), key!(SERVER.headers)];
            server.idle_keys(&keys, "a `stdio` server")
        };
        self.findings.reported.extend(idle);
        if !is_http {
            return Transport::Stdio(Program {
                argv: self.argv(server, key!(SERVER.command), owner),
                ..self.program(server, owner)
            });
        }
        let mut headers = self.filled(server, key!(SERVER.headers), owner);
        let is_authorization = |name: &String| name.eq_ignore_ascii_case("authorization");
        if let Some(token) = token
            && !headers.keys().any(is_authorization)
        {
            headers.insert("Authorization".to_owned(), format!("Bearer {token}"));
        }
        if !has_endpoint && !self.findings.has_errors() {
            let error = server.error(MISSING_KEY, format!("{owner} has no `endpoint`"));
            self.findings.push(error.help("add its URL"));
        }
        Transport::Http {
            endpoint: server.string(key!(SERVER.endpoint)).unwrap_or_default(),
            headers,
        }
    }

    fn pack(&mut self, id: &str, pack: Node<'_>) -> DeclaredPack {
        let owner = &format!("the command pack `{id}`");
        if id == EVERY_PACK {
            let message = "`pack:workspace` means every pack";
            let error = pack
                .at(key!(PACK.id))
                .error("command-pack.id-collision", message);
            self.findings.push(error.help("give this pack another id"));
        }
        for (key, setting) in pack.members() {
            if key != key!(PACK.commands).name() {
                self.block_if_unresolved(setting, owner);
            }
        }
        if let Some((reference, at)) = pack.named(key!(PACK.credentials_ref)) {
            self.credential(reference, at, owner);
        }
        let program = self.program(pack, owner);
        let pack_blockers = std::mem::take(&mut self.blockers);
        let commands = self.by_id(pack, key!(PACK.commands), |reader, id, node| {
            reader.blockers.clone_from(&pack_blockers);
            reader.block_if_unresolved(node.at(key!(COMMAND.argv)), owner);
            reader.command(id, node, pack, &program)
        });
        for overrides in [
            key!(PACK.permission_overrides),
            key!(PACK.timeout_overrides),
        ] {
            for (name, at) in pack.entries(overrides) {
                if !commands.contains_key(name) {
                    let message = format!("{owner} has no command `{name}`");
                    let help = did_you_mean(name, commands.keys().map(String::as_str), "remove it");
                    let error = at.key().error("command-pack.unknown-command", message);
                    self.findings.push(error.help(help));
                }
            }
        }
        DeclaredPack { commands }
    }

    /// `program` has the folder and the environment that the pack gives its commands.
    fn command(
        &mut self,
        id: &str,
        node: Node<'_>,
        pack: Node<'_>,
        program: &Program,
    ) -> DeclaredCommand {
        let seconds = pack
            .get(key!(PACK.timeout_overrides))
            .and_then(|overrides| overrides.child(id)?.value.as_u64())
            .or(pack.whole(key!(PACK.timeout_seconds)));
        let output_bytes = pack.whole(key!(PACK.max_output_bytes));
        let effect = node.text(key!(COMMAND.effects));
        let spec = CommandSpec {
            program: Program {
                argv: self.argv(node, key!(COMMAND.argv), &format!("the command `{id}`")),
                ..program.clone()
            },
            timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_COMMAND_SECONDS)),
            max_output_bytes: output_bytes.unwrap_or(DEFAULT_COMMAND_OUTPUT_BYTES) as usize,
            parse: match node.text(key!(COMMAND.output.parse)) {
                Some("json") => OutputParse::Json,
                Some("lines") => OutputParse::Lines,
                _ => OutputParse::Text,
            },
        };
        DeclaredCommand {
            spec,
            // A command gives no hint of its own, so one that declares nothing may write.
            access: self.access(pack, Some(id), effect.or(Some("write"))),
            effects: side_effects(effect.or(Some("write"))),
            description: node.string(key!(COMMAND.description)),
            location: node.location(),
            blockers: std::mem::take(&mut self.blockers),
        }
    }
}
