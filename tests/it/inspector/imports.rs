//! The modules of `src/tui` import each other in no circle.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::imports::{ItemPath, paths_used, source_files};

/// The paths that each module names, by its own path from the crate's root.
type Sources = BTreeMap<ItemPath, Vec<ItemPath>>;
type Imports = BTreeMap<String, BTreeSet<String>>;

fn tui_sources() -> Sources {
    source_files()
        .into_iter()
        .filter(|file| file.path.starts_with("tui"))
        .map(|file| (file.module, file.uses))
        .collect()
}

/// The innermost module of `sources` on `path`.
fn module_on<'a>(sources: &Sources, mut path: &'a [String]) -> &'a [String] {
    while !path.is_empty() && !sources.contains_key(path) {
        path = &path[..path.len() - 1];
    }
    path
}

/// An import counts between the two modules that part ways under their common parent. So a folder
/// imports whatever any file in it does, and files that are clear of circles cannot hide one
/// between their folders.
fn imports_of(sources: &Sources) -> Imports {
    let mut imports = Imports::new();
    for (from, paths) in sources {
        for path in paths {
            let to = module_on(sources, path);
            if to.is_empty() || to == from {
                continue;
            }
            let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
            let branch = |names: &[String]| names[..names.len().min(shared + 1)].join("::");
            let imported = imports.entry(branch(from)).or_default();
            imported.insert(branch(to));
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
        let sources = sources.map(|(module, source)| {
            let module: ItemPath = module.split("::").map(str::to_owned).collect();
            let uses = paths_used(&module, source);
            (module, uses)
        });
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
