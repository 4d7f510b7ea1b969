//! Calls of special methods, as the syntax or built-in that makes them.

use super::{Action, Expr, Stmt, print};

const COMPARISONS: [(&str, &str); 6] =
    [("eq", "=="), ("ne", "!="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
const ARITHMETIC: [(&str, &str, &str); 13] = [
    ("add", "+", "+="),
    ("sub", "-", "-="),
    ("mul", "*", "*="),
    ("matmul", "@", "@="),
    ("truediv", "/", "/="),
    ("floordiv", "//", "//="),
    ("mod", "%", "%="),
    ("pow", "**", "**="),
    ("lshift", "<<", "<<="),
    ("rshift", ">>", ">>="),
    ("and", "&", "&="),
    ("or", "|", "|="),
    ("xor", "^", "^="),
];
const SIGNS: [(&str, &str); 3] = [("neg", "-"), ("pos", "+"), ("invert", "~")];
const UNARY_BUILTINS: [&str; 14] = [
    "abs", "bool", "bytes", "complex", "dir", "float", "hash", "int", "iter", "len", "next", "repr",
    "reversed", "str",
];

/// The call of a method. `on_literal` says that the one argument is a number or the like, whose own operators
/// leave the work to the receiver's reflected ones.
pub fn method_call(receiver: Expr, method: &str, arguments: Vec<Expr>, on_literal: bool) -> Action {
    let special = method.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    special
        .and_then(|name| special_call(&receiver, name, &arguments, on_literal))
        .unwrap_or_else(|| Action::Value(receiver.method(method, arguments)))
}

fn special_call(receiver: &Expr, name: &str, arguments: &[Expr], on_literal: bool) -> Option<Action> {
    let this = receiver.clone();
    if name == "call" {
        return Some(Action::Value(this.call(arguments)));
    }
    if arguments
        .iter()
        .any(|argument| matches!(argument, Expr::Prefixed(prefix, _) if prefix.ends_with(['=', '*'])))
    {
        return None;
    }
    let value = match (name, arguments) {
        ("round", [] | [_]) | ("format" | "divmod", [_]) => {
            Expr::builtin(name, [&[this], arguments].concat())
        }
        (_, []) if UNARY_BUILTINS.contains(&name) => Expr::builtin(name, [this]),
        (_, []) => this.prefixed(SIGNS.iter().find(|sign| sign.0 == name)?.1),
        ("getitem", [key]) => this.index(key.clone()),
        ("contains", [item]) if item != receiver => item.clone().binary("in", this),
        ("delitem", [key]) => return Some(Action::Statement(Stmt::Delete(this.index(key.clone())))),
        ("setitem", [key, item]) => {
            return Some(Action::Statement(Stmt::Assign(this.index(key.clone()), "=", item.clone())));
        }
        (_, [other]) => return binary(this, name, other.clone(), on_literal),
        _ => return None,
    };
    Some(Action::Value(value))
}

fn binary(this: Expr, name: &str, other: Expr, on_literal: bool) -> Option<Action> {
    let arithmetic = |name: &str| ARITHMETIC.iter().find(|entry| entry.0 == name);
    if let Some((_, operator)) = COMPARISONS.iter().find(|entry| entry.0 == name) {
        // Linters object to a comparison of a name with itself.
        return (this != other).then(|| Action::Value(this.binary(operator, other)));
    }
    if let Some((_, operator, _)) = arithmetic(name) {
        return Some(Action::Value(this.binary(operator, other)));
    }
    if let Some((_, _, operator)) = name.strip_prefix('i').and_then(arithmetic) {
        return matches!(this, Expr::Name(_)).then(|| Action::Statement(Stmt::Assign(this, operator, other)));
    }
    let (_, operator, _) = name.strip_prefix('r').and_then(arithmetic)?;
    let formats = *operator == "%" && print::flat(&other).ends_with(['"', '\'']);
    (on_literal && !formats).then(|| Action::Value(other.binary(operator, this)))
}
