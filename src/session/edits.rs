//! Whether a stored run still speaks for the files as they are.

use super::Session;
use crate::store;
use crate::workspace::Topology;

/// The files of `topology` that say something else than when the run was made. It blocks.
pub fn edited_since(
    session: &Session,
    run_id: &str,
    topology: &Topology,
) -> Result<Vec<String>, store::Error> {
    let (then, redactor) = (session.history().files(run_id)?, session.redactor());
    let now = topology.files.iter().filter(|_| !then.is_empty());
    let edited = now.filter(|file| {
        then.get(&file.path)
            .is_none_or(|text| *text != redactor.text(&file.text))
    });
    Ok(edited.map(|file| file.path.clone()).collect())
}
