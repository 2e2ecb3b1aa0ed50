//! Warns where a topology's bindings ask less than the workspace's bindings that they replace.

use super::binding::DeclaredBinding;
use crate::gate::BindingMode;
use crate::suggest::listed;
use crate::workspace::findings::Findings;
use crate::workspace::format::key;
use crate::workspace::{Agent, Diagnostic};

pub fn warn_of_weakening(
    own: &[DeclaredBinding<'_>],
    inherited: &[DeclaredBinding<'_>],
    root: Option<&Agent>,
    findings: &mut Findings,
) {
    for original in inherited {
        let replacements: Vec<_> = own.iter().filter(|own| own.replaces(original)).collect();
        if original.mode.is_evaluated()
            && let Some(warning) = weakening(original, &replacements, root)
        {
            findings.push(warning);
        }
    }
}

/// The warning for the greatest way in which `replacements` ask less than `original`, if they do.
fn weakening(
    original: &DeclaredBinding<'_>,
    replacements: &[&DeclaredBinding<'_>],
    root: Option<&Agent>,
) -> Option<Diagnostic> {
    let &first_rival = replacements.first()?;
    let id = original.id;
    let source = original.node.location();

    let mut rivals = replacements.to_vec();
    rivals.retain(|declared| declared.mode.is_evaluated());
    let Some(&first_live) = rivals.first() else {
        let at = match first_rival.mode {
            BindingMode::Disabled => first_rival.at(key!(BINDING.enabled)),
            _ => first_rival.at(key!(BINDING.required)),
        };
        let message = format!("this topology opts out of `{id}`, which {source} binds");
        let help = "to see its verdict without acting on it, \
                    write `enabled: true` and `required: false`";
        return Some(at.warning("binding.opt-out", message).help(help));
    };

    rivals.retain(|declared| {
        declared.mode == BindingMode::Required || declared.mode == original.mode
    });
    if rivals.is_empty() {
        let message = format!("`{id}` is only advisory here, but {source} requires it");
        let help = "remove `required: false` to act on its verdict";
        let at = first_live.at(key!(BINDING.required));
        return Some(at.warning("binding.narrowed", message).help(help));
    }

    let mut dropped = original.judged_agents(root?);
    dropped.retain(|agent| !rivals.iter().any(|declared| declared.covers(agent)));
    if dropped.is_empty() {
        return None;
    }
    let dropped = listed(dropped, "or");
    let message = format!("this narrows `{id}` of {source}: it no longer checks {dropped}");
    let help = "add them to `scope` to keep the check";
    let at = first_live.at(key!(BINDING.scope));
    Some(at.warning("binding.narrowed", message).help(help))
}
