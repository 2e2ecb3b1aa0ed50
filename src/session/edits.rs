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
    let then = session.history().files(run_id)?;
    // A run that this history lacks, such as one from an export, has nothing to compare.
    if then.is_empty() {
        return Ok(Vec::new());
    }
    let redactor = session.redactor();
    let edited = topology.files.iter().filter(|file| {
        then.get(&file.path)
            .is_none_or(|text| *text != redactor.text(&file.text))
    });
    Ok(edited.map(|file| file.path.clone()).collect())
}
