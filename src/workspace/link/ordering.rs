//! `depends_on` among sibling agents and `requires` among skills: known names, and no cycles.

use indexmap::IndexMap;

use super::grants::GrantedSkills;
use crate::suggest::did_you_mean;
use crate::workspace::findings::Findings;
use crate::workspace::format::key;
use crate::workspace::source::Node;

/// For each name, the names that it waits for, each with the entry that says so.
type Edges<'a> = IndexMap<&'a str, Vec<(&'a str, Node<'a>)>>;

/// A cycle as "a → b → a", with the entry that closes it.
fn cycle<'a>(edges: &Edges<'a>) -> Option<(String, Node<'a>)> {
    let mut done = vec![false; edges.len()];
    for start in 0..edges.len() {
        // Each step of the path, with how many of its edges have been followed.
        let mut path = IndexMap::from([(start, 0)]);
        while let Some((&from, followed)) = path.last_mut() {
            if done[from] || *followed == edges[from].len() {
                done[from] = true;
                path.pop();
                continue;
            }
            let (name, at) = &edges[from][*followed];
            *followed += 1;
            let Some(to) = edges.get_index_of(name) else {
                continue;
            };
            if let Some(first) = path.get_index_of(&to) {
                let names = path
                    .keys()
                    .skip(first)
                    .filter_map(|step| edges.get_index(*step))
                    .map(|(name, _)| *name);
                return Some((names.chain([*name]).collect::<Vec<_>>().join(" → "), *at));
            }
            path.insert(to, 0);
        }
    }
    None
}

/// Checks the `depends_on` of the children of `parent`.
pub fn check_dependencies(parent: Node<'_>, is_root: bool, findings: &mut Findings) {
    if is_root && let Some(entry) = parent.items(key!(AGENT.depends_on)).next() {
        let message = "the root has no siblings to wait for";
        let error = entry.error("agent.depends-on-unknown", message);
        findings.push(error.help("remove it"));
    }
    let mut edges = Edges::new();
    for child in parent.items(key!(AGENT.children)) {
        if let Some(id) = child.text(key!(AGENT.id)) {
            edges.insert(id, child.names(key!(AGENT.depends_on)).collect());
        }
    }
    let mut has_self_loop = false;
    for (id, needs) in &edges {
        for (other, at) in needs {
            if other == id {
                has_self_loop = true;
                findings.push(
                    at.error("agent.depends-on-self", format!("`{id}` waits for itself"))
                        .help("remove it"),
                );
            } else if !edges.contains_key(other) {
                let siblings = edges.keys().copied().filter(|sibling| sibling != id);
                let help = did_you_mean(
                    other,
                    siblings,
                    "an agent can wait only for another child of its parent",
                );
                findings.push(
                    at.error(
                        "agent.depends-on-unknown",
                        format!("`{id}` has no sibling `{other}`"),
                    )
                    .help(help),
                );
            }
        }
    }
    if !has_self_loop && let Some((names, at)) = cycle(&edges) {
        let error = at.error(
            "agent.depends-on-cycle",
            format!("these agents wait for each other: {names}"),
        );
        findings.push(error.help("remove one of these dependencies"));
    }
}

/// Reads and checks an agent's `requires`. `held` is `None` if its skills are not known.
pub fn requires(
    agent: Node<'_>,
    held: Option<&GrantedSkills>,
    findings: &mut Findings,
) -> IndexMap<String, Vec<String>> {
    let entries = || agent.entries(key!(AGENT.requires));
    let edges: Edges<'_> = entries()
        .map(|(skill, list)| (skill, list.texts().collect()))
        .collect();
    let guarded = entries().map(|(skill, list)| (skill, list.key()));
    for (skill, at) in guarded.chain(edges.values().flatten().copied()) {
        if let Some(held) = held
            && !held.contains_key(skill)
        {
            let error = at.error(
                "agent.requires-unknown-skill",
                format!("this agent has no skill `{skill}`"),
            );
            findings.push(error.help(did_you_mean(
                skill,
                held.keys().map(String::as_str),
                "add it to `skills`",
            )));
        }
    }
    if let Some((names, at)) = cycle(&edges) {
        let error = at.error(
            "agent.requires-cycle",
            format!("none of these skills can be called first: {names}"),
        );
        findings.push(error.help("remove one of these requirements"));
    }
    let owned =
        |needs: Vec<(&str, Node<'_>)>| needs.into_iter().map(|(name, _)| name.to_owned()).collect();
    edges
        .into_iter()
        .map(|(skill, needs)| (skill.to_owned(), owned(needs)))
        .collect()
}
