//! Reading what a solver prints.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_traits::Zero;
use pathcomb_term::{ArrayConst, BigInt, BigRational, Const, Op, Sort};

/// Deeper replies are refused, which bounds the recursion below.
const MAX_DEPTH: usize = 400;

/// An S-expression.
#[derive(Debug, PartialEq)]
pub enum Expr<'a> {
    Atom(&'a str),
    List(Vec<Expr<'a>>),
}

use Expr::{Atom, List};

/// The expressions in a text, unless it is malformed.
pub fn parse(text: &str) -> Option<Vec<Expr<'_>>> {
    let mut open = vec![Vec::new()];
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let mut length = 1;
        match first {
            '(' if open.len() > MAX_DEPTH => return None,
            '(' => open.push(Vec::new()),
            ')' => {
                let list = List(open.pop()?);
                open.last_mut()?.push(list);
            }
            ';' => length = rest.find('\n').unwrap_or(rest.len()),
            '"' | '|' => {
                length = rest[1..].find(first)? + 2;
                open.last_mut()?.push(Atom(&rest[1..length - 1]));
            }
            _ => {
                length = rest.find(|c: char| c.is_whitespace() || "()".contains(c)).unwrap_or(rest.len());
                open.last_mut()?.push(Atom(&rest[..length]));
            }
        }
        rest = rest[length..].trim_start();
    }
    open.pop().filter(|_| open.is_empty())
}

/// The value in a reply of the form `(key value)`.
pub fn attribute<'a>(reply: &[Expr<'a>], key: &str) -> Option<&'a str> {
    reply.iter().find_map(|expr| match expr.items() {
        [Atom(found), Atom(value), ..] if *found == key => Some(*value),
        _ => None,
    })
}

impl<'a> Expr<'a> {
    /// Empty for an atom.
    pub fn items(&self) -> &[Expr<'a>] {
        match self {
            Atom(_) => &[],
            List(items) => items,
        }
    }

    /// The constant that this spells.
    pub fn value(&self, sort: Sort) -> Option<Const> {
        match sort {
            Sort::Bool => self.atom()?.parse().ok().map(Const::Bool),
            Sort::Int => self.number().map(|number| Const::Int(number.to_integer())),
            Sort::Real => self.number().map(Const::real),
            Sort::Bits(width) => self.bits().map(|value| Const::bits(width, value)),
            Sort::Float32 | Sort::Float64 => self.float(sort),
            Sort::Array(..) => self.array(sort),
        }
    }

    fn atom(&self) -> Option<&'a str> {
        match self {
            Atom(text) => Some(text),
            List(_) => None,
        }
    }

    fn number(&self) -> Option<BigRational> {
        match self.items() {
            [Atom("-"), value] => Some(-value.number()?),
            [Atom("/"), above, below] => {
                Some(above.number()? / below.number().filter(|below| !below.is_zero())?)
            }
            _ => {
                // Z3 ends an approximation with a question mark.
                let text = self.atom()?.trim_end_matches('?');
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                let scale = BigInt::from(10).pow(u32::try_from(fraction.len()).ok()?);
                Some(BigRational::new([whole, fraction].concat().parse().ok()?, scale))
            }
        }
    }

    fn bits(&self) -> Option<u128> {
        if let [Atom("_"), Atom(name), _] = self.items() {
            return name.strip_prefix("bv")?.parse().ok();
        }
        match self.atom()?.split_at_checked(2)? {
            ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
            ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
            _ => None,
        }
    }

    fn float(&self, sort: Sort) -> Option<Const> {
        let value = match self.items() {
            [Atom("fp"), sign, exponent, fraction] => {
                let (sign, exponent, fraction) = (sign.bits()?, exponent.bits()?, fraction.bits()?);
                if sort == Sort::Float32 {
                    f32::from_bits((sign << 31 | exponent << 23 | fraction) as u32).into()
                } else {
                    f64::from_bits((sign << 63 | exponent << 52 | fraction) as u64)
                }
            }
            [Atom("_"), Atom("+zero"), ..] => 0.0,
            [Atom("_"), Atom("-zero"), ..] => -0.0,
            [Atom("_"), Atom("+oo"), ..] => f64::INFINITY,
            [Atom("_"), Atom("-oo"), ..] => f64::NEG_INFINITY,
            [Atom("_"), Atom("NaN"), ..] => f64::NAN,
            _ => return None,
        };
        Op::Convert(sort).compute(&[&Const::float64(value)])
    }

    /// Reads stores into a constant array, parts of which may be named by `let`.
    fn array(&self, sort: Sort) -> Option<Const> {
        let Sort::Array(index, element) = sort else { return None };
        let mut names = BTreeMap::new();
        let mut entries = BTreeMap::new();
        let mut rest = self;
        let default = loop {
            rest = match rest.items() {
                [Atom("let"), bindings, body] => {
                    for binding in bindings.items() {
                        let [Atom(name), value] = binding.items() else { return None };
                        names.insert(*name, value);
                    }
                    body
                }
                [Atom("store"), inner, at, value] => {
                    let read = |expr: &Expr<'_>, sort: Sort| {
                        expr.atom().and_then(|name| names.get(name).copied()).unwrap_or(expr).value(sort)
                    };
                    entries.entry(read(at, index.into())?).or_insert(read(value, element.into())?);
                    inner
                }
                [List(_), default] => break default.value(element.into())?,
                _ => names.remove(rest.atom()?)?,
            };
        };
        entries.retain(|_, value| *value != default);
        Some(Const::Array(Arc::new(ArrayConst { index, element, default, entries })))
    }
}

#[cfg(test)]
mod tests {
    use pathcomb_term::Scalar;

    use super::*;

    fn value(text: &str, sort: Sort) -> Option<Const> {
        parse(text)?.first()?.value(sort)
    }

    #[test]
    fn reads_the_spellings_of_several_solvers() {
        let minus_half = Some(Const::real(BigRational::new((-1).into(), 2.into())));
        for text in ["(- (/ 1.0 2.0))", "(/ (- 1) 2)", "(- 0.5?)"] {
            assert_eq!(value(text, Sort::Real), minus_half);
        }
        for text in ["#x0a", "#b00001010", "(_ bv10 8)"] {
            assert_eq!(value(text, Sort::Bits(8)), Some(Const::bits(8, 10)));
        }
        assert_eq!(value("(_ -zero 8 24)", Sort::Float32), Some(Const::float32(-0.0)));
    }

    #[test]
    fn the_outermost_store_wins() {
        let text = "(let ((a!1 (store ((as const (Array Int Int)) 7) 1 2))) (store a!1 1 3))";
        let array = value(text, Sort::Array(Scalar::Int, Scalar::Int)).unwrap();
        let at = |index| Op::Select.compute(&[&array, &Const::int(index)]).unwrap();
        assert_eq!((at(1), at(0)), (Const::int(3), Const::int(7)));
    }

    #[test]
    fn malformed_replies_have_no_value() {
        for text in ["(", ")", "\"open", "(/ 1 0)", "é", &"(".repeat(100_000)] {
            assert_eq!(value(text, Sort::Real), None);
        }
    }
}
