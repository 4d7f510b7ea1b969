//! The names that a function looks up in its `**kwargs`.

use pathcomb_model::ShapeId;

use super::Builder;
use super::facts::{ParameterId, among};
use super::syntax::Expr;
use super::tables::Basic;

const MOST_KEYWORDS: usize = 12;

impl Builder<'_> {
    /// None of those names, each alone, and all. `any` is added if the function also does something else with them.
    pub fn keywords_shape(&mut self, id: ParameterId, any: ShapeId) -> ShapeId {
        let facts = self.facts;
        let (Some(body), parameter) = (facts.body(id.0), facts.parameter(id)) else { return any };
        let lookups: Vec<_> = body.expressions().filter_map(|expr| lookup(expr, &parameter.name)).collect();
        let mut fields: Vec<(String, ShapeId)> = Vec::new();
        for &(name, default) in &lookups {
            let is_taken =
                body.parameters.iter().chain(fields.iter().map(|(name, _)| name)).any(|it| it == name);
            if is_taken || fields.len() == MOST_KEYWORDS {
                continue;
            }
            let shape =
                if parameter.annotation.is_some() { self.parameter_shape(id) } else { self.tables.unknown() };
            if let Some(likely) = default.and_then(|default| self.shape_like(default)) {
                self.tables.suggest(shape, likely);
            }
            fields.push((name.to_owned(), shape));
        }
        if fields.is_empty() {
            return any;
        }
        let uses = body.expressions().filter(|expr| expr.is_name(&parameter.name)).count();
        let mut shapes = Vec::new();
        for given in [&[][..]].into_iter().chain(fields.chunks(1)).chain([&fields[..]]) {
            let (names, values) = given.iter().cloned().unzip();
            shapes.push(self.tables.record(Basic::Dict, names, values));
        }
        shapes.extend((uses > lookups.len()).then_some(any));
        self.tables.choice(shapes)
    }
}

/// The constant key that the expression looks up in the variable, and its default.
fn lookup<'e>(expr: &'e Expr, variable: &str) -> Option<(&'e str, Option<&'e Expr>)> {
    let (key, default) = match expr {
        Expr::Subscript(base, key) if base.is_name(variable) => (&**key, None),
        Expr::Call(callee, arguments, _) if among("get pop setdefault", callee.attribute_of(variable)?) => {
            (arguments.first()?, arguments.get(1))
        }
        Expr::Operation(test, operands) if among("In NotIn", test) && operands.last()?.is_name(variable) => {
            (operands.first()?, None)
        }
        _ => return None,
    };
    if let Expr::Text(name) = key { Some((name, default)) } else { None }
}
