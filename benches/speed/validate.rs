//! `validate` as a whole process, on generated workspaces and on the one that `BENCH_WORKSPACE`
//! names.

use walkdir::WalkDir;

use crate::support::lab::Lab;
use crate::support::process::{time, times};
use crate::support::swarmkit::SwarmKit;
use crate::support::timing::{Times, report};

pub fn measure() {
    let lab = Lab::new();
    report("--version", times(&lab, 200, &["--version"]));
    if let Some(root) = std::env::var_os("BENCH_WORKSPACE") {
        let root = std::path::absolute(root).unwrap().display().to_string();
        report(
            "validate, BENCH_WORKSPACE",
            times(&lab, 200, &["validate", &root]),
        );
        if let Some(swarmkit) = SwarmKit::find() {
            compare(&swarmkit, &root);
        }
    }
    for files in [100, 1000] {
        report(
            format!("validate, {files} files"),
            times(&Lab::of_files(files), 30, &["validate"]),
        );
    }
}

/// Times SwarmKit on a copy, because it leaves its databases in a workspace that it validates.
fn compare(swarmkit: &SwarmKit, original: &str) {
    let lab = &Lab::new();
    for file in WalkDir::new(original)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        let path = file.path().strip_prefix(original).unwrap();
        lab.write(path.to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let root = lab.root.to_str().unwrap();
    report(
        "  SwarmKit, whole process",
        Times::of(1, |_| {
            time(&mut swarmkit.command(lab, &["validate", root]), 0)
        }),
    );
    let import = "from swarmkit_runtime.resolver import resolve_workspace";
    report(
        "  SwarmKit, warm resolve",
        swarmkit.warm(root, import, "resolve_workspace(root)"),
    );
    let read = "import yaml; texts = [path.read_text() for path in root.rglob('*.yaml')]";
    for loader in ["SafeLoader", "CSafeLoader"] {
        let parse = format!("[yaml.load(text, yaml.{loader}) for text in texts]");
        report(
            format!("  PyYAML parse alone, {loader}"),
            swarmkit.warm(root, read, &parse),
        );
    }
}
