//! Files as people save them, and files past the limits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

const MAIN: &str = "\
root:
  id: lead
  prompt:
    system: |
      Réponds 是.
      Briefly.
  output_schema: {enum: [yes, no, 007, 1.5]}
";

#[test]
fn encodings_and_line_ends_change_nothing() {
    let crlf = MAIN.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let variants: [Vec<u8>; 6] = [
        MAIN.into(),
        format!("\u{feff}{crlf}").into(),
        MAIN.replace('\n', "\r").into(),
        format!("---\n{MAIN}...\n---\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in variants {
        let lab = Lab::new();
        lab.write("topologies/main.yaml", bytes);
        let root = &topology(&load(&lab), "main").root;
        assert_eq!(root.prompt, "Réponds 是.\nBriefly.");
        assert_eq!(
            **root.output_schema.as_ref().unwrap().document(),
            json!({"enum": ["yes", "no", "007", 1.5]})
        );
    }
}

#[test]
fn anchors_and_merge_keys_load() {
    let main = "root:\n  id: lead\n  model: &m {provider: openai, name: a}\n  \
                children:\n    - id: b\n      model: {name: 4.10, <<: *m}\n";
    let model = topology(&load_files(&[("topologies/main.yaml", main)]), "main")
        .root
        .children[0]
        .model
        .clone();
    assert_eq!(
        (model.provider.as_deref(), model.name.as_deref()),
        (Some("openai"), Some("4.10"))
    );
}

#[test]
fn an_ambiguous_file_is_refused_by_its_cause() {
    for (bytes, expected) in [
        (&b"root:\n\tid: lead\n"[..], [":2:", "tab"]),
        (b"root:\n  id: caf\xe9\n", [":2:10", "not UTF-8"]),
        (b"r\0o\0o\0t\0", [":1:2", "not UTF-8"]),
        (
            "root:\n  id: a\n  output_schema: {enum: [“a b”]}\n".as_bytes(),
            [":3:26", "curly quotes"],
        ),
        (
            "root:\n  id: a\n  output_schema:\n    \u{a0}type: object\n".as_bytes(),
            [":4:5", "no-break"],
        ),
        (
            b"root:\n<<<<<<< HEAD\n  id: a\n=======\n  id: b\n>>>>>>> other\n",
            [":2:1", "merge conflict"],
        ),
        (
            "root:\n  id:\u{a0}a\n  role: root\n".as_bytes(),
            [":2:6", "no-break"],
        ),
        (b"```yaml\nroot: {id: a}\n```\n", [":1:1", "code fence"]),
        (b"root:\n  id: !secret a\n", [":2:", "unknown tag"]),
        (b"root:\n  id: *\n", [":2:", "write \"*\""]),
        (
            b"root:\n  id: a\n  prompt:\n    system: Rule: be brief\n",
            [":4:", "quote text"],
        ),
        (
            b"root: {id: a}\n---\nroot: {id: b}\n",
            [":3:1", "second YAML document"],
        ),
    ] {
        let lab = Lab::new();
        lab.write("topologies/main.yaml", bytes);
        assert_only_error(&load(&lab), &expected);
    }
}

#[test]
fn json_is_strict_and_says_why() {
    let main = format!("{ROOT}  output_schema: s.json\n");
    for (json, expected) in [
        (
            "{\n  // why\n  \"type\": \"object\"\n}",
            [":2:3", "no comments"],
        ),
        (
            "{\n  \"type\": \"object\" /* why */\n}",
            [":2:20", "no comments"],
        ),
        ("{\n  \"type\": \"object\",\n}", [":2:19", "trailing comma"]),
        ("{\"required\": [\"é\",]}", [":1:18", "trailing comma"]),
        ("{“type”: 1}", [":1:2", "curly quotes"]),
        (
            "{\"type\": \"object\",\n \"type\": \"array\"}",
            [":2:2", "duplicate key"],
        ),
    ] {
        assert_only_error(
            &load_files(&[("topologies/main.yaml", &main), ("topologies/s.json", json)]),
            &expected,
        );
    }
    let tabbed = "\t{\n\t\"const\"\n:\t\"\\ud83d\\ude00\\/\",\"minimum\":-1e2\n}";
    let main = topology(
        &load_files(&[
            ("topologies/main.yaml", &main),
            ("topologies/s.json", tabbed),
        ]),
        "main",
    );
    assert_eq!(
        **main.root.output_schema.as_ref().unwrap().document(),
        json!({"const": "😀/", "minimum": -100.0})
    );
}

#[test]
fn leftovers_and_schemas_are_not_artifacts() {
    let workspace = load_files(&[
        (
            "topologies/main.yaml",
            &format!("{ROOT}  output_schema: report.yaml\n"),
        ),
        ("topologies/report.yaml", "$ref: part.yaml\n"),
        ("topologies/part.yaml", "type: object\n"),
        ("topologies/schemas/unused.yaml", "["),
        ("topologies/.#main.yaml", "["),
        ("topologies/main.yaml~", "["),
        ("topologies/.old/main.yaml", "["),
    ]);
    assert_eq!(
        (workspace.topologies.len(), errors(&workspace).len()),
        (1, 0)
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let bomb: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        .collect();
    let tower: String = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    for (content, expected) in [
        (format!("a0: &a0 x\n{bomb}"), "200000 values"),
        (format!("a0: &a0 {}\n{bomb}", "x".repeat(100_000)), "16 MiB"),
        (format!("a0: &a0 x\n{tower}"), "100 levels"),
        (format!("a: {}", "[".repeat(100_000)), "nesting"),
        ("- ".repeat(100_000), "nesting"),
        ("a: &a [*a]".to_owned(), "alias"),
        ("#".repeat(5 << 20), "4 MiB"),
    ] {
        assert_only_error(
            &load_files(&[("topologies/main.yaml", &content)]),
            &[expected],
        );
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_mangled_topology_resolves_or_says_why(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..6usize, "[-:{}\\[\\]&*!|>'\"#$\n\t é]{0,3}"),
            1..4,
        ),
    ) {
        let binding = bind(&["id: check, trigger: post_output, scope: a"]);
        let mut text = format!("{MAIN}  children: [{{id: a, depends_on: []}}]\n{binding}");
        for (place, removed, inserted) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        let files = [("topologies/main.yaml", &*text), ("skills/check.yaml", JUDGE)];
        let workspace = load_files(&files);
        prop_assert_eq!(workspace.topologies[0].resolved.is_ok(), errors(&workspace).is_empty());
        for found in &workspace.diagnostics {
            prop_assert!(found.render(true).contains(found.code));
        }
    }
}

#[test]
fn a_broken_file_does_not_turn_its_schema_into_an_artifact() {
    let broken_files = |main: &str, other: &str| {
        let workspace = load_files(&[
            ("topologies/main.yaml", main),
            ("topologies/other.yaml", other),
        ]);
        let mut files: Vec<_> = errors(&workspace)
            .iter()
            .map(|error| error.location.file.clone())
            .collect();
        files.dedup();
        files
    };
    let schema = "type: object\n";
    let main = ["topologies/main.yaml"];
    let both = ["topologies/main.yaml", "topologies/other.yaml"];
    assert_eq!(
        broken_files("root:\n  output_schema: other.yaml\n[", schema),
        main
    );
    assert_eq!(
        broken_files("root:\n  output_schema:\n    other.yaml\n[", schema),
        main
    );
    assert_eq!(
        broken_files("root:\n  output_schema: third.yaml\n[", schema),
        both
    );
    assert_eq!(broken_files("# See other.yaml.\n[", "runtime: {}\n"), both);
}
