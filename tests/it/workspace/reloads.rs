//! A second load redoes only what changed, and agrees with a first one.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn what_did_not_change_is_the_same_object() {
    let user = format!("{ROOT}  output_schema: s.json\n");
    let lab = lab_with(&[
        ("topologies/a.yaml", &user),
        ("topologies/b.yaml", &user),
        ("topologies/s.json", "{}"),
    ]);
    let mut loader = Loader::new(&lab.root);
    let schema =
        |workspace: &Workspace| topology(workspace, "b").root.output_schema.clone().unwrap();
    let first = loader.load();
    lab.write(
        "topologies/b.yaml",
        format!("{user}  prompt: {{system: New.}}\n"),
    );
    let second = loader.load();
    assert!(Arc::ptr_eq(&topology(&first, "a"), &topology(&second, "a")));
    assert!(Arc::ptr_eq(&schema(&first), &schema(&second)));
    assert_eq!(topology(&second, "b").root.prompt, "New.");
    lab.write("topologies/s.json", r#"{"type": "object"}"#);
    assert_ne!(schema(&loader.load()).hash(), schema(&second).hash());
}

#[test]
fn a_file_that_stops_parsing_keeps_its_name() {
    let lab = lab_with(&[(
        "topologies/a.yaml",
        &format!("metadata: {{name: main}}\n{ROOT}"),
    )]);
    let mut loader = Loader::new(&lab.root);
    loader.load();
    lab.write("topologies/a.yaml", "[");
    assert!(is_blocked(&loader.load(), "main"));
    assert!(
        load(&lab)
            .topology("main")
            .unwrap_err()
            .to_string()
            .contains("it may be in topologies/a.yaml:1")
    );
}

/// Each file, and what it may say. Any file may also be absent or unparseable.
fn versions() -> Vec<(&'static str, Vec<String>)> {
    let owned = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect();
    let composed = "category: decision\nimplementation: {type: composed, composes: [check]}\n";
    vec![
        (
            "workspace.yaml",
            owned(&[
                "kind: Workspace",
                &bind(&["id: check, trigger: post_output"]),
            ]),
        ),
        ("workspace.env.yaml", owned(&["word: a", "word: b"])),
        (
            "skills/check.yaml",
            owned(&[JUDGE, HELPER, &JUDGE.replace("Judge it.", "'${word}'")]),
        ),
        ("skills/panel.yaml", owned(&[composed, JUDGE])),
        (
            "archetypes/base.yaml",
            owned(&[
                "defaults: {skills: [panel]}",
                "defaults: {output_schema: ../s.yaml}",
            ]),
        ),
        ("s.yaml", owned(&["const: ${word}", "$ref: t.yaml"])),
        ("t.yaml", owned(&["type: array", "type: string"])),
        (
            "providers/own.yaml",
            owned(&["spec: {extends: openai}", "spec: {extends: nothing}"]),
        ),
        ("replies/main.yaml", owned(&["lead: [a]", "lead: [b]"])),
        (
            "canaries/c.yaml",
            owned(&["{topology: main, skill: check, content: x, expect: fail}"]),
        ),
        (
            "topologies/main.yaml",
            owned(&[
                "root: {id: lead, archetype: base, model: {provider: own}}",
                "root: {id: lead, skills: [{abstract: {category: decision}}]}",
            ]),
        ),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 20,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_reload_equals_a_fresh_load(
        edits in prop::collection::vec((0..versions().len(), 0..10usize), 25),
    ) {
        let (lab, versions) = (Lab::new(), versions());
        for (path, texts) in &versions {
            lab.write(path, &texts[0]);
        }
        let mut loader = Loader::new(&lab.root);
        for (file, choice) in edits {
            let (path, texts) = &versions[file];
            match choice {
                0 if file > 0 => {
                    // An earlier edit may have removed it already.
                    let _ = std::fs::remove_file(lab.root.join(path));
                }
                1 => {
                    lab.write(path, "[");
                }
                _ => {
                    lab.write(path, &texts[choice % texts.len()]);
                }
            }
            let told = |w: Workspace| {
                format!("{:?}", (w.topologies, w.skills, w.canaries, w.diagnostics))
            };
            prop_assert_eq!(told(loader.load()), told(load(&lab)));
        }
    }
}
