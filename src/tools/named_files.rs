//! The files that a command line names, and what tells one state of a file from another.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::Program;
use super::shell::{Token, tokens};
use crate::text::fingerprint;

/// A larger file, such as a compiled validator, is known by its size and time.
pub(super) const LARGEST_READ: u64 = 1 << 20;
/// How many command lines deep a name is looked for, as in `--program 'a=sh -c "./b"'`.
const DEEPEST: usize = 4;

const SHELLS: &str = "sh bash dash zsh ksh fish pwsh";
/// Words that are followed by the program that really runs.
const LAUNCHERS: &str = "python pypy node deno bun tsx ts-node ruby perl php lua Rscript java awk \
    go uv uvx poetry pipenv npx bundle mcp fastmcp coverage run env exec time timeout source . ! \
    if then else do { nice nohup ionice setsid stdbuf sudo xargs command";
/// One of these runs a script even after a wrapper that is not known.
const INTERPRETERS: &str = "sh bash python python3 node ruby perl";
/// No build writes a script with one of these endings.
const HANDWRITTEN: &str = "py sh bash rb pl php lua R awk";
/// A launcher's flags that take a value.
const FLAGS_WITH_VALUE: &str = "-W -X -r -cp -o --with --python --project --import";
/// With one of these, a launcher takes its code from elsewhere, or only checks a file's syntax.
const FLAGS_WITHOUT_SCRIPT: &str = "-c -n -l --check --eval";
/// What a script runs after one of these has just been built from the files under test.
const BUILDERS: &str = "make cmake cargo rustc cc gcc g++ clang tsc build";
/// A file given under a name with one of these in it says how to judge.
const RULE_WORDS: &str = "schema config rules rcfile policy";

/// What a file is to the program that names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// The file is run.
    Script,
    /// A schema or a configuration.
    Rules,
    /// Anything else, such as a file under test or a log.
    Data,
}

#[derive(Debug)]
pub struct NamedFile {
    pub path: PathBuf,
    pub role: FileRole,
}

impl NamedFile {
    /// The file that `value` names in `folder`, where it is given to the flag or argument `key`.
    pub fn given(folder: &Path, key: &str, value: &str) -> Option<Self> {
        let path: PathBuf = folder.join(value).components().collect();
        let is_schema = value.contains("schema") && has_ending(&path, "json yaml yml xsd")
            || has_ending(&path, "jq rego");
        let is_rules = is_schema || RULE_WORDS.split(' ').any(|word| key.contains(word));
        let role = if is_rules {
            FileRole::Rules
        } else {
            FileRole::Data
        };
        path.is_file().then_some(Self { path, role })
    }
}

impl Program {
    /// Every existing file that the command line names, each once: as a word, as the value in
    /// `--flag=value`, or inside a script such as that of `sh -c`. A program that is found on
    /// `PATH` is not named, and nor is a file that a script sends output to.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let files = self.files_by_role().into_iter();
        files.map(|file| file.path).collect()
    }

    pub fn files_by_role(&self) -> Vec<NamedFile> {
        let mut search = Search {
            folders: vec![self.cwd.clone()],
            ..Search::default()
        };
        let words = self.argv.iter().cloned().map(Token::Word);
        search.line(words.collect(), Place::Command);
        let Search {
            mut found, outputs, ..
        } = search;
        found.retain(|file| !outputs.contains(&file.path));
        found
    }
}

/// Where a word stands in its command.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Command,
    AfterShell,
    AfterLauncher,
    Argument,
}

#[derive(Default)]
struct Search {
    /// Where a relative name may start: the working folder, and each that a script changes to.
    folders: Vec<PathBuf>,
    found: Vec<NamedFile>,
    outputs: Vec<PathBuf>,
    has_built: bool,
    depth: usize,
}

impl Search {
    /// Reads commands, each of whose first word stands at `start`.
    fn line(&mut self, tokens: Vec<Token>, start: Place) {
        let mut place = start;
        let mut previous = String::new();
        for token in tokens {
            match token {
                Token::End => {
                    place = start;
                    previous.clear();
                }
                Token::Output(name) => self.output(&name),
                Token::Word(name) if previous == "tee" && !name.starts_with('-') => {
                    self.output(&name)
                }
                Token::Word(_) if previous == "tee" => {}
                Token::Word(word) => {
                    place = self.word(&previous, &word, place);
                    previous = word;
                }
            }
        }
    }

    fn output(&mut self, name: &str) {
        let paths = self.folders.iter().map(|folder| folder.join(name));
        self.outputs.extend(paths);
    }

    fn inner_line(&mut self, text: &str, start: Place) {
        if self.depth < DEEPEST {
            self.depth += 1;
            self.line(tokens(text), start);
            self.depth -= 1;
        }
    }

    /// Reads one word, and says where the next one stands.
    fn word(&mut self, previous: &str, word: &str, place: Place) -> Place {
        let is_flag = |word: &str| word.starts_with('-');
        let entry = match previous {
            "--program" => Some(word),
            _ => word.strip_prefix("--program="),
        };
        if let Some((_, command)) = entry.and_then(|entry| entry.split_once('=')) {
            self.inner_line(command, Place::Command);
            self.has_built = false;
            return place;
        }
        if is_one_of(previous, "cd -C --directory") && self.enter(word) {
            return place;
        }
        if place == Place::AfterShell && is_flag(previous) && previous.ends_with('c') {
            self.inner_line(word, Place::Command);
            let runs_the_rest = word.contains("$0") || word.contains("exec \"$@\"");
            return if runs_the_rest {
                Place::AfterLauncher
            } else {
                Place::Argument
            };
        }
        if place == Place::AfterLauncher && previous == "-m" {
            let path = word.replace('.', "/");
            self.file(&format!("{path}.py"), "", true);
            self.file(&format!("{path}/__main__.py"), "", true);
            return Place::Argument;
        }
        let key = if is_flag(previous) { previous } else { "" };
        if place == Place::Argument && key.is_empty() && is_one_of(word, INTERPRETERS) {
            return self.command(word, Place::Command);
        }
        // The `-n` of `nice -n 5` is not that of `sh -n`.
        let is_number = word.parse::<i32>().is_ok();
        if place == Place::Argument || (is_one_of(previous, FLAGS_WITHOUT_SCRIPT) && !is_number) {
            self.argument(key, word);
            return Place::Argument;
        }
        let is_setting = (word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit()))
            && !self
                .folders
                .iter()
                .any(|folder| folder.join(word).is_file());
        let is_shell_option =
            place == Place::AfterShell && !key.starts_with("--") && key.ends_with(['o', 'O']);
        if is_flag(word) || is_setting || is_shell_option || is_one_of(previous, FLAGS_WITH_VALUE) {
            self.argument(key, word);
            return place;
        }
        self.command(word, place)
    }

    /// Reads a word that says what to run.
    fn command(&mut self, word: &str, place: Place) -> Place {
        let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
        let is_on_path = place == Place::Command && name == word;
        let is_built = self.has_built && !has_ending(Path::new(word), HANDWRITTEN);
        if !is_on_path && !self.file(word, "", !is_built) {
            self.argument("", word);
        }
        let unversioned = match name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) {
            "" => name,
            rest => rest,
        };
        self.has_built |= is_one_of(unversioned, BUILDERS);
        if is_one_of(unversioned, SHELLS) {
            Place::AfterShell
        } else if is_one_of(unversioned, LAUNCHERS) {
            Place::AfterLauncher
        } else {
            Place::Argument
        }
    }

    fn argument(&mut self, key: &str, word: &str) {
        if self.file(word, key, false) {
            return;
        }
        if word.contains([' ', '\n', '\'', '"']) {
            self.inner_line(word, Place::Argument);
        }
        if let Some((key, value)) = word.split_once('=') {
            self.file(value, key, false);
        } else if let Some((file, _)) = word.split_once(':') {
            // Runners name a part of a file this way, as in `test_a.py::test_b`.
            self.file(file, key, false);
        }
    }

    /// Takes `name` as a further working folder if it is a folder, and says whether it is.
    fn enter(&mut self, name: &str) -> bool {
        let mut below = self.folders.iter().rev().map(|folder| folder.join(name));
        let Some(folder) = below.find(|folder| folder.is_dir()) else {
            return false;
        };
        self.folders.push(folder);
        true
    }

    /// Keeps `name` if it is a file, and says whether it is.
    fn file(&mut self, name: &str, key: &str, is_run: bool) -> bool {
        let mut is_file = false;
        for folder in &self.folders {
            let Some(mut file) = NamedFile::given(folder, key, name) else {
                continue;
            };
            is_file = true;
            if is_run {
                file.role = FileRole::Script;
            }
            match self.found.iter_mut().find(|known| known.path == file.path) {
                Some(known) if known.role == FileRole::Data => *known = file,
                Some(_) => {}
                None => self.found.push(file),
            }
        }
        is_file
    }
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether a file's extension is one of `endings`, which are set apart by spaces.
pub fn has_ending(path: &Path, endings: &str) -> bool {
    let ending = path.extension().and_then(|ending| ending.to_str());
    ending.is_some_and(|ending| is_one_of(ending, endings))
}

/// A text that changes when the file does, or `None` if there is no such file to read. It is
/// stored, so it must stay the same for the same file.
pub fn file_state(path: &Path) -> Option<String> {
    let file = path.metadata().ok().filter(Metadata::is_file)?;
    if file.len() <= LARGEST_READ {
        return std::fs::read(path).ok().map(fingerprint);
    }
    let modified = file
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some(format!(
        "{} {}",
        file.len(),
        modified.unwrap_or_default().as_nanos()
    ))
}
