//! Reads which parts of the crate each source file names, for the tests of layering.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names that lead from the crate's root to a module or an item.
pub type ItemPath = Vec<String>;

pub struct SourceFile {
    /// Its path under `src`.
    pub path: PathBuf,
    /// The module that it holds, which is empty for `lib.rs` and `main.rs`.
    pub module: ItemPath,
    pub uses: Vec<ItemPath>,
}

pub fn source_files() -> Vec<SourceFile> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&source).sort_by_file_name() {
        let file = entry.unwrap().into_path();
        if file.extension().is_some_and(|ending| ending == "rs") {
            let path = file.strip_prefix(&source).unwrap().to_owned();
            let module = module_of(&path);
            let uses = paths_used(&module, &fs::read_to_string(&file).unwrap());
            files.push(SourceFile { path, module, uses });
        }
    }
    files
}

fn module_of(file: &Path) -> ItemPath {
    let mut module: ItemPath = file
        .with_extension("")
        .iter()
        .map(|name| name.to_str().unwrap().to_owned())
        .collect();
    if module == ["lib"] || module == ["main"] || module.last().is_some_and(|name| name == "mod") {
        module.pop();
    }
    module
}

/// Every path in `code` that starts with `crate`, `super`, `self` or a module that `code` declares,
/// in an import or anywhere else, as seen from the crate's root. A glob ends in `*`. Comments and
/// strings are not code.
pub fn paths_used(module: &[String], code: &str) -> Vec<ItemPath> {
    let mut found = Vec::new();
    scan_module(module, code.parse().unwrap(), &mut found);
    found
}

fn scan_module(module: &[String], code: TokenStream, found: &mut Vec<ItemPath>) {
    let mut starts = ["crate", "super", "self"].map(str::to_owned).to_vec();
    let tokens: Vec<TokenTree> = code.clone().into_iter().collect();
    for pair in tokens.windows(2) {
        if let [TokenTree::Ident(keyword), TokenTree::Ident(child)] = pair
            && keyword == "mod"
        {
            starts.push(child.to_string());
        }
    }
    scan(module, &starts, code, found);
}

/// `starts` are the names with which a path into this crate can begin.
fn scan(module: &[String], starts: &[String], code: TokenStream, found: &mut Vec<ItemPath>) {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut rest = tokens.as_slice();
    loop {
        rest = match rest {
            [] => return,
            // Inside an inline module, `super` is the file's own module.
            [
                TokenTree::Ident(keyword),
                TokenTree::Ident(name),
                TokenTree::Group(body),
                after @ ..,
            ] if keyword == "mod" => {
                scan_module(
                    &[module, &[name.to_string()]].concat(),
                    body.stream(),
                    found,
                );
                after
            }
            [TokenTree::Ident(first), after @ ..]
                if starts.contains(&first.to_string()) && after_separator(after).is_some() =>
            {
                follow(module.to_vec(), rest, found)
            }
            // The rest of another crate's path may hold the name of one of our modules.
            _ if let Some([TokenTree::Ident(_), after @ ..]) = after_separator(rest) => after,
            [TokenTree::Group(group), after @ ..] => {
                scan(module, starts, group.stream(), found);
                after
            }
            [_, after @ ..] => after,
        };
    }
}

/// Follows the path that `tokens` start with from `path`, and gives the tokens after it.
fn follow<'a>(
    mut path: ItemPath,
    tokens: &'a [TokenTree],
    found: &mut Vec<ItemPath>,
) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Ident(name), after @ ..] => {
            match name.to_string().as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                name => path.push(name.to_owned()),
            }
            if let Some(more) = after_separator(after) {
                return follow(path, more, found);
            }
            found.push(path);
            after
        }
        [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
            let list: Vec<TokenTree> = list.stream().into_iter().collect();
            for branch in list.split(|token| is_punctuation(token, ',')) {
                if !branch.is_empty() {
                    follow(path.clone(), branch, found);
                }
            }
            after
        }
        [glob, after @ ..] if is_punctuation(glob, '*') => {
            path.push("*".to_owned());
            found.push(path);
            after
        }
        // Type arguments follow, and may hold paths of their own.
        _ => {
            found.push(path);
            tokens
        }
    }
}

/// The tokens after a leading `::`, if there is one.
fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [one, two, after @ ..] if is_punctuation(one, ':') && is_punctuation(two, ':') => {
            Some(after)
        }
        _ => None,
    }
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == character)
}

#[test]
fn every_way_to_name_another_module_is_seen() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("a/b.rs", "use crate::x::Y;", &["x::Y"]),
        (
            "a/b.rs",
            "use crate::{x, y::{self, Z as W}, z::*,};",
            &["x", "y", "y::Z", "z::*"],
        ),
        ("a/b.rs", "use {std::fs, crate::x};", &["x"]),
        ("a/b.rs", "use super::C;", &["a::C"]),
        ("a/b.rs", "use super::super::x::Y;", &["x::Y"]),
        ("a/b.rs", "use super::{super::x, c};", &["x", "a::c"]),
        (
            "a/mod.rs",
            "use super::x; use self::b::C;",
            &["x", "a::b::C"],
        ),
        (
            "a/mod.rs",
            "mod fs; use fs::C; use std::fs::File;",
            &["a::fs::C"],
        ),
        ("a.rs", "use super::x;", &["x"]),
        (
            "a.rs",
            "mod tests { use super::{super::x, *}; }",
            &["x", "a::*"],
        ),
        (
            "a.rs",
            "fn f() { m!(crate::x::g::<crate::y::Z>()) }",
            &["x::g", "y::Z"],
        ),
        (
            "a.rs",
            "pub(crate) fn f(self) -> &str { \"crate::x\" } // crate::y",
            &[],
        ),
    ];
    for (file, code, expected) in cases {
        let used = paths_used(&module_of(Path::new(file)), code);
        let used: Vec<String> = used.iter().map(|path| path.join("::")).collect();
        assert_eq!(used, *expected, "{code}");
    }
}
