//! Lays out statements so that `ruff format` leaves them alone.
//!
//! Brackets are broken only when their content does not fit, and then get a trailing comma, which ruff respects.

use unicode_width::UnicodeWidthChar;

use super::{Bracket, Expr, Stmt, literal};

pub const COLUMNS: usize = 88;
pub const INDENT: usize = 4;
/// A text of more lines has its short ones share a literal.
const MOST_PIECES: usize = 12;
const COMPARISONS: [&str; 10] = ["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"];

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().filter_map(UnicodeWidthChar::width).sum() }
}

pub fn is_comparison(operator: &str) -> bool {
    COMPARISONS.contains(&operator)
}

/// The expression on one line.
pub fn flat(expr: &Expr) -> String {
    match expr {
        Expr::Atom(text) | Expr::Name(text) => text.clone(),
        Expr::Text(points) => literal::text(points),
        Expr::Suffixed(inner, suffix) => primary(inner) + suffix,
        Expr::Prefixed(prefix, inner) => format!("{prefix}{}", flat(inner)),
        Expr::Pair(key, value) => format!("{}: {}", flat(key), flat(value)),
        Expr::Binary(left, "**", right) => {
            let space = if is_simple(left) && is_simple(right) && !is_loose(left) { "" } else { " " };
            format!("{}{space}**{space}{}", primary(left), operand(right, "**"))
        }
        Expr::Binary(left, operator, right) => {
            format!("{} {operator} {}", operand(left, operator), operand(right, operator))
        }
        Expr::Slot(_, inner) => flat(inner),
        Expr::Index(..) | Expr::Call(..) | Expr::Group(..) | Expr::Table(_) => {
            let Some(parts) = Brackets::of(expr) else { return String::new() };
            let comma =
                if matches!(expr, Expr::Group(Bracket::Tuple, items) if items.len() == 1) { "," } else { "" };
            format!("{}{}{comma}{}", parts.open, joined(parts.items), parts.close)
        }
    }
}

fn joined(items: &[Expr]) -> String {
    items.iter().map(flat).collect::<Vec<_>>().join(", ")
}

/// Whether ruff writes a power of it without spaces.
fn is_simple(expr: &Expr) -> bool {
    match expr.without_slot() {
        Expr::Atom(text) => !text.contains(['"', '\'', ' ', '(', '*']),
        Expr::Name(_) => true,
        Expr::Suffixed(inner, suffix) => is_simple(inner) && !suffix.contains(['(', '[']),
        _ => false,
    }
}

/// Whether it binds less tightly than an attribute.
fn is_loose(expr: &Expr) -> bool {
    match expr.without_slot() {
        Expr::Atom(text) => text.starts_with('-') || text.starts_with("lambda") || literal::is_formula(text),
        inner => matches!(inner, Expr::Binary(..) | Expr::Prefixed(..)),
    }
}

fn primary(expr: &Expr) -> String {
    if is_loose(expr) { format!("({})", flat(expr)) } else { flat(expr) }
}

fn operand(expr: &Expr, operator: &str) -> String {
    let text = flat(expr);
    let needs_parentheses = match expr.without_slot() {
        Expr::Binary(_, inner, _) => is_comparison(inner) || !(is_comparison(operator) || *inner == operator),
        Expr::Atom(atom) if literal::is_formula(atom) && !atom.starts_with("lambda") => {
            !is_comparison(operator)
        }
        _ => text.starts_with("lambda ") || text.starts_with("lambda:"),
    };
    if needs_parentheses { format!("({text})") } else { text }
}

/// An expression that ends in brackets.
struct Brackets<'e> {
    open: String,
    items: &'e [Expr],
    close: char,
}

impl Brackets<'_> {
    fn of(expr: &Expr) -> Option<Brackets<'_>> {
        let (open, items, close) = match expr {
            Expr::Index(inner, index) => (primary(inner) + "[", std::slice::from_ref(&**index), ']'),
            Expr::Call(callee, items) => (primary(callee) + "(", &items[..], ')'),
            Expr::Group(Bracket::List, items) | Expr::Table(items) => ("[".into(), &items[..], ']'),
            Expr::Group(Bracket::Tuple, items) => ("(".into(), &items[..], ')'),
            Expr::Group(Bracket::Braces, items) => ("{".into(), &items[..], '}'),
            _ => return None,
        };
        Some(Brackets { open, items, close })
    }
}

/// The width up to the first place where the expression can be broken, if there is one.
fn head(expr: &Expr) -> Option<usize> {
    match expr {
        Expr::Slot(_, inner) => head(inner),
        Expr::Prefixed(prefix, inner) => Some(width(prefix) + head(inner)?),
        _ => Brackets::of(expr).filter(|parts| !parts.items.is_empty()).map(|parts| width(&parts.open)),
    }
}

fn has_table(expr: &Expr) -> bool {
    let mut found = false;
    expr.visit(&mut |part| found |= matches!(part, Expr::Table(_)));
    found
}

fn last_line_width(text: &str, column: usize) -> usize {
    text.rsplit_once('\n').map_or_else(|| column + width(text), |(_, last)| width(last))
}

/// Lays out an expression that starts at `column` of a line indented by `indent`, with `after` columns to follow it.
pub fn layout(expr: &Expr, indent: usize, column: usize, after: usize) -> String {
    let line = flat(expr);
    if column + width(&line) + after <= COLUMNS && !has_table(expr) {
        return line;
    }
    match expr {
        Expr::Slot(_, inner) => layout(inner, indent, column, after),
        Expr::Prefixed(prefix, inner) if prefix.starts_with("lambda") && head(inner).is_none() => {
            format!("{prefix}{}", parenthesized(&flat(inner), indent))
        }
        Expr::Prefixed(prefix, inner) => {
            format!("{prefix}{}", layout(inner, indent, column + width(prefix), after))
        }
        Expr::Pair(key, value) => {
            let rest = 2 + head(value).unwrap_or_else(|| width(&flat(value)) + after);
            let key = layout(key, indent, column, rest);
            let value = layout(value, indent, last_line_width(&key, column) + 2, after);
            format!("{key}: {value}")
        }
        _ => match Brackets::of(expr).filter(|parts| !parts.items.is_empty()) {
            Some(parts) => broken(expr, &parts, indent),
            None => line,
        },
    }
}

fn broken(expr: &Expr, parts: &Brackets<'_>, indent: usize) -> String {
    let inner = indent + INDENT;
    let together = joined(parts.items);
    let content = match (expr, parts.items) {
        (Expr::Call(..), _) if inner + width(&together) <= COLUMNS && !has_table(expr) => {
            format!("{:inner$}{together}\n", "")
        }
        (Expr::Index(..), [index]) => format!("{:inner$}{}\n", "", layout(index, inner, inner, 0)),
        _ => (parts.items.iter())
            .map(|item| format!("{:inner$}{},\n", "", layout(item, inner, inner, 1)))
            .collect(),
    };
    format!("{}\n{content}{:indent$}{}", parts.open, "", parts.close)
}

fn parenthesized(content: &str, indent: usize) -> String {
    format!("(\n{:inner$}{content}\n{:indent$})", "", "", inner = indent + INDENT)
}

/// A long string as adjacent literals, cut after newlines and between words.
fn in_pieces(points: &[u32], indent: usize) -> String {
    let inner = indent + INDENT;
    let fits = |piece: &[u32]| inner + width(&literal::text(piece)) <= COLUMNS;
    if fits(points) {
        return parenthesized(&literal::text(points), indent);
    }
    let mut lines: Vec<Vec<u32>> = Vec::new();
    let own_lines = || points.split_inclusive(|&point| point == u32::from('\n'));
    let is_tall = own_lines().count() > MOST_PIECES;
    for line in own_lines() {
        match lines.last_mut() {
            Some(last) if is_tall && fits(&[last, line].concat()) => last.extend(line),
            _ => lines.push(line.to_vec()),
        }
    }
    let mut pieces = Vec::new();
    for mut line in lines.iter().map(Vec::as_slice) {
        while !line.is_empty() {
            let room =
                (2..=line.len().min(COLUMNS)).take_while(|&end| fits(&line[..end])).last().unwrap_or(1);
            let space = line[..room].iter().rposition(|&point| point == u32::from(' '));
            let end = space.filter(|&at| room < line.len() && at > room / 2).map_or(room, |at| at + 1);
            pieces.push(literal::text(&line[..end]));
            line = &line[end..];
        }
    }
    parenthesized(&pieces.join(&format!("\n{:inner$}", "")), indent)
}

fn assigned(start: &str, value: &Expr, indent: usize) -> String {
    let column = indent + width(start);
    let line = flat(value);
    let laid_out = match value.without_slot() {
        _ if column + width(&line) <= COLUMNS => line,
        Expr::Text(points) => in_pieces(points, indent),
        Expr::Binary(left, operator, right) => operation(left, operator, right, indent, column),
        _ if head(value).is_none() && indent + INDENT + width(&line) <= COLUMNS => {
            parenthesized(&line, indent)
        }
        _ => layout(value, indent, column, 0),
    };
    format!("{start}{laid_out}")
}

/// A binary operation that does not fit on its line.
fn operation(left: &Expr, operator: &str, right: &Expr, indent: usize, column: usize) -> String {
    let start = format!("{} {operator} ", operand(left, operator));
    let used = column + width(&start);
    if let Expr::Text(points) = right.without_slot()
        && used < COLUMNS
    {
        return start + &in_pieces(points, indent);
    }
    if head(right).is_some_and(|head| used + head <= COLUMNS) {
        return start + &layout(right, indent, used, 0);
    }
    let inner = indent + INDENT;
    let whole = start + &operand(right, operator);
    if inner + width(&whole) <= COLUMNS {
        return parenthesized(&whole, indent);
    }
    let right = layout(right, inner, inner + operator.len() + 1, 0);
    parenthesized(&format!("{}\n{:inner$}{operator} {right}", layout(left, inner, inner, 0), ""), indent)
}

fn statement(statement: &Stmt, indent: usize) -> String {
    match statement {
        Stmt::Let(name, value) => assigned(&format!("{name} = "), value, indent),
        Stmt::Assign(target, operator, value) => {
            assigned(&format!("{} {operator} ", flat(target)), value, indent)
        }
        Stmt::Expr(value) => layout(value, indent, indent, 0),
        Stmt::Assert(value) => assigned("assert ", value, indent),
        Stmt::Delete(target) => format!("del {}", layout(target, indent, indent + 4, 0)),
        Stmt::With(manager, target, body) => {
            let end = target.as_ref().map_or(":".into(), |target| format!(" as {}:", flat(target)));
            let manager = layout(manager, indent, indent + "with ".len(), width(&end));
            format!("with {manager}{end}\n{}", block(body, indent + INDENT).trim_end())
        }
        Stmt::Keyword(keyword) => (*keyword).to_owned(),
    }
}

/// The statements, each indented and ended by a newline.
pub fn block(statements: &[Stmt], indent: usize) -> String {
    statements.iter().map(|it| format!("{:indent$}{}\n", "", statement(it, indent))).collect()
}

/// Whether the statement, and each one inside it, takes a single line that is not too long.
pub fn fits(statement: &Stmt, indent: usize) -> bool {
    fn count(statement: &Stmt) -> usize {
        if let Stmt::With(_, _, body) = statement { 1 + body.iter().map(count).sum::<usize>() } else { 1 }
    }
    let text = block(std::slice::from_ref(statement), indent);
    text.lines().count() == count(statement) && text.lines().all(|line| width(line) <= COLUMNS)
}
