//! An MCP tool result as text.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use super::ToolError;

/// The result's text, or for `isError` the tool's own account of the error.
pub(super) fn text_of(result: CallToolResult) -> Result<String, ToolError> {
    let mut text = result
        .content
        .into_iter()
        .map(block_text)
        .collect::<Vec<_>>()
        .join("\n");
    match result.structured_content.map(unwrapped) {
        Some(structured) if text.trim().is_empty() => text = structured.to_string(),
        Some(structured) if !repeats(&structured, &text) => text = format!("{text}\n{structured}"),
        _ => {}
    }
    match result.is_error {
        Some(true) if text.trim().is_empty() => Err(ToolError::ReportedWithoutMessage),
        Some(true) => Err(ToolError::Reported(text)),
        _ => Ok(text),
    }
}

/// Takes a verdict out of the `result` key that Python's SDK puts around whatever is not declared
/// as an object.
fn unwrapped(mut structured: Value) -> Value {
    let has_one_key = structured
        .as_object()
        .is_some_and(|fields| fields.len() == 1);
    if has_one_key && structured.pointer("/result/verdict").is_some() {
        structured["result"].take()
    } else {
        structured
    }
}

/// Whether `structured` says nothing that `text` does not.
///
/// Most servers send one result twice: as JSON text, or as plain text that their SDK also wraps in
/// an object of one key. The others put a sentence in the text and the result in
/// `structuredContent`.
fn repeats(structured: &Value, text: &str) -> bool {
    let is_wrapper = structured.as_object().is_some_and(|fields| {
        fields.len() == 1
            && fields
                .iter()
                .all(|(key, value)| key == "result" || key != "verdict" && value == text)
    });
    // A verdict is never dropped for the sake of a text that says something else.
    let agrees = |written: Value| {
        structured
            .get("verdict")
            .is_none_or(|verdict| written.get("verdict") == Some(verdict))
    };
    is_wrapper || serde_json::from_str(text).is_ok_and(agrees)
}

fn block_text(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Image(image) => format!("[{} content, left out]", image.mime_type),
        ContentBlock::Audio(audio) => format!("[{} content, left out]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[resource {}]", link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[binary resource, left out]".to_owned(),
        },
        _ => "[content of an unknown kind, left out]".to_owned(),
    }
}
