//! Values of built-in and standard types, from their parts.

use std::collections::HashSet;

use pathcomb_model::{Family, Passing, TypeId};

use super::{Style, Writer};
use crate::locate::is_identifier;
use crate::source::{Bracket, Expr};

/// More equal items are written as a product.
const MOST_REPEATS: usize = 8;

impl Writer<'_> {
    /// A literal of the built-in type `plain`, as a value of `ty`.
    pub(super) fn converted(&mut self, ty: TypeId, plain: &str, literal: Expr) -> Result<Expr, String> {
        let symbol = &self.ty(ty)?.symbol;
        let name = (symbol.module.as_str(), symbol.expression.as_str());
        if matches!(name, ("" | "builtins", name) if name == plain) {
            return Ok(literal);
        }
        let is_empty = matches!(&literal, Expr::Group(_, items) if items.is_empty());
        let arguments = match name {
            ("", "list_iterator") => return Ok(Expr::builtin("iter", [literal])),
            ("collections", "defaultdict") if !is_empty => vec![Expr::none(), literal],
            ("collections", _) | ("" | "builtins", "set" | "frozenset") if is_empty => Vec::new(),
            _ => vec![literal],
        };
        Ok(self.names.symbol(symbol).call(arguments))
    }

    pub(super) fn collection(&mut self, ty: TypeId, mut items: Vec<Expr>) -> Result<Expr, String> {
        match self.ty(ty)?.family {
            Family::Tuple => self.converted(ty, "tuple", Expr::Group(Bracket::Tuple, items)),
            Family::Set if !items.is_empty() => {
                let mut seen = HashSet::new();
                items.retain(|item| !item.is_literal() || seen.insert(item.clone()));
                self.converted(ty, "set", Expr::Group(Bracket::Braces, items))
            }
            _ if items.len() > MOST_REPEATS && items.iter().all(|it| *it == items[0] && !it.is_mutable()) => {
                let one = Expr::Group(Bracket::List, items[..1].to_vec());
                self.converted(ty, "list", one.binary("*", Expr::atom(items.len())))
            }
            _ => self.converted(ty, "list", Expr::Group(Bracket::List, items)),
        }
    }

    pub(super) fn record(
        &mut self,
        ty: TypeId,
        names: &[String],
        mut fields: Vec<Expr>,
    ) -> Result<Expr, String> {
        let mapping = |fields| display(names.iter().map(|name| Expr::text(name)).zip(fields).collect());
        match self.ty(ty)?.family {
            Family::Map => self.converted(ty, "dict", mapping(fields)),
            Family::Namespace => Ok(self
                .names
                .symbol(&self.ty(ty)?.symbol)
                .call(spread(mapping(fields), Passing::SpreadByName))),
            Family::Function => {
                let mut result = fields.pop().unwrap_or_else(Expr::none);
                if result.is_mutable() && !matches!(result, Expr::Name(_) | Expr::Suffixed(..)) {
                    result = self.variable("answer", result);
                }
                self.script.takes_liberties |= self.style == Style::Readable;
                Ok(result.prefixed(if self.style == Style::Readable {
                    "lambda *_: "
                } else {
                    "lambda *args, **kwargs: "
                }))
            }
            _ => self.collection(ty, fields),
        }
    }
}

/// A dict display. As in Python, a repeated key keeps its first place and its last value.
pub fn display(pairs: Vec<(Expr, Expr)>) -> Expr {
    let mut entries: Vec<(Expr, Expr)> = Vec::new();
    for (key, value) in pairs {
        match entries.iter_mut().find(|entry| key.is_literal() && entry.0 == key) {
            Some(entry) => entry.1 = value,
            None => entries.push((key, value)),
        }
    }
    Expr::Group(Bracket::Braces, entries.into_iter().map(|(key, value)| key.pair(value)).collect())
}

/// The arguments that `*whole` or `**whole` stands for.
pub fn spread(whole: Expr, passing: Passing) -> Vec<Expr> {
    let keyword = |entry: &Expr| {
        let Expr::Pair(key, value) = entry else { return None };
        let Expr::Text(points) = &**key else { return None };
        let name: String = points.iter().map(|&point| char::from_u32(point)).collect::<Option<_>>()?;
        (name.is_ascii() && is_identifier(&name)).then(|| value.clone().keyword(&name))
    };
    match (&whole, passing) {
        (Expr::Group(Bracket::List | Bracket::Tuple, items), Passing::Spread) => items.clone(),
        (_, Passing::Spread) => vec![whole.prefixed("*")],
        (Expr::Group(Bracket::Braces, entries), _) => entries
            .iter()
            .map(keyword)
            .collect::<Option<_>>()
            .unwrap_or_else(|| vec![whole.clone().prefixed("**")]),
        _ => vec![whole.prefixed("**")],
    }
}
