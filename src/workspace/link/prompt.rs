//! Prompts, which are written in place or in a file of their own.

use super::Linker;
use crate::location::Location;
use crate::workspace::findings::Findings;
use crate::workspace::format::{key, layered};
use crate::workspace::source::Node;
use crate::workspace::{Diagnostic, paths};

const CODE: &str = "prompt.file";
const OWNER: &str = "this prompt";

pub struct Prompt {
    pub text: String,
    /// Where to go to edit it.
    pub location: Location,
    /// A warning for a `${…}` in it that is not set.
    unset: Vec<Diagnostic>,
}

impl Linker<'_> {
    /// An agent's `system` or `file`, then its `persona`. An earlier layer wins.
    pub(super) fn agent_prompt(&mut self, layers: &[Node<'_>], findings: &mut Findings) -> Prompt {
        let (system, file) = (key!(AGENT.prompt.system), key!(AGENT.prompt.file));
        let chosen = layers
            .iter()
            .find(|layer| system.is_in(layer.value) || file.is_in(layer.value));
        let main = chosen.and_then(|layer| match (layer.get(system), layer.get(file)) {
            (Some(_), Some(at)) => {
                let error = at
                    .key()
                    .error(CODE, "this prompt has both `system` and `file`");
                findings.push(error.help("keep one of them; `persona` adds text to either"));
                None
            }
            (None, Some(at)) => self.prompt_in_file(at, findings),
            (text, None) => in_place(text?),
        });
        let persona = layered(layers, key!(AGENT.prompt.persona)).and_then(in_place);
        let parts: Vec<_> = main.iter().chain(&persona).collect();
        let texts: Vec<_> = parts.iter().map(|part| part.text.trim_end()).collect();
        Prompt {
            text: texts.join("\n\n"),
            location: match parts.first() {
                Some(first) => first.location.clone(),
                None => layers[0].key().location(),
            },
            unset: Vec::new(),
        }
    }

    /// A prompt that is either text or `{file: path}`.
    pub(super) fn prompt(&mut self, node: Node<'_>, findings: &mut Findings) -> Option<Prompt> {
        let prompt = match node.get(key!(PROMPT_FILE.file)) {
            Some(at) => self.prompt_in_file(at, findings),
            None => in_place(node),
        }?;
        findings.reported.extend(prompt.unset.iter().cloned());
        Some(prompt)
    }

    fn prompt_in_file(&mut self, at: Node<'_>, findings: &mut Findings) -> Option<Prompt> {
        let file = paths::locate(self.schema_loader.files, at.as_str()?, at, CODE, findings)?;
        let document = self.schema_loader.properties.read_text(&file, findings)?;
        self.cache.secrets.extend(document.secrets.iter().cloned());
        let root = document.root();
        let text = match root.as_str() {
            Some(text) => text.to_owned(),
            None => root.spelling().to_owned(),
        };
        if text.trim().is_empty() {
            let error = at.error(CODE, format!("{} is empty", file.path));
            findings.push(error.help("write the prompt in it"));
            return None;
        }
        Some(Prompt {
            text,
            location: root.location(),
            unset: root.unfilled_references(OWNER),
        })
    }
}

fn in_place(node: Node<'_>) -> Option<Prompt> {
    Some(Prompt {
        text: node.as_str()?.to_owned(),
        location: node.key().location(),
        unset: node.unfilled_references(OWNER),
    })
}
