//! What is worth asserting even though the last call leaves it alone.

use std::collections::BTreeSet;

use pathcomb_model::{CallKind, Program, Symbol};

use super::Draft;
use crate::replay::seen::{Hop, Seen};

/// What one test asserts of that kind.
pub struct Unchanged {
    /// With only the views to assert.
    pub receiver: Option<Seen>,
    /// Whether the call prints nothing, though others of its target do.
    pub output: bool,
}

/// What the tests of a file show between them.
#[derive(Default)]
pub struct States<'a> {
    /// Those that some test asserts.
    asserted: BTreeSet<&'a Seen>,
    /// The views of each class that some call changes. The others only repeat what a constructor was given.
    changing: BTreeSet<(&'a Option<Symbol>, &'a Hop)>,
    /// The targets that print.
    printers: BTreeSet<usize>,
}

fn prints(draft: &Draft<'_>) -> bool {
    draft.seen.printed.first().and_then(Seen::length) > draft.seen.printed_before.first().copied()
}

/// Before and after the last call.
fn receiver<'a>(draft: &'a Draft<'_>) -> Option<(&'a Seen, &'a Seen)> {
    let has_receiver = draft.script.steps.last()?.kind.has_receiver();
    draft.seen.before.first().zip(draft.seen.after.first()).filter(|_| has_receiver)
}

impl<'a> States<'a> {
    pub fn of(drafts: impl Iterator<Item = &'a Draft<'a>> + Clone, program: &Program) -> States<'a> {
        let mut states = States::default();
        for draft in drafts.clone() {
            states.printers.extend(prints(draft).then_some(draft.case.target));
            if draft.script.steps.last().is_some_and(|step| step.kind == CallKind::Constructor) {
                states.asserted.extend(draft.seen.results.last());
            } else if let Some((Seen::Object { views: old, .. }, after @ Seen::Object { ty, views, .. })) =
                receiver(draft)
                && old != views
            {
                states.asserted.insert(after);
                states.changing.extend(views.iter().filter(|it| !old.contains(it)).map(|it| (ty, &it.0)));
            }
        }
        // A preparing call may be the only one to move an attribute from where constructors put it.
        let constructors = program.callables.iter().filter(|it| it.kind == CallKind::Constructor);
        let given: BTreeSet<&String> = constructors
            .flat_map(|it| &it.parameters)
            .map(|it| it.stored_as.as_ref().unwrap_or(&it.name))
            .collect();
        for draft in drafts.filter(|draft| draft.script.steps.len() > 1) {
            let Some((Seen::Object { ty, views, .. }, _)) = receiver(draft) else { continue };
            for view in
                views.iter().filter(|view| matches!(&view.0, Hop::Attribute(name) if !given.contains(name)))
            {
                let shows =
                    |state: &&Seen| matches!(state, Seen::Object { views, .. } if views.contains(view));
                if !states.asserted.iter().any(shows) {
                    states.changing.insert((ty, &view.0));
                }
            }
        }
        states
    }

    pub fn unchanged(&mut self, draft: &'a Draft<'_>) -> Unchanged {
        let is_silent = draft.seen.printed.first().and_then(Seen::length) == Some(0);
        Unchanged {
            receiver: self.rest(draft),
            output: is_silent && self.printers.contains(&draft.case.target),
        }
    }

    /// The receiver, with only the unchanged views that this test should assert. A wrong call could have changed
    /// them, and what prepared a query could have gone wrong in a way that the query does not show.
    fn rest(&mut self, draft: &'a Draft<'_>) -> Option<Seen> {
        let (Seen::Object { views: old, .. }, after @ Seen::Object { ty, views, .. }) = receiver(draft)?
        else {
            return None;
        };
        let is_novel = self.asserted.insert(after);
        let is_query = old == views && draft.seen.results.last() != Some(&Seen::None);
        let is_prepared = draft.script.steps.len() > 1;
        let is_summary = |hop: &Hop| matches!(hop, Hop::Builtin(name) if name != "len");
        let has_summary = views.iter().any(|view| is_summary(&view.0));
        let is_telling = |(hop, part): &&(Hop, Seen)| match (hop, part) {
            (Hop::Builtin(_), _) if !is_summary(hop) => false,
            (_, Seen::Object { .. } | Seen::Same { .. } | Seen::None) if has_summary => false,
            // Only a table that the constructor has worked out.
            _ if is_query && !is_prepared => is_novel && matches!(part, Seen::Items { length: 3.., .. }),
            _ => (is_novel || !is_query) && self.changing.contains(&(ty, hop)),
        };
        let views = views.iter().filter(|view| old.contains(view)).filter(is_telling).cloned().collect();
        Some(Seen::Object { ty: ty.clone(), views, fields: None })
    }
}
