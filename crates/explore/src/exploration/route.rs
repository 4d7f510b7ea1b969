//! The way through the source to a suspected bug.

use pathcomb_model::Waypoint;

use crate::Error;
use crate::run::Run;
use crate::search::Search;

/// Of a longer way, the end says most.
const MAX_WAYPOINTS: usize = 40;

pub(super) fn of(search: &mut Search<'_>, run: &Run) -> Result<Vec<Waypoint>, Error> {
    let decisions = search.decisions(run)?;
    let program = &search.space.program;
    let is_old = |site: u32| program.old_sites.as_ref().is_some_and(|old| old.contains(&site));
    let mut route: Vec<Waypoint> = Vec::new();
    for branch in decisions.into_iter().filter(|branch| !is_old(branch.site.0)) {
        let Some((file, line)) = program.place(branch.site) else { continue };
        let note = format!("the condition is {}", branch.taken);
        route.push(Waypoint { file: program.file_name(file).to_owned(), line, note });
    }
    Ok(route.split_off(route.len().saturating_sub(MAX_WAYPOINTS)))
}
