//! Reading a command line and finding its program, as the system's own shell would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use shell_words::ParseError;

/// The endings of programs on Windows, unless `PATHEXT` names others.
const ENDINGS: &str = ".COM;.EXE;.BAT;.CMD";

/// The words of `line`. On Windows a backslash is part of a path, and escapes nothing.
pub fn split(line: &str) -> Result<Vec<String>, ParseError> {
    if cfg!(windows) {
        split_keeping_backslashes(line)
    } else {
        shell_words::split(line)
    }
}

/// What to start for the program `name`, given its `PATH`. Windows by itself tries only `.exe`,
/// whereas `npx` and `code` are `.cmd` files.
pub fn program(name: &Path, search_path: Option<&OsStr>) -> PathBuf {
    if cfg!(windows) {
        let endings = std::env::var("PATHEXT").unwrap_or_else(|_| ENDINGS.to_owned());
        if let Some(found) = with_ending(name, search_path.unwrap_or_default(), &endings) {
            return found;
        }
    }
    name.to_owned()
}

fn split_keeping_backslashes(line: &str) -> Result<Vec<String>, ParseError> {
    // No argument can hold a null character, so one can stand in.
    let words = shell_words::split(&line.replace('\\', "\0"))?;
    Ok(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

fn with_ending(name: &Path, search_path: &OsStr, endings: &str) -> Option<PathBuf> {
    let places = if name.components().count() > 1 {
        vec![name.to_owned()]
    } else {
        let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(name)).collect()
    };
    places.iter().find_map(|place| {
        let endings = endings
            .split(';')
            .filter_map(|ending| ending.strip_prefix('.'));
        endings
            .map(|ending| place.with_added_extension(ending))
            .find(|file| file.is_file())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = split_keeping_backslashes(r#""C:\My Tools\" \\host\check.py -v"#).unwrap();
        assert_eq!(words, [r"C:\My Tools\", r"\\host\check.py", "-v"]);
    }

    #[test]
    fn a_program_is_found_by_its_ending_and_not_as_the_script_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["npx", "npx.CMD"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let find = |name: &Path| with_ending(name, folder.path().as_os_str(), ENDINGS);
        let expected = Some(folder.path().join("npx.CMD"));
        assert_eq!(find(Path::new("npx")), expected);
        assert_eq!(find(&folder.path().join("npx")), expected);
        assert_eq!(find(Path::new("uvx")), None);
    }
}
