//! `find`, `index`, `count`, `startswith` and their kin.

use pathcomb_model::FindingKind;
use pathcomb_term::Term;
use pathcomb_theory::{Cut, Offset, Side, Text};
use pyo3::prelude::*;

use super::operand::{Operand, fallible, fixed_tuple, pure, receiver};
use super::subscript::{Index, between};
use super::{operators, register_methods};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::registry::Registry;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    register_methods(registry, &["find", "rfind", "index", "rindex"], find)?;
    register_methods(registry, &["count"], count)?;
    register_methods(registry, &["startswith", "endswith"], has_affix)?;
    register_methods(registry, &["removeprefix", "removesuffix"], remove_affix)
}

/// The part of the subject that a method's second and third arguments choose.
struct Window {
    text: Text,
    /// Its index in the subject.
    origin: Term,
    /// False if it starts after its end, where not even an empty text is found.
    is_proper: Term,
}

impl Window {
    fn read<'py>(
        cx: Cx<'py>,
        call: &Call<'py>,
        mut subject: Operand<'py>,
        needs_bound: bool,
    ) -> Option<Window> {
        let (start, stop) = (Index::optional(cx, call.args.get(1))?, Index::optional(cx, call.args.get(2))?);
        if needs_bound || Index::needs_bound(start) {
            subject = subject.bounded(cx)?;
        }
        let whole = &subject.text;
        Some(cx.terms(|arena| {
            let origin = start.unwrap_or(Index::Constant(0)).origin(arena, whole);
            let end = stop.map_or(whole.len().term(), |stop| stop.clamped(arena, whole).term());
            let is_proper = if start.is_some() { arena.le(origin, end) } else { Term::TRUE };
            Window { text: between(arena, whole, start, stop), origin, is_proper }
        }))
    }

    /// What must hold, besides an occurrence in the window's text, for the needle to be found.
    fn admits(&self, needle: &Text) -> Term {
        if needle.len().low() > 0 { Term::TRUE } else { self.is_proper }
    }
}

fn find<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    fallible(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let needle = operators::needle(cx, &subject, call.args.first()?)?;
        let window = Window::read(cx, call, subject, true)?;
        let side = if call.name.starts_with('r') { Side::End } else { Side::Start };
        let (exists, index) = cx.terms(|arena| {
            let found = window.text.find(arena, &needle, side);
            let index = window.text.span_of(arena, &found.part).0;
            (arena.and(found.exists, window.admits(&needle)), arena.add(window.origin, index.term()))
        });
        let term = if call.name.ends_with("index") {
            cx.check(FindingKind::Exception, exists, result.is_some());
            index
        } else {
            cx.terms(|arena| {
                let missing = arena.int(-1);
                arena.ite(exists, index, missing)
            })
        };
        Some(result.map(|result| cx.tag_int(result.clone(), term)))
    })
}

fn count<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let needle = operators::needle(cx, &subject, call.args.first()?)?;
        let window = Window::read(cx, call, subject, needle.len().fixed() != Some(0))?;
        let count = cx.terms(|arena| {
            let (count, zero) = (window.text.count(arena, &needle), arena.int(0));
            arena.ite(window.admits(&needle), count, zero)
        });
        Some(cx.tag_int(result.clone(), count))
    })
}

fn has_affix<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let (subject, first, at_end) = (receiver(cx, call)?, call.args.first()?, call.name == "endswith");
        let affixes = fixed_tuple(cx, first).unwrap_or_else(|| vec![first.clone()]);
        let affixes: Vec<_> =
            affixes.iter().map(|affix| subject.peer(cx, affix)?.bounded(cx)).collect::<Option<_>>()?;
        let window = Window::read(cx, call, subject, at_end)?;
        let condition = cx.terms(|arena| {
            let test = if at_end { Text::ends_with } else { Text::starts_with };
            let case = |affix: &Operand<'_>| {
                let has = test(&window.text, arena, &affix.text);
                arena.and(has, window.admits(&affix.text))
            };
            let cases: Vec<Term> = affixes.iter().map(case).collect();
            arena.any(&cases)
        });
        cx.decide(condition, result.is_truthy().ok()?);
        Some(result.clone())
    })
}

fn remove_affix<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let (mut subject, at_end) = (receiver(cx, call)?, call.name == "removesuffix");
        let affix = subject.peer(cx, call.args.first()?)?.bounded(cx)?;
        if at_end {
            subject = subject.bounded(cx)?;
        }
        let (text, len, units) = (&subject.text, affix.text.len(), subject.units());
        let has = if at_end { units.ends_with(&affix.units()) } else { units.starts_with(&affix.units()) };
        let test = if at_end { Text::ends_with } else { Text::starts_with };
        cx.split(cx.terms(|arena| test(text, arena, &affix.text)), has);
        let rest = cx.terms(|arena| match (has, at_end) {
            (false, _) => text.clone(),
            (true, false) => text.slice(arena, &Cut::FromStart(len.clone()), &Cut::FromEnd(0)),
            (true, true) => {
                let (from, to) = (Offset::constant(arena, 0), text.len().since(arena, len));
                text.slice(arena, &Cut::FromStart(from), &Cut::FromStart(to))
            }
        });
        Some(subject.part(cx, result.clone(), rest))
    })
}
