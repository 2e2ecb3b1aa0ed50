//! The files that a program depends on: those that it is given, and those that they lead to.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::named_files::LARGEST_READ;
use super::{FileRole, NamedFile, has_ending};

const SOURCE_ENDINGS: &str =
    "py js mjs cjs ts mts cts jsx tsx rb pl pm php lua R sh bash zsh ps1 awk go rs java c cpp h";
const DOCUMENT_ENDINGS: &str = "json yaml yml toml ini xsd jq rego txt";
/// How many files are read in search of others.
const MOST_READ: usize = 256;

#[derive(Debug, Default)]
pub struct Footprint {
    /// The files that are run.
    pub scripts: BTreeSet<PathBuf>,
    /// Schemas and configurations, with all that their `$ref`s lead to.
    pub rules: BTreeSet<PathBuf>,
    /// The source files that a script mentions, or that one of those does, and so on.
    pub modules: BTreeSet<PathBuf>,
    /// Any other file that is given or mentioned. The program may be what writes it.
    pub data: BTreeSet<PathBuf>,
    /// The documents among `data` that a script mentions, and does not seem to write.
    pub consulted: BTreeSet<PathBuf>,
}

impl Footprint {
    /// `folder` is the one that the program runs in.
    pub fn of(named: Vec<NamedFile>, folder: &Path) -> Self {
        let mut found = Self::default();
        for NamedFile { path, role } in named {
            match role {
                FileRole::Script => found.scripts.insert(path),
                FileRole::Rules => found.rules.insert(path),
                FileRole::Data => found.data.insert(path),
            };
        }
        found.follow_mentions(folder);
        let mut referred = referred_from(&found.rules, folder);
        found.rules.append(&mut referred);
        let mut referred = referred_from(&found.data, folder);
        found.data.append(&mut referred);
        found
    }

    /// The source files in the folders of the scripts, which a script may load without a mention.
    pub fn neighbours(&self) -> Vec<PathBuf> {
        let scripts = self
            .scripts
            .iter()
            .filter(|script| text_of(script).is_some());
        let entries = scripts.flat_map(|script| entries_of(&real_folder(script)));
        entries.filter(|path| is_source(path)).collect()
    }

    fn follow_mentions(&mut self, folder: &Path) {
        // A source file that is given as an argument is under test, and no part of the program.
        let given = self.scripts.iter().chain(&self.rules).chain(&self.data);
        let mut seen: HashSet<PathBuf> = given.flat_map(|path| path.canonicalize()).collect();
        let mut pending = Vec::from_iter(self.scripts.iter().cloned());
        for _ in 0..MOST_READ {
            let Some(file) = pending.pop() else { return };
            let Some(text) = text_of(&file) else { continue };
            for path in mentioned_in(&text, real_folder(&file), folder) {
                if !path.canonicalize().is_ok_and(|real| seen.insert(real)) {
                    continue;
                }
                if is_source(&path) && !is_written_by(&text, &path) {
                    pending.push(path.clone());
                    self.modules.insert(path);
                } else {
                    if has_ending(&path, DOCUMENT_ENDINGS) && !is_written_by(&text, &path) {
                        self.consulted.insert(path.clone());
                    }
                    self.data.insert(path);
                }
            }
        }
    }
}

pub fn is_source(path: &Path) -> bool {
    has_ending(path, SOURCE_ENDINGS)
}

/// The folder that a file really lies in, which is where its imports start.
pub fn real_folder(file: &Path) -> PathBuf {
    let mut folder = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    folder.pop();
    folder
}

/// The files whose path or module name is a word of `text`, which is that of a script in `home`. No
/// language is parsed, so this finds too much rather than too little.
fn mentioned_in(text: &str, home: PathBuf, working_folder: &Path) -> Vec<PathBuf> {
    let words: BTreeSet<&str> = text.split(|c| !is_in_path(c)).collect();
    let names: HashSet<&str> = words
        .iter()
        .flat_map(|word| word.split(['.', '/']))
        .collect();

    let mut found = Vec::new();
    for word in words.iter().filter(|word| word.contains(['.', '/'])) {
        if word.starts_with('/') && is_source(Path::new(word)) {
            found.push(word.into());
        }
        // A leading `/` may also follow a variable that holds a folder.
        let word = word.trim_start_matches('/');
        found.extend([home.join(word), working_folder.join(word)]);
        if word.starts_with("../") {
            let beside = entries_of(&real_folder(&home.join(word)));
            found.extend(beside.filter(|path| is_module(path, &names)));
        }
    }
    let mut folders = vec![home];
    while let Some(folder) = folders.pop() {
        for path in entries_of(&folder) {
            let name = path.file_name().and_then(|name| name.to_str());
            if is_module(&path, &names) {
                found.push(path);
            } else if name.is_some_and(|name| names.contains(name)) && !path.is_symlink() {
                folders.push(path);
            }
        }
    }
    found.retain(|path| path.is_file());
    found
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '.' | '/')
}

/// Whether a script writes to `path`, as one does that saves the content in order to run it.
fn is_written_by(script: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut mentions = script.lines().filter_map(|line| line.split_once(&*name));
    mentions.any(|(before, after)| {
        let before = before.trim_end_matches(|c| is_in_path(c) || matches!(c, '"' | '\'' | '$'));
        let after = after.trim_start_matches(['"', '\'', ',', ')', ' ']);
        before.trim_end().ends_with('>')
            || ["tee ", "writeFileSync("]
                .iter()
                .any(|call| before.ends_with(call))
            || ["w\"", "w'", "a\"", "a'", ".write_text"]
                .iter()
                .any(|mode| after.starts_with(mode))
    })
}

/// Whether importing one of `names`, or the folder of `path`, may load `path`.
fn is_module(path: &Path, names: &HashSet<&str>) -> bool {
    let stem = path.file_stem().and_then(|stem| stem.to_str());
    is_source(path)
        && stem.is_some_and(|stem| names.contains(stem) || matches!(stem, "__init__" | "index"))
}

/// The files that the `$ref`s in `documents` lead to at any depth, with their properties.
fn referred_from(documents: &BTreeSet<PathBuf>, folder: &Path) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut pending = Vec::from_iter(documents.iter().cloned());
    pending.retain(|path| has_ending(path, "json yaml yml"));
    for _ in 0..MOST_READ {
        let Some(document) = pending.pop() else { break };
        let text = text_of(&document).unwrap_or_default();
        if text.contains("${") {
            let is_properties = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                name.starts_with("workspace.env.") && name.ends_with(".yaml")
            };
            found.extend(entries_of(folder).filter(is_properties));
        }
        for target in text.split("$ref").skip(1).filter_map(ref_target) {
            let path = document.with_file_name(&*percent_decode_str(target).decode_utf8_lossy());
            if let Ok(real) = path.canonicalize()
                && real.is_file()
                && found.insert(real)
            {
                pending.push(path);
            }
        }
    }
    found
}

/// The file part of the value that follows a `$ref` key, in JSON or YAML.
fn ref_target(after_key: &str) -> Option<&str> {
    let quotes = ['"', '\''];
    let value = after_key.trim_start_matches(quotes).trim_start();
    let value = value.strip_prefix(':')?.trim_start();
    let value = value.trim_start_matches(quotes);
    let file = value.split(['"', '\'', '#', ',', '}', '\n']).next()?.trim();
    (!file.is_empty()).then_some(file)
}

fn text_of(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() > LARGEST_READ {
        return None;
    }
    let bytes = std::fs::read(path).ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
