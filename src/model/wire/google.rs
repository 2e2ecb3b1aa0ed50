//! The Gemini API's `generateContent`.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::history::{AssistantTurn, PastCall, Turn};
use super::json::{Object, append, count_of, items_of, merge, pruned, remove, text_of};
use super::tools::declaration;
use super::{Adaptation, Draft, Outgoing, Wire, extend_path};
use crate::model::Usage;

/// Options that go beside `generationConfig`. All others go inside it.
const ROOT_OPTIONS: [&str; 6] = [
    "cachedContent",
    "generationConfig",
    "labels",
    "safetySettings",
    "serviceTier",
    "toolConfig",
];
/// What Gemini takes for the signature of a call that it did not make itself.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";
const PATH_SEPARATORS: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');

pub struct Google;

impl Wire for Google {
    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-goog-api-key", "")
    }

    fn route(&self, url: &mut Url, model: &str, streaming: bool) {
        let method = if streaming {
            "streamGenerateContent"
        } else {
            "generateContent"
        };
        let path = model_path(url, model);
        extend_path(url, &format!("{path}:{method}"));
        if streaming {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
    }

    fn write(&self, outgoing: &mut Outgoing) -> Value {
        let request = outgoing.request;
        let schema = outgoing
            .schema("generationConfig.responseJsonSchema")
            .map(|copy| copy.schema);
        let declarations: Vec<_> = request
            .tools
            .iter()
            .map(|tool| declaration(tool, "parametersJsonSchema"))
            .collect();
        let tools =
            (!declarations.is_empty()).then(|| json!([{"functionDeclarations": declarations}]));
        let mut body = pruned(json!({
            "generationConfig": pruned(json!({
                "temperature": request.model.temperature,
                "maxOutputTokens": request.model.max_tokens,
                "responseMimeType": schema.is_some().then_some("application/json"),
                "responseJsonSchema": schema,
                "thinkingConfig": {"includeThoughts": true},
            })),
            "systemInstruction": outgoing.system().map(|text| json!({"parts": [{"text": text}]})),
            "tools": tools,
        }));
        let options = outgoing
            .options(&[])
            .into_iter()
            .map(|(key, value)| (camel_case(&key), value));
        let (root, generation): (Object, Object) =
            options.partition(|(key, _)| ROOT_OPTIONS.contains(&key.as_str()));
        outgoing.customise(&mut body, &root);
        merge(&mut body["generationConfig"], &generation);
        let config = &mut body["generationConfig"];
        outgoing.withdraw_sampling(config);
        if let Some(thinking) = config.get_mut("thinkingConfig") {
            if let Some(wanted) = remove(thinking, "include_thoughts") {
                thinking["includeThoughts"] = wanted;
            }
            outgoing.withdraw(thinking, "includeThoughts", Adaptation::NoSummaries);
            if *thinking == json!({}) {
                remove(config, "thinkingConfig");
            }
        }

        let mut contents = Vec::new();
        for turn in outgoing.turns() {
            match turn {
                Turn::User(text) if text.is_empty() => {}
                Turn::User(text) => {
                    contents.push(json!({"role": "user", "parts": [{"text": text}]}));
                }
                Turn::Assistant(said) => {
                    let parts = model_parts(&said);
                    let sent_calls = parts.iter().filter_map(|part| part.get("functionCall"));
                    let results: Vec<_> = sent_calls
                        .zip(&said.calls)
                        .map(|(sent, call)| function_response(sent, call))
                        .collect();
                    contents.push(json!({"role": "model", "parts": parts}));
                    // Gemini refuses a turn that holds anything beside the results.
                    if !results.is_empty() {
                        contents.push(json!({"role": "user", "parts": results}));
                    }
                }
            }
        }
        body["contents"] = contents.into();
        body
    }

    fn read(&self, event: &Value, draft: &mut Draft) {
        let usage = &event["usageMetadata"];
        if usage["promptTokenCount"].is_number() {
            draft.usage = Usage {
                input_tokens: count_of(&usage["promptTokenCount"])
                    + count_of(&usage["toolUsePromptTokenCount"]),
                output_tokens: count_of(&usage["candidatesTokenCount"])
                    + count_of(&usage["thoughtsTokenCount"]),
                cached_tokens: count_of(&usage["cachedContentTokenCount"]),
                cost_usd: None,
            };
        }
        let block_reason = &event["promptFeedback"]["blockReason"];
        draft.is_refusal |= block_reason.is_string();
        draft.finish(block_reason);
        draft.explain(&event["promptFeedback"]["blockReasonMessage"]);
        if let Some(candidate) = items_of(&event["candidates"])
            .iter()
            .find(|one| count_of(&one["index"]) == 0)
        {
            for part in items_of(&candidate["content"]["parts"]) {
                read_part(part, draft);
            }
            draft.explain(&candidate["finishMessage"]);
            if candidate["finishReason"] != "FINISH_REASON_UNSPECIFIED" {
                draft.finish(&candidate["finishReason"]);
            }
        }
    }
}

/// The path of `model` that follows `base`, which may end anywhere on the way to it.
fn model_path(base: &Url, model: &str) -> String {
    let segments: Vec<_> = base.path().split('/').filter(|s| !s.is_empty()).collect();
    let host = base.host_str().unwrap_or_default();
    let has_publisher = segments.contains(&"publishers");
    let is_in_vertex = has_publisher || segments.contains(&"locations");
    let is_vertex =
        is_in_vertex || (host.contains("aiplatform.") && host.ends_with(".googleapis.com"));
    let version = match segments.last() {
        Some(&("v1" | "v1alpha" | "v1beta1")) => "",
        _ if is_in_vertex => "",
        _ if is_vertex => "/v1beta1",
        _ => "/v1beta",
    };
    let escaped = |name| utf8_percent_encode(name, PATH_SEPARATORS);
    let is_resource = ["projects/", "publishers/", "tunedModels/"]
        .iter()
        .any(|kind| model.starts_with(kind));
    if is_resource && !model.contains("..") {
        let names: Vec<_> = model
            .split('/')
            .map(|name| escaped(name).to_string())
            .collect();
        return format!("{version}/{}", names.join("/"));
    }
    let name = model.trim_start_matches("models/");
    if is_vertex && !has_publisher {
        let name = name.trim_start_matches("google/");
        format!("{version}/publishers/google/models/{}", escaped(name))
    } else {
        format!("{version}/models/{}", escaped(name))
    }
}

/// The result of `call`, which is sent as `sent`. It has an id only if Gemini gave the call one.
fn function_response(sent: &Value, call: &PastCall) -> Value {
    let key = if call.is_error { "error" } else { "output" };
    let response = json!({"id": sent["id"], "name": sent["name"], "response": {key: call.result}});
    json!({"functionResponse": pruned(response)})
}

/// The parts of an earlier reply. Its state holds them with the signatures that they came with.
fn model_parts(said: &AssistantTurn) -> Vec<Value> {
    let own = items_of(said.state);
    let own_calls = own
        .iter()
        .filter(|part| part.get("functionCall").is_some())
        .count();
    if own_calls > 0 && own_calls == said.calls.len() {
        return own.to_vec();
    }
    let mut parts = Vec::new();
    if !said.text.is_empty() {
        parts.push(json!({"text": said.text}));
    }
    for call in &said.calls {
        parts.push(json!({
            "functionCall": {"name": call.name, "args": call.arguments},
            "thoughtSignature": FOREIGN_SIGNATURE,
        }));
    }
    parts
}

fn read_part(part: &Value, draft: &mut Draft) {
    let text = text_of(&part["text"]);
    if part["thought"] == true {
        draft.think(text)
    } else {
        draft.say(text)
    }
    if let Some(call) = part.get("functionCall") {
        let position = draft.start_call(None, text_of(&call["id"]), text_of(&call["name"]));
        draft.add_arguments(position, &call["args"]);
    }
    // Pieces of text are joined, but a signed part must stay as it is.
    let is_plain = |part: &Value| part["text"].is_string() && part["thoughtSignature"].is_null();
    match draft.kept.last_mut() {
        Some(last) if is_plain(part) && is_plain(last) && last["thought"] == part["thought"] => {
            append(&mut last["text"], text);
        }
        _ if is_plain(part) && text.is_empty() => {}
        _ => draft.keep(part.clone()),
    }
}

/// Options may be spelled as in Google's Python library.
fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        if let Some(first) = letters.next() {
            name.push(first.to_ascii_uppercase());
            name.push_str(letters.as_str());
        }
    }
    name
}
