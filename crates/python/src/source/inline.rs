//! Removes the variables that a reader is better off without.

use std::collections::HashMap;

use super::{Expr, Locals, Names, Stmt, print};

/// Puts the value of each [`Stmt::Let`] in the place of its only use, where the line still fits. That can change
/// the order of evaluation, so `inline` may forbid it for all but literals. Then numbers the variables afresh.
pub fn tidy(body: &mut Vec<Stmt>, locals: &Locals, names: &mut Names, indent: usize, inline: bool) {
    let mut index = 0;
    while index < body.len() {
        index += usize::from(!remove_variable(body, index, indent, inline));
    }
    renumber(body, locals, names);
}

fn remove_variable(body: &mut Vec<Stmt>, index: usize, indent: usize, inline: bool) -> bool {
    let Stmt::Let(name, value) = body[index].clone() else { return false };
    let uses: Vec<usize> = (index + 1..body.len()).filter(|&at| body[at].mentions(&name) > 0).collect();
    // Linters object to a lambda that is given a name.
    let is_lambda = print::flat(&value).starts_with("lambda");
    match uses[..] {
        [] => body[index] = Stmt::evaluate(value),
        [at] if body[at].mentions(&name) == 1
            && (value.is_literal() || is_lambda || inline && can_move(body, index, at)) =>
        {
            let mut merged = body[at].clone();
            merged.edit(&mut |part| {
                if matches!(part, Expr::Name(found) if *found == name) {
                    *part = value.clone();
                }
            });
            let lines =
                |statement: &Stmt| print::block(std::slice::from_ref(statement), indent).lines().count();
            // A long `with` line is no reason to keep a value out of its block.
            let fits_inside = matches!(&merged, Stmt::With(_, _, inside)
                if inside.iter().all(|it| print::fits(it, indent + print::INDENT)) && lines(&merged) == lines(&body[at]));
            if is_lambda || fits_inside || print::fits(&merged, indent) {
                body[at] = merged;
                body.remove(index);
                return true;
            }
        }
        _ => {}
    }
    false
}

/// A value may pass the making of other arguments, but no call that is there for its effect. Nor may the project's
/// code move into a `with` block, where a failure of its own would pass for the expected one.
fn can_move(body: &[Stmt], from: usize, to: usize) -> bool {
    body[from + 1..to].iter().all(|between| matches!(between, Stmt::Let(..)))
        && !matches!(body[to], Stmt::With(..))
}

fn renumber(body: &mut [Stmt], locals: &Locals, names: &mut Names) {
    let mut fresh = Locals::default();
    let mut renamed = HashMap::new();
    let mut rename = |name: &mut String| {
        if let Some(hint) = locals.hint(name) {
            *name = renamed.entry(name.clone()).or_insert_with(|| fresh.fresh(hint, names)).clone();
        }
    };
    for statement in body {
        if let Stmt::Let(name, value) = statement {
            *statement = Stmt::assign(name, value.clone());
        }
        statement.edit(&mut |part| {
            if let Expr::Name(name) = part {
                rename(name);
            }
        });
    }
}
