//! Refuses `$ref`s that would judge one value for ever, or for far too long.

use std::collections::HashMap;

use super::CODE;
use super::graph::{RefGraph, SchemaAddress};
use crate::workspace::Diagnostic;

const LONGEST_CHAIN: usize = 100;
const MOST_APPLIED: usize = 100_000;

#[derive(Debug, thiserror::Error)]
enum EndlessRefs {
    #[error("these `$ref`s go round in a loop that checks nothing")]
    Loop,
    #[error("these `$ref`s go past the limit of {LONGEST_CHAIN} in a row")]
    TooLong,
    #[error("these `$ref`s go past the limit of {MOST_APPLIED} schemas for one value")]
    TooMany,
}

/// The work of judging one value by a subschema.
#[derive(Clone, Copy)]
struct JudgingCost {
    /// How many schemas judge the value.
    applied: usize,
    /// The length of the longest chain of those schemas.
    chain: usize,
}

/// The cost of each subschema seen so far, or `None` while it is being worked out.
type KnownCosts<'a> = HashMap<&'a SchemaAddress, Option<JudgingCost>>;

pub fn endless_refs(graph: &RefGraph) -> Option<Diagnostic> {
    let mut costs = KnownCosts::new();
    for start in graph.subschemas.keys() {
        if graph.refs.contains_key(start)
            && let Err((address, fault)) = cost(graph, start, 0, &mut costs)
        {
            let at = graph.node(address).nearest("/$ref");
            let error = at.error(CODE, fault.to_string());
            return Some(error.help("recurse only under `properties` or `items`"));
        }
    }
    None
}

fn cost<'a>(
    graph: &'a RefGraph,
    address: &'a SchemaAddress,
    depth: usize,
    costs: &mut KnownCosts<'a>,
) -> Result<JudgingCost, (&'a SchemaAddress, EndlessRefs)> {
    if let Some(known) = costs.get(address) {
        return known.ok_or((address, EndlessRefs::Loop));
    }
    if depth > LONGEST_CHAIN {
        return Err((address, EndlessRefs::TooLong));
    }
    costs.insert(address, None);
    let mut total = JudgingCost {
        applied: 1,
        chain: 0,
    };
    let subschema = graph.subschemas.get(address);
    let in_place = subschema
        .into_iter()
        .flat_map(|subschema| &subschema.in_place);
    for next in in_place.chain(graph.refs.get(address)) {
        let below = cost(graph, next, depth + 1, costs)?;
        total.applied += below.applied;
        total.chain = total.chain.max(below.chain + 1);
    }
    if total.chain > LONGEST_CHAIN {
        return Err((address, EndlessRefs::TooLong));
    }
    if total.applied > MOST_APPLIED {
        return Err((address, EndlessRefs::TooMany));
    }
    costs.insert(address, Some(total));
    Ok(total)
}
