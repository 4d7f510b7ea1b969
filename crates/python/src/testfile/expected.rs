//! Expressions that equal what a replay saw.

use num_bigint::BigInt;

use crate::replay::seen::{Hop, Seen};
use crate::source::{Bracket, Expr, Names, literal, print};

/// A float with more digits is taken to be inexact.
const EXACT_DIGITS: usize = 6;
/// More than `pytest.approx` looks at.
const SHOWN_DIGITS: usize = 9;
/// More equal items are written as a product.
const MOST_REPEATS: usize = 5;

pub fn integer(hexadecimal: &str) -> BigInt {
    BigInt::parse_bytes(hexadecimal.as_bytes(), 16).unwrap_or_default()
}

/// Whether another order of operations, or another machine, could change its last digits.
fn is_inexact(value: f64) -> bool {
    let is_whole = value.fract() == 0.0 && value.abs() < 1e15;
    let is_short =
        format!("{value:e}").bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count()
            <= EXACT_DIGITS;
    value.is_nan()
        || (value.is_finite()
            && !is_whole
            && !(is_short && (value * 1024.0).fract() == 0.0 && value.abs() < 1e15))
}

fn rounded(value: f64) -> Expr {
    let near: Option<f64> = format!("{value:.*e}", SHOWN_DIGITS - 1).parse().ok();
    literal::float(near.filter(|near| near.is_finite()).unwrap_or(value))
}

fn float(seen: &Seen) -> Option<f64> {
    if let Seen::Float(text) = seen { text.parse().ok() } else { None }
}

/// What `hop` shows of the subject.
pub fn follow(subject: Expr, hop: &Hop) -> Expr {
    match (hop, &subject) {
        (Hop::Index(0), Expr::Call(callee, inner)) if **callee == Expr::name("list") => {
            Expr::builtin("next", [Expr::builtin("iter", inner.clone())])
        }
        (Hop::Index(index), _) => subject.index(Expr::atom(index)),
        (Hop::Attribute(name), _) => subject.attribute(name),
        (Hop::Item(key), _) => subject.index(Expr::text(key)),
        (Hop::Builtin(name), _) => Expr::builtin(name, [subject]),
        (Hop::Method(name), _) => subject.method(name, []),
        (Hop::Member, _) => subject,
    }
}

pub struct Expected<'a> {
    pub names: &'a mut Names,
    /// What was described. Without it, references to its parts cannot be written.
    pub root: Option<&'a Expr>,
}

impl Expected<'_> {
    fn approx(&mut self, value: Expr, has_nan: bool) -> Expr {
        let options = has_nan.then(|| Expr::boolean(true).keyword("nan_ok"));
        self.names.module("pytest").method("approx", [value].into_iter().chain(options).collect::<Vec<_>>())
    }

    fn all(&mut self, items: &[Seen], approximate: bool) -> Option<Vec<Expr>> {
        items.iter().map(|item| self.value(item, approximate)).collect()
    }

    /// None if a part is unknown. Where `approximate` is false, the value must be real: it may be hashed.
    pub fn value(&mut self, seen: &Seen, approximate: bool) -> Option<Expr> {
        Some(match seen {
            Seen::None => Expr::none(),
            Seen::Bool(value) => Expr::boolean(*value),
            Seen::Int(digits) => literal::int(&integer(digits)),
            Seen::Float(_) => match float(seen)? {
                value if approximate && is_inexact(value) => self.approx(rounded(value), value.is_nan()),
                value if value.is_nan() => return None,
                value => literal::float(value),
            },
            Seen::Text { start, length } if start.len() == *length => Expr::Text(start.clone()),
            Seen::Bytes { start, length } if start.len() == *length => literal::bytes(start),
            Seen::Items { kind, items, length, .. } if items.len() == *length => {
                self.items(kind, items, approximate)?
            }
            Seen::Map { entries, length } if entries.len() == *length => {
                let pair = |(key, item): &(Seen, Seen)| {
                    Some(self.value(key, false)?.pair(self.value(item, approximate)?))
                };
                Expr::Group(Bracket::Braces, entries.iter().map(pair).collect::<Option<_>>()?)
            }
            Seen::Named(symbol) => self.names.symbol(symbol),
            Seen::Made { ty, arguments } => {
                let is_rough = |(_, part): &(_, Seen)| float(part).is_some_and(is_inexact);
                let is_rough = approximate && ty.expression == "complex" && arguments.iter().any(is_rough);
                let argument = |(name, part): &(Option<String>, Seen)| {
                    let value = self
                        .value(part, approximate && matches!(part, Seen::Items { .. } | Seen::Map { .. }))?;
                    Some(if let Some(name) = name { value.keyword(name) } else { value })
                };
                let arguments: Vec<Expr> = arguments.iter().map(argument).collect::<Option<_>>()?;
                let made = self.names.symbol(ty).call(arguments);
                if is_rough { self.approx(made, false) } else { made }
            }
            Seen::Object { ty: Some(ty), views, fields: Some(fields) } if views.len() == fields.len() => {
                let field = |((_, part), name): (&(Hop, Seen), &String)| {
                    Some(self.value(part, approximate)?.keyword(name))
                };
                let fields: Vec<Expr> = views.iter().zip(fields).map(field).collect::<Option<_>>()?;
                self.names.symbol(ty).call(fields)
            }
            Seen::Same { variable, route } => {
                route.iter().fold(variable.as_ref().map(Expr::name).or(self.root.cloned())?, follow)
            }
            _ => return None,
        })
    }

    fn items(&mut self, kind: &str, items: &[Seen], approximate: bool) -> Option<Expr> {
        let bracket = match kind {
            "list" => Bracket::List,
            "tuple" => Bracket::Tuple,
            _ if items.is_empty() => return Some(Expr::builtin(kind, [])),
            "set" => return Some(Expr::Group(Bracket::Braces, self.all(items, false)?)),
            _ => return Some(Expr::builtin(kind, [Expr::Group(Bracket::Braces, self.all(items, false)?)])),
        };
        if items.len() > MOST_REPEATS && items.iter().all(|item| *item == items[0]) {
            let one = Expr::Group(bracket, vec![self.value(&items[0], approximate)?]);
            if print::flat(&one).len() <= print::COLUMNS / 3 {
                return Some(one.binary("*", Expr::atom(items.len())));
            }
        }
        let is_number = |item: &Seen| {
            matches!(item, Seen::Float(_)) || matches!(item, Seen::Int(digits) if digits.len() < 5)
        };
        if approximate && items.iter().all(is_number) && items.iter().filter_map(float).any(is_inexact) {
            let number = |item: &Seen| float(item).map(rounded).or_else(|| self.value(item, false));
            let numbers = Expr::Group(bracket, items.iter().map(number).collect::<Option<_>>()?);
            return Some(self.approx(numbers, items.iter().filter_map(float).any(f64::is_nan)));
        }
        Some(Expr::Group(bracket, self.all(items, approximate)?))
    }
}

/// The value as source, or else its type.
pub fn show(seen: &Seen, names: &mut Names) -> String {
    match (Expected { names, root: None }.value(seen, false), float(seen)) {
        (Some(value), _) => print::flat(&value),
        (None, Some(value)) => print::flat(&literal::float(value)),
        (None, None) => format!("<{}>", seen.ty().map_or("object".into(), |ty| ty.expression)),
    }
}
