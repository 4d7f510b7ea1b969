//! Whether two runs left the same behind, and the condition under which they do.

use pathcomb_model::{BranchKind, Ending, FindingKind, Seen, SeenItems, SeenText};
use pathcomb_term::{Arena, Op, Term};

/// Collections of an unknown length are compared at each length up to this.
const MAX_SPLITS: usize = 16;

pub(crate) struct Comparison<'a> {
    arena: &'a mut Arena,
    pub is_equal: bool,
    /// What is settled before the values are compared: that lengths agree, and what they are. Each has its value.
    decisions: Vec<(BranchKind, Term, bool)>,
    /// What must hold for the values to be equal.
    conditions: Vec<Term>,
    /// What could not be compared in full.
    pub blind_spot: Option<String>,
}

const CHECK: BranchKind = BranchKind::Check(FindingKind::Difference);

impl<'a> Comparison<'a> {
    pub fn of(arena: &'a mut Arena, old: &Ending, new: &Ending) -> Comparison<'a> {
        let is_equal =
            are_equal(&old.result, &new.result) && have_equal_fields(&old.state, &new.state, is_missed);
        let mut comparison =
            Comparison { arena, is_equal, decisions: Vec::new(), conditions: Vec::new(), blind_spot: None };
        comparison.values(&old.result, &new.result);
        comparison.fields(&old.state, &new.state, is_missed);
        comparison
    }

    /// The end of the path: each condition that depends on the inputs, with its value in this run.
    pub fn decisions(&mut self) -> Vec<(BranchKind, Term, bool)> {
        let mut decisions = std::mem::take(&mut self.decisions);
        match decisions.iter().position(|&(kind, _, holds)| kind == CHECK && !holds) {
            Some(failed) => decisions.truncate(failed + 1),
            None => decisions.push((CHECK, self.arena.all(&self.conditions), self.is_equal)),
        }
        decisions.retain(|&(_, condition, _)| self.arena.as_const(condition).is_none());
        decisions
    }

    fn fields(&mut self, old: &[(String, Seen)], new: &[(String, Seen)], is_missed: fn(&str, bool) -> bool) {
        for (fields, others, is_old) in [(old, new, true), (new, old, false)] {
            for (name, value) in fields {
                match field(others, name) {
                    Some(other) if is_old => self.values(value, other),
                    Some(_) => {}
                    None if is_missed(name, is_old) => self.conditions.push(Term::FALSE),
                    None => {
                        self.blind_spot =
                            Some(format!("the comparison of `{name}`, which only one version has"))
                    }
                }
            }
        }
    }

    fn values(&mut self, old: &Seen, new: &Seen) {
        let condition = match (old, new) {
            (Seen::Opaque(ty), _) | (_, Seen::Opaque(ty)) => {
                self.blind_spot = Some(format!("the comparison of a value of type {ty}"));
                Term::TRUE
            }
            (Seen::Text(old), Seen::Text(new)) if old != new && old.ty == new.ty => {
                if may_outgrow(old) && may_outgrow(new) {
                    self.blind_spot =
                        Some("the comparison of two texts past their first characters".to_owned());
                }
                old.equals(self.arena, new)
            }
            (Seen::Items(old), Seen::Items(new)) if old.ty == new.ty => return self.items(old, new),
            (Seen::Object(old_type, old), Seen::Object(new_type, new)) if old_type == new_type => {
                return self.fields(old, new, is_missed_field);
            }
            (Seen::Bool(..), Seen::Bool(..)) | (Seen::Int(..), Seen::Int(..)) if old != new => {
                let (old, new) = (self.scalar(old), self.scalar(new));
                self.arena.eq(old, new)
            }
            (Seen::Float(..), Seen::Float(..)) if old != new => {
                let floats = [self.scalar(old), self.scalar(new)];
                let (equal, identical) =
                    (self.arena.apply(Op::FloatEq, &floats), self.arena.apply(Op::Eq, &floats));
                self.arena.or(equal, identical)
            }
            _ => self.arena.bool(are_equal(old, new)),
        };
        self.conditions.push(condition);
    }

    fn scalar(&mut self, value: &Seen) -> Term {
        match value {
            Seen::Bool(_, Some(term)) | Seen::Int(_, Some(term)) | Seen::Float(_, Some(term)) => *term,
            Seen::Int(number, _) => self.arena.int(number.clone()),
            Seen::Float(bits, _) => self.arena.float64(f64::from_bits(*bits)),
            _ => self.arena.bool(matches!(value, Seen::Bool(true, _))),
        }
    }

    fn items(&mut self, old: &SeenItems, new: &SeenItems) {
        // An argument that both versions leave alone is the same at every length.
        let length = new.length_term.or(old.length_term).filter(|_| old != new);
        if old.items.len() < old.length
            || new.items.len() < new.length
            || length.is_some() && new.length > MAX_SPLITS
        {
            self.blind_spot = Some(format!("the comparison of a long {}", new.ty));
        }
        let [former, latter] =
            [old, new].map(|it| it.length_term.unwrap_or_else(|| self.arena.int(it.length)));
        self.decisions.push((CHECK, self.arena.eq(former, latter), old.length == new.length));
        for bound in (0..=new.length.min(MAX_SPLITS)).filter(|_| length.is_some()) {
            let is_within = length.map_or(Term::TRUE, |length| self.arena.at_most(length, bound));
            self.decisions.push((BranchKind::Size, is_within, bound == new.length));
        }
        let in_order = || old.items.iter().zip(&new.items).collect();
        match pairs(old, new) {
            None if !new.is_ordered && are_equal_items(old, new) => {}
            pairs => pairs.unwrap_or_else(in_order).into_iter().for_each(|(old, new)| self.values(old, new)),
        }
    }
}

/// Whether a text may have more units than have terms.
fn may_outgrow(text: &SeenText) -> bool {
    text.terms.as_ref().is_some_and(|(_, units)| units.len() >= SeenText::window(text.units.len()))
}

fn is_missed_field(name: &str, is_old: bool) -> bool {
    is_old && !name.starts_with('_')
}

fn are_equal_items(old: &SeenItems, new: &SeenItems) -> bool {
    let is_cut = old.items.len() < old.length || new.items.len() < new.length;
    (&old.ty, old.length) == (&new.ty, new.length) && (is_cut && !new.is_ordered || pairs(old, new).is_some())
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
        (Seen::Items(old), Seen::Items(new)) => are_equal_items(old, new),
        (Seen::Object(old_type, old), Seen::Object(new_type, new)) => {
            old_type == new_type && have_equal_fields(old, new, is_missed_field)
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
            assert_eq!(Comparison::of(&mut Arena::new(), &old, &new).is_equal, !is_ordered);
        }
    }

    #[test]
    fn values_that_agree_by_chance_give_the_condition_that_separates_them() {
        let (mut arena, name) = (Arena::new(), Var::new(1 << 20, Domain::Any));
        let number = arena.var(name, Sort::Int);
        let terms = [arena.add(number, number), arena.mul(number, number)];
        let [old, new] = terms.map(|term| items(true, vec![Seen::Int(4.into(), Some(term))]));
        let conditions = Comparison::of(&mut arena, &old, &new).decisions();
        let holds =
            |value| arena.evaluate(conditions[0].1, &Assignment::from_iter([(name, Const::int(value))]));
        assert_eq!([holds(2), holds(3)], [Some(Const::Bool(true)), Some(Const::Bool(false))]);
    }

    #[test]
    fn what_cannot_be_seen_is_no_difference_and_no_proof() {
        let (mut arena, hidden) = (Arena::new(), ending(Seen::Opaque("socket".to_owned())));
        assert!(Comparison::of(&mut arena, &hidden, &hidden).blind_spot.unwrap().contains("socket"));
    }

    #[test]
    fn a_float_differs_from_an_integer_and_not_from_its_own_nan() {
        let float = |value: f64| ending(Seen::Float(value.to_bits(), None));
        assert!(!Comparison::of(&mut Arena::new(), &float(1.0), &ending(Seen::int(1))).is_equal);
        assert!(Comparison::of(&mut Arena::new(), &float(f64::NAN), &float(-f64::NAN)).is_equal);
    }
}
