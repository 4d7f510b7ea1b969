//! Whether two runs left the same behind, and the condition under which they do.

use pathcomb_model::{Ending, Seen, SeenItems, SeenText};
use pathcomb_term::{Arena, Op, Term};

/// Collections of an unknown length are compared at each length up to this.
const MAX_SPLITS: usize = 16;

pub(crate) struct Comparison<'a> {
    arena: &'a mut Arena,
    /// What must hold for the two to stay equal.
    pub conditions: Vec<Term>,
    /// Each length that the conditions rely on: whether both have it, and the bounds that settle it.
    pub lengths: Vec<(Term, Vec<(Term, bool)>)>,
    /// What could not be compared in full.
    pub blind_spot: Option<String>,
}

impl<'a> Comparison<'a> {
    /// None if they differ.
    pub fn of(arena: &'a mut Arena, old: &Ending, new: &Ending) -> Option<Comparison<'a>> {
        if !are_equal(&old.result, &new.result) || !have_equal_fields(&old.state, &new.state, is_missed) {
            return None;
        }
        let mut comparison =
            Comparison { arena, conditions: Vec::new(), lengths: Vec::new(), blind_spot: None };
        comparison.values(&old.result, &new.result);
        comparison.fields(&old.state, &new.state);
        Some(comparison)
    }

    fn fields(&mut self, old: &[(String, Seen)], new: &[(String, Seen)]) {
        let mut lone =
            old.iter().chain(new).filter(|(name, _)| field(old, name).and(field(new, name)).is_none());
        if let Some((name, _)) = lone.next() {
            self.blind_spot = Some(format!("the comparison of `{name}`, which only one version has"));
        }
        for (name, value) in new {
            field(old, name).into_iter().for_each(|other| self.values(other, value));
        }
    }

    /// For two values that are equal in this run.
    fn values(&mut self, old: &Seen, new: &Seen) {
        let arena = &mut *self.arena;
        let mut both = |constant: &dyn Fn(&mut Arena) -> Term, old: Option<Term>, new: Option<Term>| {
            (old != new).then(|| [old, new].map(|term| term.unwrap_or_else(|| constant(arena))))
        };
        let condition = match (old, new) {
            (Seen::Opaque(ty), _) | (_, Seen::Opaque(ty)) => {
                self.blind_spot = Some(format!("the comparison of a {ty}"));
                None
            }
            (Seen::Bool(truth, old), Seen::Bool(_, new)) => {
                both(&|arena| arena.bool(*truth), *old, *new).map(|[old, new]| self.arena.eq(old, new))
            }
            (Seen::Int(number, old), Seen::Int(_, new)) => {
                both(&|arena| arena.int(number.clone()), *old, *new).map(|[old, new]| self.arena.eq(old, new))
            }
            (Seen::Float(bits, old), Seen::Float(_, new)) => {
                both(&|arena| arena.float64(f64::from_bits(*bits)), *old, *new).map(|floats| {
                    let (equal, identical) =
                        (self.arena.apply(Op::FloatEq, &floats), self.arena.apply(Op::Eq, &floats));
                    self.arena.or(equal, identical)
                })
            }
            (Seen::Text(old), Seen::Text(new)) if old != new => {
                if may_outgrow(old, new) || may_outgrow(new, old) {
                    self.blind_spot =
                        Some("the comparison of two texts past their first characters".to_owned());
                }
                Some(old.equals(self.arena, new))
            }
            (Seen::Items(old), Seen::Items(new)) => return self.items(old, new),
            (Seen::Object(_, old), Seen::Object(_, new)) => return self.fields(old, new),
            _ => None,
        };
        self.conditions.extend(condition);
    }

    fn items(&mut self, old: &SeenItems, new: &SeenItems) {
        if old.items.len() < old.length || new.items.len() < new.length {
            self.blind_spot = Some(format!("the comparison of a long {}", new.ty));
        }
        // An argument that both versions leave alone is the same at every length.
        if let Some(length) = new.length_term.or(old.length_term).filter(|_| old != new) {
            let present = self.arena.int(new.length);
            let agree = self.arena.eq(old.length_term.unwrap_or(present), new.length_term.unwrap_or(present));
            let bound = |bound| (self.arena.at_most(length, bound), bound == new.length);
            let bounds = (0..=new.length.min(MAX_SPLITS)).map(bound).collect();
            self.lengths.push((agree, bounds));
            if new.length > MAX_SPLITS {
                self.blind_spot = Some(format!("the comparison of a long {}", new.ty));
                return;
            }
        }
        for (old, new) in pairs(old, new).unwrap_or_default() {
            self.values(old, new);
        }
    }
}

/// Whether a text may have units without terms that the other has too.
fn may_outgrow(text: &SeenText, other: &SeenText) -> bool {
    let is_open = |text: &SeenText| {
        text.terms.as_ref().is_some_and(|(_, units)| units.len() >= SeenText::window(text.units.len()))
    };
    is_open(text) && is_open(other)
}

fn field<'s>(fields: &'s [(String, Seen)], name: &str) -> Option<&'s Seen> {
    fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
}

/// Whether it is a difference that only one version has this part of the state. It is none where the new version
/// merely shows more, or has renamed a parameter. A global is listed only by a run that has changed it.
pub(crate) fn is_missed(name: &str, is_old: bool) -> bool {
    name.starts_with("global ")
        || is_old && ["self.", "this.", "result."].iter().any(|start| name.starts_with(start))
}

fn have_equal_fields(
    old: &[(String, Seen)],
    new: &[(String, Seen)],
    is_missed: fn(&str, bool) -> bool,
) -> bool {
    let agrees = |(name, value): &(String, Seen)| {
        field(new, name).map_or_else(|| !is_missed(name, true), |other| are_equal(value, other))
    };
    old.iter().all(agrees)
        && new.iter().all(|(name, _)| !is_missed(name, false) || field(old, name).is_some())
}

/// What cannot be seen is taken to be equal.
fn are_equal(old: &Seen, new: &Seen) -> bool {
    match (old, new) {
        (Seen::Opaque(_), _) | (_, Seen::Opaque(_)) | (Seen::Null, Seen::Null) => true,
        (Seen::Bool(old, _), Seen::Bool(new, _)) => old == new,
        (Seen::Int(old, _), Seen::Int(new, _)) => old == new,
        (Seen::Float(old, _), Seen::Float(new, _)) => {
            let (old, new) = (f64::from_bits(*old), f64::from_bits(*new));
            old == new || old.is_nan() && new.is_nan()
        }
        (Seen::Text(old), Seen::Text(new)) => old.ty == new.ty && old.units == new.units,
        (Seen::Items(old), Seen::Items(new)) => {
            let is_cut = old.items.len() < old.length || new.items.len() < new.length;
            (&old.ty, old.length) == (&new.ty, new.length)
                && (is_cut && !new.is_ordered || pairs(old, new).is_some())
        }
        (Seen::Object(old_type, old), Seen::Object(new_type, new)) => {
            old_type == new_type
                && have_equal_fields(old, new, |name, is_old| is_old && !name.starts_with('_'))
        }
        (Seen::Cycle(old), Seen::Cycle(new)) => old == new,
        _ => false,
    }
}

/// Each item with its equal, if all have one.
fn pairs<'s>(old: &'s SeenItems, new: &'s SeenItems) -> Option<Vec<(&'s Seen, &'s Seen)>> {
    if new.is_ordered {
        return old
            .items
            .iter()
            .zip(&new.items)
            .map(|(old, new)| are_equal(old, new).then_some((old, new)))
            .collect();
    }
    let mut unpaired: Vec<&Seen> = old.items.iter().collect();
    let pair =
        |item| Some((unpaired.remove(unpaired.iter().position(|other| are_equal(other, item))?), item));
    new.items.iter().map(pair).collect()
}

#[cfg(test)]
mod tests {
    use pathcomb_term::{Assignment, Const, Domain, Sort, Var};

    use super::*;

    fn ending(result: Seen) -> Ending {
        Ending { result, state: Vec::new() }
    }

    fn items(is_ordered: bool, items: Vec<Seen>) -> Ending {
        let (ty, length) = ("items".to_owned(), items.len());
        ending(Seen::Items(SeenItems { ty, is_ordered, length, length_term: None, items }))
    }

    #[test]
    fn the_order_counts_only_in_an_ordered_collection() {
        for is_ordered in [true, false] {
            let [old, new] =
                [[1, 2], [2, 1]].map(|numbers| items(is_ordered, numbers.map(Seen::int).to_vec()));
            assert_eq!(Comparison::of(&mut Arena::new(), &old, &new).is_none(), is_ordered);
        }
    }

    #[test]
    fn values_that_agree_by_chance_give_the_condition_that_separates_them() {
        let (mut arena, name) = (Arena::new(), Var::new(1 << 20, Domain::Any));
        let number = arena.var(name, Sort::Int);
        let terms = [arena.add(number, number), arena.mul(number, number)];
        let [old, new] = terms.map(|term| items(true, vec![Seen::Int(4.into(), Some(term))]));
        let conditions = Comparison::of(&mut arena, &old, &new).unwrap().conditions;
        let holds =
            |value| arena.evaluate(conditions[0], &Assignment::from_iter([(name, Const::int(value))]));
        assert_eq!([holds(2), holds(3)], [Some(Const::Bool(true)), Some(Const::Bool(false))]);
    }

    #[test]
    fn what_cannot_be_seen_is_no_difference_and_no_proof() {
        let (mut arena, hidden) = (Arena::new(), ending(Seen::Opaque("socket".to_owned())));
        assert!(Comparison::of(&mut arena, &hidden, &hidden).unwrap().blind_spot.unwrap().contains("socket"));
    }

    #[test]
    fn a_float_differs_from_an_integer_and_not_from_its_own_nan() {
        let float = |value: f64| ending(Seen::Float(value.to_bits(), None));
        assert!(Comparison::of(&mut Arena::new(), &float(1.0), &ending(Seen::int(1))).is_none());
        assert!(Comparison::of(&mut Arena::new(), &float(f64::NAN), &float(-f64::NAN)).is_some());
    }
}
