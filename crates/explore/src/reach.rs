//! Which points of a file each target may reach, by the static call graph.

use pathcomb_model::{Point, Program, RoutineId, Site, SiteId, SiteKind};

/// The outcomes that a site can have.
pub(crate) fn points(id: SiteId, site: &Site) -> impl Iterator<Item = Point> + use<> {
    let outcomes: &[bool] = match site.kind {
        SiteKind::Statement => &[true],
        SiteKind::Branch | SiteKind::Condition | SiteKind::Comparison => &[true, false],
        SiteKind::Arithmetic | SiteKind::Operation => &[],
    };
    outcomes.iter().map(move |&outcome| id.point(outcome))
}

/// For each routine, whether a call of `start` may run it.
pub(crate) fn routines(program: &Program, start: RoutineId) -> Vec<bool> {
    let mut is_reached = vec![false; program.routines.len()];
    let mut stack = vec![start];
    while let Some(routine) = stack.pop() {
        if is_reached.get_mut(routine.index()).is_some_and(|is_reached| !std::mem::replace(is_reached, true))
        {
            stack.extend(&program.routines[routine.index()].calls);
        }
    }
    is_reached
}

/// The points of the routines that are marked.
pub(crate) fn points_of(program: &Program, routines: &[bool]) -> Vec<Point> {
    let is_marked =
        |site: &Site| site.routine.is_some_and(|routine| routines.get(routine.index()) == Some(&true));
    let sites = program.sites.iter().enumerate().filter(|(_, site)| is_marked(site));
    sites.flat_map(|(index, site)| points(SiteId::at(index), site)).collect()
}
