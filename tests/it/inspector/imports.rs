//! The modules of `src/tui` import each other in no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// The text of each module, by its path from the crate's root, such as `tui::app::frame`.
type Sources = BTreeMap<String, String>;
type Imports = BTreeMap<String, BTreeSet<String>>;

fn tui_sources() -> Sources {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Sources::new();
    for entry in walkdir::WalkDir::new(src.join("tui")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let file = path.strip_prefix(&src).unwrap().with_extension("");
            let names: Vec<_> = file.iter().map(|name| name.to_str().unwrap()).collect();
            let module = names.strip_suffix(&["mod"]).unwrap_or(&names).join("::");
            sources.insert(module, std::fs::read_to_string(&path).unwrap());
        }
    }
    sources
}

/// Every path that `source` names, in a `use` or anywhere else, with groups spelled out.
fn paths_in(source: &str) -> Vec<Vec<&str>> {
    // Comments, characters and strings are tokens too, so that nothing inside one counts.
    let token = Regex::new(r#"//.*|'(?:\\.|[^\\'])'|"(?s:\\.|[^"\\])*"|\w+|::|\S"#).unwrap();
    let tokens = token.find_iter(source).map(|found| found.as_str());
    let mut paths = Vec::new();
    let mut path = Vec::new();
    // What stands before each open group, such as `a::b` in `a::b::{c, d}`.
    let mut groups: Vec<Vec<&str>> = Vec::new();
    let mut continues = false;
    for token in tokens.filter(|token| !token.starts_with("//")) {
        match token {
            "::" => {}
            "{" if continues => groups.push(std::mem::take(&mut path)),
            _ if continues => path.push(token),
            _ => {
                paths.push(std::mem::take(&mut path));
                if token == "}" {
                    groups.pop();
                } else if token.starts_with(char::is_alphabetic) {
                    path = groups.last().cloned().unwrap_or_default();
                    path.push(token);
                }
            }
        }
        continues = token == "::";
    }
    paths.retain(|path| path.len() > 1);
    paths
}

/// The innermost module of `sources` on `path`, as that is written in `module`.
fn resolve<'a>(sources: &Sources, module: &[&'a str], path: &[&'a str]) -> Vec<&'a str> {
    let mut target = module.to_vec();
    for name in path {
        match *name {
            "crate" => target.clear(),
            "super" => _ = target.pop(),
            "self" => {}
            name => target.push(name),
        }
    }
    while !target.is_empty() && !sources.contains_key(&target.join("::")) {
        target.pop();
    }
    target
}

/// An import counts between the two modules that part ways under their common parent. So a folder
/// imports whatever any file in it does, and files that are clear of circles cannot hide one
/// between their folders.
fn imports_of(sources: &Sources) -> Imports {
    let mut imports = Imports::new();
    for (module, source) in sources {
        let from: Vec<_> = module.split("::").collect();
        for path in paths_in(source) {
            let to = resolve(sources, &from, &path);
            if to.is_empty() || to == from {
                continue;
            }
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let branch = |names: &[&str]| names[..names.len().min(shared + 1)].join("::");
            let imported = imports.entry(branch(&from)).or_default();
            imported.insert(branch(&to));
        }
    }
    imports
}

/// A circle of imports, with its first module again at its end.
fn find_circle(mut imports: Imports) -> Option<Vec<String>> {
    // A module that imports none of the remaining ones is on no circle.
    while let Some(clear) = imports
        .iter()
        .find(|(_, imported)| !imported.iter().any(|other| imports.contains_key(other)))
        .map(|(module, _)| module.clone())
    {
        imports.remove(&clear);
    }
    let mut module = imports.keys().next()?;
    let mut trail = Vec::new();
    while !trail.contains(module) {
        trail.push(module.clone());
        let mut imported = imports[module].iter();
        module = imported.find(|other| imports.contains_key(*other)).unwrap();
    }
    let start = trail.iter().position(|earlier| earlier == module).unwrap();
    trail.push(module.clone());
    Some(trail.split_off(start))
}

#[test]
fn the_inspector_has_no_circle_of_imports() {
    let imports = imports_of(&tui_sources());
    assert!(imports["tui::app"].contains("tui::base"));
    assert_eq!(find_circle(imports), None);
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let circle_with = |source: &str| {
        let sources = [
            ("tui", "mod a; mod b;"),
            ("tui::a", "mod one; mod two; pub use one::One;"),
            ("tui::a::one", "use crate::tui::b::B;"),
            ("tui::a::two", ""),
            ("tui::b", source),
        ];
        let sources = sources.map(|(module, source)| (module.to_owned(), source.to_owned()));
        find_circle(imports_of(&sources.into())).map(|circle| circle.join(" "))
    };
    for source in [
        "use crate::tui::a::One;",
        "use super::a::two::*;",
        "use super::{b, a};",
        "use crate::{run::{Run, Task}, tui::{a::{self as first}}};",
        "fn f() { crate::tui::a::two::g::<u8>('\"') }",
    ] {
        let circle = circle_with(source);
        assert_eq!(circle.as_deref(), Some("tui::a tui::b tui::a"), "{source}");
    }
    for source in [
        "// use super::a;",
        "const A: &str = \"super::a\";",
        "use crate::run::a;",
    ] {
        assert_eq!(circle_with(source), None, "{source}");
    }
}
