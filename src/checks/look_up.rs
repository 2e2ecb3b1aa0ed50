//! `look-up`: the lines of a data file that match a query. It gives an agent facts, not a verdict.

use serde::Deserialize;

use super::arguments::Arguments;
use super::error::CheckError;
use super::validate::working_folder;
use crate::workspace::read_data_file;

/// A model is prompted with the result, so it must be short.
const MAX_LINES: usize = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    file: String,
    #[serde(default)]
    query: String,
}

/// The result is a source, so its notes hold no value and never repeat the query.
pub(super) fn lines(arguments: Arguments) -> Result<String, CheckError> {
    let Settings { file, query } = arguments.settings()?;
    let data = read_data_file(&working_folder()?, &file)?;
    let query = query.to_lowercase();
    let mut matching = data.text.lines().filter(|line| {
        let line = line.trim().to_lowercase();
        !line.is_empty() && query.split_whitespace().all(|word| line.contains(word))
    });
    let mut found: Vec<_> = matching.by_ref().take(MAX_LINES).collect();
    if found.is_empty() {
        found.push("No line has all of those words. Try fewer.");
    } else if matching.next().is_some() {
        found.push("More lines match. Add a word to the query.");
    }
    Ok(found.join("\n"))
}
