//! Values as a run showed them, for rules and `diff`.

use num_bigint::BigInt;
use pathcomb_term::{Arena, Term};
use serde::{Deserialize, Serialize};

/// A value of the running program. A term is absent where the value does not depend on the inputs, and in a run
/// without terms. Looking at a value adds no step to the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seen {
    /// Also the result of a function that has none.
    Null,
    Bool(bool, Option<Term>),
    /// The term is the value itself, already wrapped to its type's range. A character of C or Java is one too.
    Int(BigInt, Option<Term>),
    /// The bits of a double, and a term of sort `Float64`.
    Float(u64, Option<Term>),
    /// A text, a byte string, or the name of an enumeration's member.
    Text(SeenText),
    Items(SeenItems),
    /// Its type's name without the module, and what a test could assert of it. A map's entry is one, too.
    Object(String, Vec<(String, Seen)>),
    /// An object that encloses this place, so many levels up.
    Cycle(u32),
    /// Something that cannot be looked into, or that lies past a limit of size or depth. It has its type's name.
    Opaque(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenText {
    /// Texts of different types differ. It is empty for the language's usual string.
    pub ty: String,
    pub units: Vec<u32>,
    /// The length, and the first [`SeenText::window`] units, or all that it can ever have if those are fewer.
    /// What a unit past the length is does not matter.
    pub terms: Option<(Term, Vec<Term>)>,
}

impl SeenText {
    /// How many units have terms in a text of this length. It is the same for many lengths, so that the
    /// conditions of two runs on one path agree.
    pub fn window(length: usize) -> usize {
        length.next_power_of_two().max(32)
    }

    pub fn length(&self, arena: &mut Arena) -> Term {
        self.terms.as_ref().map_or_else(|| arena.int(self.units.len()), |(length, _)| *length)
    }

    /// Whether two texts have the same length, and the same units as far as both have terms.
    pub fn equals(&self, arena: &mut Arena, other: &SeenText) -> Term {
        let (length, other_length) = (self.length(arena), other.length(arena));
        let mut conditions = vec![arena.eq(length, other_length)];
        let length = if other.terms.is_none() { other_length } else { length };
        let pairs = self.unit_terms(arena).into_iter().zip(other.unit_terms(arena));
        for (index, (unit, other_unit)) in pairs.enumerate() {
            let (has_ended, agrees) = (arena.at_most(length, index), arena.eq(unit, other_unit));
            conditions.push(arena.or(has_ended, agrees));
        }
        arena.all(&conditions)
    }

    fn unit_terms(&self, arena: &mut Arena) -> Vec<Term> {
        match &self.terms {
            Some((_, units)) => units.clone(),
            None => self.units.iter().map(|&unit| arena.int(unit)).collect(),
        }
    }
}

/// A collection, an array or a map.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenItems {
    pub ty: String,
    /// Whether the order of the items counts. For a set or a map it does not.
    pub is_ordered: bool,
    pub length: usize,
    pub length_term: Option<Term>,
    /// All of them, or the first ones of a long collection, or none in a shallow look.
    pub items: Vec<Seen>,
}

impl Seen {
    pub fn int(value: impl Into<BigInt>) -> Seen {
        Seen::Int(value.into(), None)
    }

    /// A string that does not depend on the inputs.
    pub fn text(text: &str) -> Seen {
        Seen::Text(SeenText { ty: String::new(), units: text.chars().map(u32::from).collect(), terms: None })
    }

    pub fn entry(key: Seen, value: Seen) -> Seen {
        Seen::Object(String::new(), vec![("key".to_owned(), key), ("value".to_owned(), value)])
    }

    pub(crate) fn collect_terms<'s>(&'s mut self, terms: &mut Vec<&'s mut Term>) {
        match self {
            Seen::Bool(_, term) | Seen::Int(_, term) | Seen::Float(_, term) => terms.extend(term),
            Seen::Text(SeenText { terms: Some((length, units)), .. }) => {
                terms.push(length);
                terms.extend(units);
            }
            Seen::Items(collection) => {
                terms.extend(&mut collection.length_term);
                collection.items.iter_mut().for_each(|item| item.collect_terms(terms));
            }
            Seen::Object(_, fields) => fields.iter_mut().for_each(|(_, field)| field.collect_terms(terms)),
            Seen::Null | Seen::Text(_) | Seen::Cycle(_) | Seen::Opaque(_) => {}
        }
    }
}

/// What the last call of a run left behind, whether it returned or raised.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// Null if it raised.
    pub result: Seen,
    /// By name: the receiver and each argument that can change, as they are now, the globals that the run has
    /// changed, and what it printed. Their names must not depend on lines or on the file's name.
    pub state: Vec<(String, Seen)>,
}

/// In brief, and in no language's syntax.
impl std::fmt::Display for Seen {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const MOST_UNITS: usize = 60;
        match self {
            Seen::Null => formatter.write_str("null"),
            Seen::Bool(truth, _) => write!(formatter, "{truth}"),
            Seen::Int(number, _) => write!(formatter, "{number}"),
            Seen::Float(bits, _) => write!(formatter, "{:?}", f64::from_bits(*bits)),
            Seen::Text(text) => {
                let unit = |&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER);
                let start: String = text.units.iter().take(MOST_UNITS).map(unit).collect();
                write!(formatter, "{start:?}{}", if text.units.len() > MOST_UNITS { "…" } else { "" })
            }
            Seen::Items(items) => write!(formatter, "<{} of length {}>", items.ty, items.length),
            Seen::Object(ty, _) | Seen::Opaque(ty) => write!(formatter, "<{ty}>"),
            Seen::Cycle(_) => formatter.write_str("<cycle>"),
        }
    }
}
