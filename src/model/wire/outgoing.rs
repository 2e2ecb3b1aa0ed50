//! What every family needs while it writes a request, and the notes that it leaves.

use std::borrow::Cow;

use serde_json::Value;

use super::history::{self, Turn};
use super::json::{Object, merge, remove};
use super::schema::{self, NativeSchema, NotNative};
use super::{Adaptation, Dialect, Family, RequestBody};
use crate::model::{Request, ToolSpec};

/// Options that only Ollama knows. An agent keeps them when a run is moved to another provider,
/// which would refuse the request.
const OLLAMA_OPTIONS: &str = "f16_kv keep_alive low_vram main_gpu min_p mirostat mirostat_eta \
    mirostat_tau num_batch num_ctx num_gpu num_keep num_predict num_thread numa penalize_newline \
    repeat_last_n repeat_penalty tfs_z think typical_p use_mlock use_mmap vocab_only";

pub struct Outgoing<'a> {
    pub dialect: &'a Dialect,
    pub request: &'a Request,
    family: Family,
    adaptations: &'a [Adaptation],
    system: Cow<'a, str>,
    notes: Vec<String>,
    adaptable: Vec<Adaptation>,
}

impl<'a> Outgoing<'a> {
    pub(super) fn new(
        dialect: &'a Dialect,
        family: Family,
        request: &'a Request,
        adaptations: &'a [Adaptation],
    ) -> Self {
        let system = Cow::from(&request.system);
        Self {
            dialect,
            request,
            family,
            adaptations,
            system,
            notes: Vec::new(),
            adaptable: Vec::new(),
        }
    }

    pub(super) fn finish(mut self, body: &Value) -> RequestBody {
        self.adaptable.sort();
        RequestBody {
            json: body.to_string(),
            notes: self.notes,
            adaptable: self.adaptable,
            // Gemini is asked for a stream in the URL.
            is_streamed: body["stream"].as_bool().unwrap_or(self.dialect.streaming),
            asks_for_json: asks_for_json(body),
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Whether to make `adaptation`. Asking says that this request has something for it to change.
    pub(super) fn adapts(&mut self, adaptation: Adaptation) -> bool {
        let is_made = self.adaptations.contains(&adaptation);
        if is_made {
            self.note(adaptation.note())
        } else {
            self.adaptable.push(adaptation)
        }
        is_made
    }

    /// Takes `key` out of `holder` if it is there and `adaptation` is to be made.
    pub(super) fn withdraw(
        &mut self,
        holder: &mut Value,
        key: &str,
        adaptation: Adaptation,
    ) -> Option<Value> {
        if holder.get(key).is_some() && self.adapts(adaptation) {
            remove(holder, key)
        } else {
            None
        }
    }

    /// Takes the sampling options that were refused out of `holder`.
    pub(super) fn withdraw_sampling(&mut self, holder: &mut Value) {
        for (key, adaptation) in [
            ("temperature", Adaptation::NoTemperature),
            ("top_p", Adaptation::NoTopP),
            ("topP", Adaptation::NoTopP),
            ("top_k", Adaptation::NoTopK),
            ("topK", Adaptation::NoTopK),
        ] {
            self.withdraw(holder, key, adaptation);
        }
    }

    /// The system prompt, unless it goes in `turns`. Ask after `schema`, which may add to it.
    pub(super) fn system(&mut self) -> Option<String> {
        if self.system.trim().is_empty() || self.adapts(Adaptation::NoSystemRole) {
            return None;
        }
        Some(self.system.to_string())
    }

    pub(super) fn turns(&mut self) -> Vec<Turn<'a>> {
        let has_calls = self
            .request
            .messages
            .iter()
            .any(|message| !message.tool_calls().is_empty());
        let as_text =
            has_calls && (!self.dialect.tools || self.adapts(Adaptation::ToolHistoryAsText));
        let mut turns = history::turns(self.request, as_text);
        if self.adaptations.contains(&Adaptation::NoSystemRole)
            && !self.system.trim().is_empty()
            && let Some(Turn::User(text)) = turns.first_mut()
        {
            *text = format!("{}\n\n{text}", self.system);
        }
        turns
    }

    /// The tools to declare to a provider that ties its reasoning, or its cache, to them: those
    /// that can be called, and then those that were withdrawn after a call among `turns`.
    pub(super) fn lasting_tools(&mut self, turns: &[Turn]) -> Vec<&'a ToolSpec> {
        let Request {
            tools,
            withdrawn_tools,
            ..
        } = self.request;
        let has_calls =
            |turn: &Turn| matches!(turn, Turn::Assistant(said) if !said.calls.is_empty());
        if withdrawn_tools.is_empty() || !turns.iter().any(has_calls) {
            return tools.iter().collect();
        }
        self.note("Tools that can no longer be called are still declared, as they were before.");
        tools.iter().chain(withdrawn_tools).collect()
    }

    /// Whether an option or the provider's `extra_body` sets `field`, which may be a dotted path.
    pub(super) fn is_overridden(&self, field: &str) -> bool {
        let (key, inner) = field.split_once('.').unwrap_or((field, ""));
        [&self.request.model.options, &self.dialect.extra_body]
            .iter()
            .filter_map(|settings| settings.get(key))
            .any(|value| inner.is_empty() || value.is_null() || value.get(inner).is_some())
    }

    /// The copy of the request's schema that goes in `field`, if there is one to send.
    pub(super) fn schema(&mut self, field: &str) -> Option<NativeSchema> {
        let original = self.request.schema.as_ref()?;
        let copy = match self.native_schema(original, field) {
            Ok(_) if self.adapts(Adaptation::NoSchema) => None,
            Ok(_) if self.adapts(Adaptation::NoSchemaOverReasoning) => None,
            Ok(copy) => {
                self.note(format!("Schema: {} in `{field}`.", copy.description()));
                Some(copy)
            }
            Err(reason) => {
                self.note(format!("Schema: in the prompt only, because {reason}."));
                None
            }
        };
        // Ollama enforces a schema without showing it to the model.
        if copy.is_none() || self.family == Family::Ollama {
            self.state_in_prompt(original);
        }
        copy
    }

    fn native_schema(&self, original: &Value, field: &str) -> Result<NativeSchema, NotNative> {
        if !self.dialect.structured_output {
            return Err(NotNative::Unsupported);
        }
        if self.is_overridden(field) {
            return Err(NotNative::Overridden);
        }
        schema::native(original, self.family)
    }

    /// Adds `schema` to the system prompt. An agent's states it already, but a skill's need not.
    fn state_in_prompt(&mut self, schema: &Value) {
        let schema = schema.to_string();
        if !self.system.contains(&schema) {
            self.system.to_mut().extend([
                "\n\nReply with only JSON that meets this schema:\n",
                &schema,
            ]);
            self.note(
                "The schema is added to the system prompt, \
                 since the model would not see it otherwise.",
            );
        }
    }

    /// The model's options for a family other than Ollama, which also refuses those in `foreign`.
    pub(super) fn options(&mut self, foreign: &[&str]) -> Object {
        let is_foreign =
            |key: &str| foreign.contains(&key) || OLLAMA_OPTIONS.split(' ').any(|name| name == key);
        let (left_out, mut kept): (Object, Object) = self
            .request
            .model
            .options
            .clone()
            .into_iter()
            .partition(|(key, _)| is_foreign(key));
        if !left_out.is_empty() {
            let names = left_out
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", ");
            self.note(format!(
                "Options left out, because this family does not have them: {names}."
            ));
        }
        // As in the providers' Python libraries, this carries any field through.
        if let Some(Value::Object(fields)) = kept.shift_remove("extra_body") {
            kept.extend(fields);
        }
        kept
    }

    /// Lays the provider's `extra_body` over `body`, and the model's `options` over both.
    pub(super) fn customise(&self, body: &mut Value, options: &Object) {
        merge(body, &self.dialect.extra_body);
        merge(body, options);
    }
}

fn asks_for_json(body: &Value) -> bool {
    const OUTPUT_FORMATS: [&str; 6] = [
        "/response_format",
        "/text/format",
        "/output_config/format",
        "/output_format",
        "/generationConfig/responseMimeType",
        "/format",
    ];
    let mut formats = OUTPUT_FORMATS
        .iter()
        .filter_map(|place| body.pointer(place));
    formats.any(|format| {
        let kind = format["type"].as_str().or(format.as_str());
        !format.is_null() && !kind.is_some_and(|kind| kind.starts_with("text"))
    })
}
