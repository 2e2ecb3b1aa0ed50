//! The files that a command line names, and what tells one state of a file from another.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use regex::Regex;

use super::Program;
use crate::text::fingerprint;

/// A larger file, such as a compiled validator, is known by its size and time.
const LARGEST_READ: u64 = 1 << 20;
/// How many command lines deep a name is looked for, as in `--program 'a=sh -c "./b"'`.
const DEEPEST: usize = 4;

/// A redirection of output, or one word of a shell script with its quotes.
static SHELL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#">[>|&]?|(?:[^\s;|&<>()`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"#)
        .expect("the pattern is valid")
});

impl Program {
    /// Every existing file that the command line names, each once: as a word, as the value in
    /// `--flag=value`, or inside a script such as that of `sh -c`. A program that is found on
    /// `PATH` is not named, and nor is a file that a script only sends output to.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let is_on_path = Path::new(self.name()).components().count() == 1;
        let mut search = Search {
            folders: vec![self.cwd.clone()],
            found: Vec::new(),
        };
        search.words(&self.argv[usize::from(is_on_path)..], 0);
        search.found
    }
}

struct Search {
    /// Where a relative name may start: the working folder, and each that a script changes to.
    folders: Vec<PathBuf>,
    found: Vec<PathBuf>,
}

impl Search {
    fn words(&mut self, words: &[String], depth: usize) {
        let mut previous = "";
        for word in words {
            match previous {
                "cd" | "-C" | "--directory" => self.enter(word),
                "-m" => self.python_module(word),
                _ => {}
            }
            if !previous.starts_with('>') {
                self.word(word, depth);
            }
            previous = word;
        }
    }

    fn word(&mut self, word: &str, depth: usize) {
        if self.file(word) || depth == DEEPEST {
            return;
        }
        let inner = script_words(word);
        if inner != [word] {
            self.words(&inner, depth + 1);
        }
        if let Some((name, value)) = word.split_once('=')
            && !name.contains(' ')
        {
            self.word(value, depth + 1);
        } else if let Some((file, _)) = word.split_once(':') {
            // Runners name a part of a file this way, as in `test_a.py::test_b`.
            self.file(file);
        }
    }

    fn enter(&mut self, name: &str) {
        let mut below = self.folders.iter().rev().map(|folder| folder.join(name));
        if let Some(folder) = below.find(|folder| folder.is_dir()) {
            self.folders.push(folder);
        }
    }

    fn python_module(&mut self, module: &str) {
        let path = module.replace('.', "/");
        self.file(&format!("{path}.py"));
        self.file(&format!("{path}/__main__.py"));
    }

    /// Keeps `name` if it is a file, and says whether it is.
    fn file(&mut self, name: &str) -> bool {
        let mut is_file = false;
        for folder in &self.folders {
            let path: PathBuf = folder.join(name).components().collect();
            if path.is_file() {
                is_file = true;
                if !self.found.contains(&path) {
                    self.found.push(path);
                }
            }
        }
        is_file
    }
}

fn script_words(script: &str) -> Vec<String> {
    let unquoted = |token: &str| match shell_words::split(token) {
        Ok(words) => words.concat(),
        Err(_) => token.to_owned(),
    };
    let tokens = SHELL_TOKEN.find_iter(script);
    tokens.map(|token| unquoted(token.as_str())).collect()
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
