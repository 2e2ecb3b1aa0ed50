//! The top line of the screen.

use crate::model::is_stand_in;
use crate::report::tree::{RunNode, model_name, origin_name};
use crate::run::Origin;
use crate::text::{counted, duration, shorten};
use crate::tui::base::{Feed, Ink, ListRow, Scene, Styled, compact};
use crate::tui::outcome;

/// The header, with as much as fits in `width`. The run's status is the last thing to go.
pub fn header_row(scene: &Scene, width: usize) -> ListRow {
    let topology = format!("{}  ", scene.viewed.run.header.topology);
    let named = Styled::new(topology, Ink::Strong).then(&outcome::status(scene));
    let mut wordy = Styled::default();
    if width >= 100 {
        wordy.push("gatewatch  ", Ink::Accent);
    }
    let wordy = wordy
        .then(&place(scene, width, " ✓ watching  "))
        .then(&named);
    let terse = place(scene, width, "  ").then(&named);

    let mut facts = essential_facts(scene);
    let fits = |left: &Styled, facts: &[String]| {
        left.width() + 2 + facts.join(" · ").chars().count() <= width
    };
    let essential = if scene.viewed.feed == Feed::Preview {
        &[]
    } else {
        facts.as_slice()
    };
    let lefts = [
        outcome::with_count(scene, wordy.clone()),
        outcome::with_count(scene, terse.clone()),
        wordy,
        terse,
    ];
    let left = match lefts.into_iter().find(|left| fits(left, essential)) {
        Some(left) => left,
        None if named.width() <= width => named,
        None => outcome::status(scene),
    };
    if scene.viewed.feed != Feed::Preview {
        facts.extend(further_facts(scene));
    }
    while !facts.is_empty() && !fits(&left, &facts) {
        facts.pop();
    }
    ListRow {
        left,
        right: Styled::new(facts.join(" · "), Ink::Dim),
    }
}

/// The workspace's name, followed by its errors or else by `if_sound`.
fn place(scene: &Scene, width: usize, if_sound: &str) -> Styled {
    let Some(project) = &scene.project else {
        return Styled::new("exported run  ", Ink::Dim);
    };
    let name = Styled::new(shorten(&project.workspace.name, width / 5), Ink::Plain);
    match project.error_count() {
        0 => name.with(if_sound, Ink::Good),
        errors => name.with(format!(" ✗ {}  ", counted(errors, "error")), Ink::Bad),
    }
}

/// What was not live and what was paid for. For a run, the left side gives way to these.
fn essential_facts(scene: &Scene) -> Vec<String> {
    let run = &scene.viewed.run;
    let mut facts = run.labels();
    if scene.viewed.feed != Feed::Preview {
        facts.push(counted(run.usage.model_calls, "call"));
    }
    facts
}

/// The other facts about a run, the most useful first.
fn further_facts(scene: &Scene) -> Vec<String> {
    let run = &scene.viewed.run;
    let mut facts = Vec::new();
    // The run's labels already say that a fork was edited.
    if !matches!(
        run.header.origin,
        Origin::Direct | Origin::Fork { edited: true, .. }
    ) {
        facts.push(origin_name(&run.header.origin).to_owned());
    }
    facts.push(duration(scene.now_us()));
    if run.usage.tokens() > 0 {
        facts.push(format!("{} tokens", compact(run.usage.tokens())));
    }
    if let Some(price) = RunNode::new(run).price() {
        facts.push(price);
    }
    if let Some(root) = run.header.snapshot.agents.first()
        && !is_stand_in(&root.provider)
    {
        facts.push(model_name(&root.provider, &root.model));
    }
    facts
}
