//! The lines around the panes: the header, the banners under it, and the hints.

use super::{ListRow, compact, runs};
use crate::report::model_name;
use crate::run::{Origin, Status};
use crate::text::{counted, duration, shorten};
use crate::tui::keys::{Action, key_of};
use crate::tui::state::{App, Feed, Pane, View};
use crate::tui::text::{Styled, Tone};

/// The header, with as much as fits in `width`. The run's status is the last thing to go.
pub fn header(app: &App, width: usize) -> ListRow {
    let place = |is_wordy: bool| match &app.project {
        Some(project) => {
            let name = Styled::new(shorten(&project.workspace.name, width / 5), Tone::Plain);
            match project.error_count() {
                0 => name.with(if is_wordy { " ✓ watching  " } else { "  " }, Tone::Good),
                errors => name.with(format!(" ✗ {}  ", counted(errors, "error")), Tone::Bad),
            }
        }
        None => Styled::new("exported run  ", Tone::Dim),
    };
    let named = Styled::new(format!("{}  ", app.shown.run.header.topology), Tone::Strong)
        .then(&status(app));
    let (mut facts, needed) = facts(app);
    let fits = |left: &Styled, facts: &[String]| {
        left.width() + 2 + facts.join(" · ").chars().count() <= width
    };
    let brand = Styled::new(if width < 100 { "" } else { "gatewatch  " }, Tone::Accent);
    let lefts = [
        brand.then(&place(true)).then(&named),
        place(false).then(&named),
        named,
    ];
    let left = lefts
        .iter()
        .find(|left| fits(left, &facts[..needed]))
        .or(lefts.last().filter(|left| left.width() <= width));
    let left = left.cloned().unwrap_or_else(|| status(app));
    while !fits(&left, &facts) && facts.pop().is_some() {}
    ListRow {
        left,
        right: Styled::new(facts.join(" · "), Tone::Dim),
    }
}

pub fn status(app: &App) -> Styled {
    let run = &app.shown.run;
    let mut status = match run.status() {
        Some(Status::Passed) if run.is_unchecked() => {
            Styled::new("• PASSED, unchecked", Tone::Plain)
        }
        Some(status) => Styled::new(
            format!("{} {}", status.mark(), status.name().to_uppercase()),
            status,
        ),
        None if app.shown.feed == Feed::Preview => Styled::default(),
        None => Styled::new(format!("{} RUNNING", app.spinner()), Tone::Accent),
    };
    let is_stale = app
        .project
        .as_ref()
        .is_some_and(|project| project.is_stale(&run.header.topology));
    let qualifiers = [
        run.tasks
            .first()
            .filter(|_| run.is_direct_check())
            .map(|task| (format!("({} only)", task.start.agent), Tone::Plain)),
        is_stale.then(|| ("stale".to_owned(), Tone::Bad)),
        (!is_stale && app.shown.breaks_anywhere_today()).then(|| ("✗ now".to_owned(), Tone::Bad)),
    ];
    for (words, tone) in qualifiers.into_iter().flatten() {
        status.push(
            if status.text().is_empty() {
                words
            } else {
                format!(" {words}")
            },
            tone,
        );
    }
    status
}

/// Most needed first, and how many of them must be shown: what was paid for, and what was not live.
fn facts(app: &App) -> (Vec<String>, usize) {
    let run = &app.shown.run;
    let mut facts = run.labels();
    if app.shown.feed == Feed::Preview {
        return (facts, 0);
    }
    facts.push(counted(run.usage.model_calls, "call"));
    let needed = facts.len();
    if !matches!(
        run.header.origin,
        Origin::Direct | Origin::Fork { edited: true, .. }
    ) {
        facts.push(runs::origin_name(&run.header.origin).to_owned());
    }
    facts.push(duration(app.now_us()));
    facts.extend(
        (run.usage.tokens() > 0).then(|| format!("{} tokens", compact(run.usage.tokens()))),
    );
    facts.extend(run.usage.cost_usd.map(|cost| format!("${cost:.4}")));
    let root = run
        .header
        .snapshot
        .agents
        .first()
        .filter(|root| root.provider != crate::model::SCRIPTED);
    facts.extend(root.map(|root| model_name(&root.provider, &root.model)));
    (facts, needed)
}

/// Lines that stay under the header while what they say holds.
pub fn banners(app: &App) -> Vec<Styled> {
    let Some(project) = &app.project else {
        return Vec::new();
    };
    let mut banners = Vec::new();
    if project.is_demo {
        banners.push(
            Styled::new("Edit this copy and save: ", Tone::Dim)
                .with(project.workspace.root.to_string_lossy(), Tone::Key),
        );
    }
    if let Some((recheck, walked)) = &project.recheck {
        let (broken, mended) = (recheck.newly_failing.len(), recheck.newly_passing.len());
        let line = Styled::new(
            format!(
                "The schema edit breaks {}",
                counted(broken, "stored output")
            ),
            if broken > 0 { Tone::Bad } else { Tone::Plain },
        );
        let line = line.with(
            format!(" and mends {mended}"),
            if mended > 0 { Tone::Good } else { Tone::Plain },
        );
        let next = if *walked == 0 {
            "opens them".to_owned()
        } else {
            format!("next ({walked}/{})", broken + mended)
        };
        banners.push(
            line.with(" · ", Tone::Dim)
                .with(key_of(Action::NextBroken), Tone::Accent)
                .with(format!(" {next}"), Tone::Dim),
        );
    }
    if let [first, rest @ ..] = app.shown.edited_files.as_slice()
        && (project.recheck.is_none() || !app.shown.breaks_anywhere_today())
        && project.error_count() == 0
    {
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" and {} more", rest.len())
        };
        let keys = hint_line(&[(key_of(Action::Rerun), "reruns")]);
        banners.push(
            Styled::new(format!("Edited since this run: {first}{more}"), Tone::Warn)
                .with(" · ", Tone::Dim)
                .then(&keys),
        );
    }
    let approval = (app.is_typing() && !app.approvals.waiting.is_empty())
        .then(|| "a tool call waits for your approval".to_owned());
    let model = project
        .model
        .as_ref()
        .map(|(provider, model)| format!("runs use {}", model_name(provider, model)));
    let away = app
        .own
        .as_ref()
        .is_some_and(|own| own.parked.is_some())
        .then(|| {
            format!(
                "your run goes on; {} goes back to it",
                key_of(Action::Follow)
            )
        });
    let proving = project
        .proving
        .as_ref()
        .map(|_| "trying the canaries".to_owned());
    let modes: Vec<String> = [
        approval,
        model,
        proving,
        project
            .rerun_on_save
            .then(|| "every save reruns".to_owned()),
        away,
    ]
    .into_iter()
    .flatten()
    .collect();
    banners.extend(
        (!modes.is_empty()).then(|| Styled::new(format!("● {}", modes.join(" · ")), Tone::Warn)),
    );
    banners
}

/// Keys with what they do, as one line.
pub fn hint_line(hints: &[(&str, &str)]) -> Styled {
    let add = |line: Styled, (key, what): &(&str, &str)| {
        let gap = if line.text().is_empty() { "" } else { "  " };
        line.with(gap, Tone::Dim)
            .with(key, Tone::Accent)
            .with(format!(" {what}"), Tone::Dim)
    };
    hints.iter().fold(Styled::default(), add)
}

/// The keys that matter most where the user is, as many as fit in `width`.
pub fn footer(app: &App, width: usize) -> ListRow {
    let hint = |action, what| (key_of(action), what);
    if let Some(notice) = &app.notice {
        return ListRow {
            left: notice.clone(),
            right: Styled::default(),
        };
    }
    let right = hint_line(&[hint(Action::Help, "help"), hint(Action::Quit, "quit")]);
    let has_run = app.shown.feed != Feed::Preview;
    let mut hints = Vec::new();
    if app.search.is_some() {
        hints.extend([
            hint(Action::Next(1), "next match"),
            hint(Action::Back, "end search"),
        ]);
    } else if app.screen.view != View::Answer || app.screen.zoomed {
        hints.push(hint(Action::Back, "back"));
    }
    if app.own.is_some() {
        hints.push(hint(Action::Interrupt, "cancel"));
    } else if app.project.is_some() {
        hints.push(hint(Action::Run, "run"));
        hints.push(if has_run {
            hint(Action::Rerun, "rerun")
        } else {
            hint(Action::PickTopology, "topology")
        });
    }
    match app.screen.focus {
        Pane::Runs => hints.extend([
            hint(Action::Open, "open"),
            hint(Action::Search, "filter"),
            hint(Action::DiffRuns, "diff with shown"),
        ]),
        Pane::Gates => hints.extend([
            hint(Action::Open, "details"),
            hint(Action::Edit, "edit"),
            hint(Action::Prove, "prove"),
        ]),
        Pane::Problems => {
            hints.extend([hint(Action::Edit, "edit"), hint(Action::Open, "read whole")])
        }
        Pane::Timeline => hints.push(hint(Action::Open, "details")),
        _ if !has_run => hints.extend([
            hint(Action::Edit, "edit"),
            hint(Action::PickModel, "model"),
            hint(Action::Eval, "evals"),
        ]),
        _ => {
            hints.push(("[ ]", "attempt"));
            hints.extend(
                app.search
                    .is_none()
                    .then(|| hint(Action::Next(1), "next failure")),
            );
            hints.push(hint(Action::Edit, "edit"));
        }
    }
    hints.push(hint(Action::CyclePane(1), "pane"));
    if has_run {
        hints.extend([
            hint(Action::Show(View::Diff), "diff"),
            hint(Action::Show(View::Request), "request"),
            hint(Action::PickTopology, "topology"),
        ]);
        hints.extend([
            hint(Action::Search, "search"),
            hint(Action::Fork, "fork"),
            hint(Action::Zoom, "zoom"),
        ]);
    }
    if app.project.is_none() {
        hints.retain(|(key, _)| {
            ![
                Action::Edit,
                Action::Prove,
                Action::Fork,
                Action::PickTopology,
            ]
            .map(key_of)
            .contains(key)
        });
    }
    while hints.len() > 1 && hint_line(&hints).width() + 2 + right.width() > width {
        hints.pop();
    }
    ListRow {
        left: hint_line(&hints),
        right,
    }
}
