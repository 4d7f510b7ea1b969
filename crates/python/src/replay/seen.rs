//! Values as a replay saw them, and what several replays have in common.

use pathcomb_model::Symbol;
use serde::Deserialize;

/// A step from a value to something that it shows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hop {
    Attribute(String),
    Index(i64),
    /// A subscript with this text.
    Item(String),
    Builtin(String),
    Method(String),
    /// A part that source cannot name.
    Member,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Seen {
    /// Nothing can be said of it.
    #[default]
    Unknown,
    None,
    Callable,
    Bool(bool),
    /// In hexadecimal.
    Int(String),
    /// As `repr` gives it.
    Float(String),
    Text {
        start: Vec<u32>,
        length: usize,
    },
    Bytes {
        start: Vec<u8>,
        length: usize,
    },
    /// A list, tuple, set or frozenset. A long one has only its first items, and its last.
    Items {
        kind: String,
        items: Vec<Seen>,
        length: usize,
        last: Option<Box<Seen>>,
    },
    Map {
        entries: Vec<(Seen, Seen)>,
        length: usize,
    },
    /// An enum's member, a class or a function.
    Named(Symbol),
    /// It equals what this standard type makes of these arguments.
    Made {
        ty: Symbol,
        arguments: Vec<(Option<String>, Seen)>,
    },
    Object {
        ty: Option<Symbol>,
        views: Vec<(Hop, Seen)>,
        /// Set if its type makes an equal value from the views, as keywords.
        fields: Option<Vec<String>>,
    },
    /// The very object that is reached from a variable of the test, or else from the value being described.
    Same {
        variable: Option<String>,
        route: Vec<Hop>,
    },
    /// It is not None, but little else is steady.
    Vague {
        ty: Option<Symbol>,
        length: Option<usize>,
    },
    /// A list of these items, in an order that changes.
    Shuffled(Vec<Seen>),
}

fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}

impl Seen {
    pub fn ty(&self) -> Option<Symbol> {
        let name = match self {
            Seen::Bool(_) => "bool",
            Seen::Int(_) => "int",
            Seen::Float(_) => "float",
            Seen::Text { .. } => "str",
            Seen::Items { kind, .. } => kind,
            Seen::Map { .. } => "dict",
            Seen::Shuffled(_) => "list",
            Seen::Made { ty, .. } => return Some(ty.clone()),
            Seen::Object { ty, .. } | Seen::Vague { ty, .. } => return ty.clone(),
            // Bytes may be a bytearray.
            _ => return None,
        };
        Some(Symbol { module: String::new(), expression: name.into() })
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Seen::Text { length, .. }
            | Seen::Bytes { length, .. }
            | Seen::Items { length, .. }
            | Seen::Map { length, .. } => Some(*length),
            Seen::Shuffled(items) => Some(items.len()),
            Seen::Vague { length, .. } => *length,
            _ => None,
        }
    }

    /// Only its type.
    pub fn weakened(&self) -> Seen {
        match self {
            Seen::Unknown | Seen::None | Seen::Callable => self.clone(),
            _ => Seen::Vague { ty: self.ty(), length: None },
        }
    }

    fn is_unsteady(&self) -> bool {
        matches!(self, Seen::Unknown | Seen::Vague { .. } | Seen::Shuffled(_))
    }

    /// The items of a list, if all are known.
    fn list(&self) -> Option<&[Seen]> {
        match self {
            Seen::Items { kind, items, length, .. } if kind == "list" && items.len() == *length => {
                Some(items)
            }
            Seen::Shuffled(items) => Some(items),
            _ => None,
        }
    }

    /// What is true of both. Texts such as times and addresses mostly have the same length by chance, so that
    /// is kept only if `trust_lengths` says so.
    pub fn common(&self, other: &Seen, trust_lengths: bool) -> Seen {
        if self == other {
            return self.clone();
        }
        if [self, other].iter().any(|seen| matches!(seen, Seen::Unknown | Seen::None)) {
            return Seen::Unknown;
        }
        if let Some(merged) = self.common_parts(other, trust_lengths) {
            return merged;
        }
        let ty = self.ty().filter(|ty| other.ty().as_ref() == Some(ty));
        let is_trusted = match (self, other) {
            (Seen::Text { start: a, .. }, Seen::Text { start: b, .. }) => {
                trust_lengths || sorted(a) == sorted(b)
            }
            _ => true,
        };
        Seen::Vague { ty, length: self.length().filter(|_| is_trusted && self.length() == other.length()) }
    }

    fn common_parts(&self, other: &Seen, trust_lengths: bool) -> Option<Seen> {
        if let (Some(a), Some(b)) = (self.list(), other.list())
            && sorted(a) == sorted(b)
        {
            return Some(Seen::Shuffled(a.to_vec()));
        }
        match (self, other) {
            (Seen::Items { kind, items: a, length, .. }, Seen::Items { kind: other_kind, items: b, .. })
                if kind == other_kind && other.length() == Some(*length) && !kind.ends_with("set") =>
            {
                let items: Vec<Seen> = a.iter().zip(b).map(|(a, b)| a.common(b, trust_lengths)).collect();
                // Where the items of a list differ, those that agree may do so by chance.
                let is_doubtful = |(item, own): (&Seen, &Seen)| {
                    item != own && (item.is_unsteady() || matches!(item, Seen::Items { .. }))
                };
                (kind == "tuple" || !items.iter().zip(a).any(is_doubtful)).then(|| Seen::Items {
                    kind: kind.clone(),
                    items,
                    length: *length,
                    last: None,
                })
            }
            (Seen::Map { entries: a, length }, Seen::Map { entries: b, .. })
                if other.length() == Some(*length) =>
            {
                let entry = |(key, item): &(Seen, Seen)| {
                    let (_, theirs) = b.iter().find(|entry| entry.0 == *key)?;
                    Some((key.clone(), item.common(theirs, trust_lengths)))
                };
                Some(Seen::Map { entries: a.iter().map(entry).collect::<Option<_>>()?, length: *length })
            }
            (Seen::Object { ty, views: a, fields }, Seen::Object { ty: other_ty, views: b, .. })
                if ty == other_ty =>
            {
                let view = |(hop, part): &(Hop, Seen)| {
                    let theirs = b.iter().find(|view| view.0 == *hop);
                    (
                        hop.clone(),
                        theirs.map_or(Seen::Unknown, |(_, theirs)| part.common(theirs, trust_lengths)),
                    )
                };
                Some(Seen::Object {
                    ty: ty.clone(),
                    views: a.iter().map(view).collect(),
                    fields: fields.clone(),
                })
            }
            _ => None,
        }
    }
}
