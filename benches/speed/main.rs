//! Every figure in `docs/performance.md`. `cargo bench -- GROUP…` runs some of the groups.
//!
//! Each group is a file with a `measure` function, which prints one line for each figure. `support`
//! has the generated inputs, the clocks and the ways to drive the binary.

mod eval;
mod frames;
mod history;
mod inspector;
mod run;
mod save;
mod serve;
mod sources;
mod stored_run;
mod support;
mod validate;

const GROUPS: [(&str, fn()); 10] = [
    ("validate", validate::measure),
    ("run", run::measure),
    ("save", save::measure),
    ("frames", frames::measure),
    ("inspector", inspector::measure),
    ("history", history::measure),
    ("stored-run", stored_run::measure),
    ("eval", eval::measure),
    ("serve", serve::measure),
    ("sources", sources::measure),
];

fn main() {
    let (flags, wanted): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` starts this too, but without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!(
            "there is no group `{unknown}`; the groups are {}",
            names.join(", ")
        );
        std::process::exit(2);
    }
    for (name, measure) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n{name}");
            measure();
        }
    }
}
