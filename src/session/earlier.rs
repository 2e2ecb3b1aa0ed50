//! Keeps a rerun on the topology version and the providers of the run that it repeats.

use std::sync::Arc;

use super::{Refusal, runnable};
use crate::engine::snapshot;
use crate::run::{AgentSnapshot, Overrides, Run};
use crate::workspace::{Topology, Workspace};

pub struct EarlierRun {
    version: Option<String>,
    /// The agents of a run that did not record its overrides. Of any other run there are none.
    unexplained_agents: Vec<AgentSnapshot>,
}

impl EarlierRun {
    pub(super) fn of(run: &Run) -> Self {
        let header = &run.header;
        let unexplained_agents = match header.overrides {
            Some(_) => Vec::new(),
            None => header.snapshot.agents.clone(),
        };
        Self {
            version: header.topology_version.clone(),
            unexplained_agents,
        }
    }

    /// The run's own version of the topology `name` while that exists, and otherwise today's.
    pub(super) fn topology(
        &self,
        workspace: &Workspace,
        name: &str,
    ) -> Result<Arc<Topology>, Refusal> {
        let Some(version) = &self.version else {
            return runnable(workspace, name);
        };
        let bare_name = name.strip_suffix(&format!("@{version}")).unwrap_or(name);
        match runnable(workspace, &format!("{bare_name}@{version}")) {
            Err(Refusal::UnknownTopology(_)) => runnable(workspace, bare_name),
            found => found,
        }
    }

    pub(super) fn version_warning(&self, taken: &Topology) -> Option<String> {
        let then = self
            .version
            .as_ref()
            .filter(|then| **then != taken.version)?;
        let named = |version: &str| match version {
            "" => "the one with no version".to_owned(),
            _ => format!("version {version}"),
        };
        let (name, then, now) = (&taken.name, named(then), named(&taken.version));
        Some(format!(
            "of `{name}`, {then} is gone, so this run took {now}"
        ))
    }

    /// Input that may have been kept from a provider on purpose must not go there unasked.
    pub(super) fn keep_providers(
        &self,
        topology: &Topology,
        overrides: &Overrides,
    ) -> Result<(), Refusal> {
        if self.unexplained_agents.is_empty() || overrides.chosen.provider.is_some() {
            return Ok(());
        }
        let today = snapshot(topology, overrides);
        for then in &self.unexplained_agents {
            if let Some(now) = today.agent(&then.id)
                && now.provider != then.provider
            {
                return Err(Refusal::ProviderInDoubt {
                    agent: then.id.clone(),
                    then: then.provider.clone(),
                    now: now.provider.clone(),
                });
            }
        }
        Ok(())
    }
}
