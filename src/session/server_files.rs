//! Whether the running MCP servers still have the code that is on disk.
//!
//! The watcher leaves out build folders, hidden ones and all that lies outside the workspace, and
//! it reports a save only after a pause. So each run looks at its servers' files itself.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::tools::{Footprint, Program, Transport, file_state};
use crate::workspace::watch::RunWrites;
use crate::workspace::{Binding, FileStamp, Implementation, Topology};

/// The files of each server that a run may have started, by the server's id.
#[derive(Default)]
pub(super) struct ServerFiles(HashMap<String, Vec<ServerFile>>);

struct ServerFile {
    path: PathBuf,
    /// Whether the server may write the file itself.
    is_data: bool,
    stamp: Option<FileStamp>,
    /// The file's state, if it was so new that its stamp could hide a change.
    state: Option<String>,
}

impl ServerFiles {
    /// Notes the files of each server that a run may be the first to start.
    pub fn note(&mut self, topology: &Topology, bindings: &[Binding]) {
        let agents = topology.root.walk();
        let tools = agents.iter().flat_map(|agent| &agent.skills);
        let checks = bindings.iter().map(|binding| &binding.skill);
        for part in tools.chain(checks).flat_map(|skill| skill.walk()) {
            if let Implementation::Mcp { server, .. } = &part.implementation
                && let Transport::Stdio(program) = &server.transport
                && !self.0.contains_key(&server.id)
            {
                self.0.insert(server.id.clone(), files_of(program));
            }
        }
    }

    pub fn is_edited(&mut self, writes: &RunWrites) -> bool {
        let mut files = self.0.values_mut().flatten();
        files.any(|file| file.is_edited(writes))
    }
}

fn files_of(program: &Program) -> Vec<ServerFile> {
    let Footprint {
        scripts,
        rules,
        modules,
        data,
        ..
    } = Footprint::of(program.files_by_role(), &program.cwd);
    let code = scripts.into_iter().chain(rules).chain(modules);
    let code = code.map(|path| ServerFile::at(path, false));
    let data = data.into_iter().map(|path| ServerFile::at(path, true));
    code.chain(data).collect()
}

impl ServerFile {
    fn at(path: PathBuf, is_data: bool) -> Self {
        let stamp = FileStamp::at(&path);
        let state = match stamp {
            Some(stamp) if !stamp.is_settled() => file_state(&path),
            _ => None,
        };
        Self {
            path,
            is_data,
            stamp,
            state,
        }
    }

    /// Looks at the file again.
    fn is_edited(&mut self, writes: &RunWrites) -> bool {
        let now = Self::at(self.path.clone(), self.is_data);
        let is_same = now.stamp == self.stamp
            && (self.state.is_none() || self.state == file_state(&now.path));
        *self = now;
        if is_same || !self.is_data {
            return !is_same;
        }
        match self.stamp {
            Some(stamp) => !writes.wrote(&self.path, stamp.modified, false),
            None => !writes.owned(&self.path),
        }
    }
}
