//! Required checks of `workspace.yaml` that are not running as they were meant.

use super::{Binding, Diagnostic, Topology, Workspace};
use crate::gate::{BindingMode, Flag, Outcome, Verdict};
use crate::location::Location;

/// What is wrong with a binding of `workspace.yaml`. Only all the topologies together can show it,
/// so it is kept beside them.
#[derive(Debug)]
pub struct BindingFault {
    pub binding: Location,
    pub warning: Diagnostic,
    /// A scope at fault could have been meant for any topology.
    pub is_in_scope: bool,
}

impl Workspace {
    /// The required bindings of `topology` that are at fault, each with the warning that says how.
    pub(super) fn idle_checks<'a>(
        &'a self,
        topology: &'a Topology,
    ) -> impl Iterator<Item = (&'a Binding, &'a Diagnostic)> {
        self.binding_faults.iter().filter_map(|fault| {
            let mut bindings = topology.bindings.iter();
            let binding = bindings.find(|binding| binding.location == fault.binding)?;
            let agents = topology.root.walk();
            let applies = fault.is_in_scope || agents.iter().any(|agent| binding.covers(&agent.id));
            if applies && binding.mode == BindingMode::Required {
                Some((binding, &fault.warning))
            } else {
                None
            }
        })
    }

    /// The flags that stand against every answer of `topology`, whatever its checks say.
    pub fn standing_flags(&self, topology: &Topology) -> Vec<Flag> {
        let flag = |(binding, warning): (&Binding, &Diagnostic)| {
            let verdict = Verdict::new(Outcome::Error, warning.to_string());
            Flag::of_check(
                &binding.skill.id,
                &topology.root.id,
                binding.trigger,
                &verdict,
            )
        };
        self.idle_checks(topology).map(flag).collect()
    }
}
