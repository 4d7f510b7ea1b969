//! Assertions about one value: the strongest that are true and short.

use num_bigint::BigInt;

use super::expected::{Expected, follow, integer};
use crate::replay::seen::{Hop, Seen};
use crate::source::{Expr, Names, Stmt, literal, print};

/// An expected value that takes more is asserted in part.
const MOST_LINES: usize = 16;
const MOST_DIGITS: usize = 70;
const EXCERPT: usize = 40;
/// How many items or entries are looked into one by one.
const MOST_PARTS: usize = 8;
/// A long sequence is asserted in at most this many slices of a line each.
const MOST_SLICES: usize = 5;
const PRIME: u32 = 1_000_000_007;

/// Collects assertions, each with how deep it looks, so that the deepest are the first to go.
pub struct Checks<'a> {
    expected: Expected<'a>,
    found: Vec<(usize, Expr)>,
}

/// Those that hold `seen` for the value of `root`, at most `limit`.
pub fn of_value(root: &Expr, seen: &Seen, limit: usize, names: &mut Names) -> Vec<Stmt> {
    let mut checks = Checks { expected: Expected { names, root: Some(root) }, found: Vec::new() };
    checks.value(root, seen, 0);
    checks.finish(limit)
}

/// Those that hold what is different after a call.
pub fn of_change(root: &Expr, before: &Seen, after: &Seen, limit: usize, names: &mut Names) -> Vec<Stmt> {
    let mut checks = Checks { expected: Expected { names, root: Some(root) }, found: Vec::new() };
    checks.change(root, before, after, 0);
    checks.finish(limit)
}

/// Those about an object's parts, without its type.
pub fn of_parts(root: &Expr, seen: &Seen, limit: usize, names: &mut Names) -> Vec<Stmt> {
    let mut checks = Checks { expected: Expected { names, root: Some(root) }, found: Vec::new() };
    match seen {
        Seen::Object { views, .. } => checks.views(root, views, 0),
        Seen::Vague { length: None, .. } | Seen::Callable => {}
        _ => checks.value(root, seen, 0),
    }
    checks.finish(limit)
}

/// A key that sorts values as Python does, for those that it can sort.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Number(BigInt),
    Text(Vec<u32>),
    Items(Vec<Order>),
}

impl Order {
    fn of(seen: &Seen) -> Option<Order> {
        Some(match seen {
            Seen::Int(digits) => Order::Number(integer(digits)),
            Seen::Text { start, .. } => Order::Text(start.clone()),
            Seen::Items { kind, items, .. } if !kind.ends_with("set") => {
                Order::Items(items.iter().map(Order::of).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}

fn list(items: &[Seen], kind: &str) -> Seen {
    Seen::Items { kind: kind.into(), items: items.to_vec(), length: items.len(), last: None }
}

impl Checks<'_> {
    fn finish(self, limit: usize) -> Vec<Stmt> {
        let mut kept: Vec<usize> = (0..self.found.len()).collect();
        // What a structure holds says more than where it ends.
        let is_bare = |check: &Expr| matches!(check, Expr::Binary(_, "is", value) if **value == Expr::none());
        kept.sort_by_key(|&index| match &self.found[index] {
            (depth @ 2.., check) if is_bare(check) => depth + 2,
            (depth, _) => *depth,
        });
        kept.truncate(limit);
        kept.sort_unstable();
        kept.into_iter().map(|index| Stmt::Assert(self.found[index].1.clone())).collect()
    }

    /// The expected value may become a parameter, unless it needs the test's variables.
    fn compare(&mut self, depth: usize, subject: &Expr, operator: &'static str, value: Expr) {
        let name = match subject {
            Expr::Suffixed(_, suffix) if !suffix.contains(['(', '[']) => format!("expected_{}", &suffix[1..]),
            _ => "expected".into(),
        };
        let mut is_closed = true;
        value.visit(&mut |part| {
            is_closed &= !matches!(part, Expr::Name(name) if self.expected.names.is_local(name))
        });
        self.found.push((
            depth,
            subject.clone().binary(operator, if is_closed { value.slot(&name) } else { value }),
        ));
    }

    /// The whole value, if it is known and of a size to read.
    fn whole(&mut self, subject: &Expr, seen: &Seen) -> Option<Expr> {
        let value = self.expected.value(seen, true)?;
        let text = print::block(&[Stmt::Assert(subject.clone().binary("==", value.clone()))], print::INDENT);
        let is_huge = matches!(seen, Seen::Int(_)) && print::flat(&value).len() > MOST_DIGITS;
        (text.lines().count() <= MOST_LINES
            && text.lines().all(|line| line.len() <= 3 * print::COLUMNS)
            && !is_huge)
            .then_some(value)
    }

    fn value(&mut self, subject: &Expr, seen: &Seen, depth: usize) {
        let builtin = |name: &str| Expr::builtin(name, [subject.clone()]);
        let check = match seen {
            Seen::Unknown => return,
            Seen::None => subject.clone().binary("is", Expr::none()),
            Seen::Bool(value) if depth == 0 => subject.clone().binary("is", Expr::boolean(*value)),
            Seen::Callable => builtin("callable"),
            Seen::Float(text) if text == "nan" => {
                self.expected.names.module("math").method("isnan", [subject.clone()])
            }
            _ => {
                let is_unique = matches!(seen, Seen::Bool(_) | Seen::Named(_) | Seen::Same { .. });
                return match self.whole(subject, seen) {
                    Some(value) if value == *subject => {}
                    Some(value) => self.compare(depth, subject, if is_unique { "is" } else { "==" }, value),
                    None => self.in_part(subject, seen, depth),
                };
            }
        };
        self.found.push((depth, check));
    }

    fn length(&mut self, subject: &Expr, length: usize, depth: usize) {
        self.found.push((
            depth,
            Expr::builtin("len", [subject.clone()]).binary("==", Expr::atom(length).slot("length")),
        ));
    }

    fn ty(&mut self, subject: &Expr, seen: &Seen, depth: usize) {
        let check = match seen.ty() {
            Some(ty) => Expr::builtin("isinstance", [subject.clone(), self.expected.names.symbol(&ty)]),
            None => subject.clone().binary("is not", Expr::none()),
        };
        self.found.push((depth, check));
    }

    fn in_part(&mut self, subject: &Expr, seen: &Seen, depth: usize) {
        match seen.length() {
            Some(length) if !matches!(seen, Seen::Shuffled(_)) => self.length(subject, length, depth),
            _ => {}
        }
        let mut starts_with =
            |start: Expr| self.found.push((depth, subject.clone().method("startswith", [start])));
        match seen {
            Seen::Int(digits) => {
                let (value, prime) = (integer(digits), BigInt::from(PRIME));
                let remainder = literal::int(&((&value % &prime + &prime) % &prime));
                self.found.push((
                    depth,
                    subject.clone().method("bit_length", []).binary("==", Expr::atom(value.bits())),
                ));
                self.found.push((
                    depth,
                    subject.clone().binary("%", Expr::atom("1_000_000_007")).binary("==", remainder),
                ));
            }
            Seen::Text { start, length } => {
                starts_with(Expr::Text(start.iter().copied().take(EXCERPT).collect()));
                if start.len() == *length {
                    let end = Expr::Text(start[length.saturating_sub(EXCERPT)..].to_vec());
                    self.found.push((depth, subject.clone().method("endswith", [end])));
                }
            }
            Seen::Bytes { start, .. } => starts_with(literal::bytes(&start[..start.len().min(EXCERPT / 4)])),
            Seen::Items { kind, items, .. } if kind.ends_with("set") => {
                if let Some(some) =
                    self.expected.value(&list(&items[..items.len().min(MOST_PARTS)], "set"), false)
                {
                    self.found.push((depth, subject.clone().binary(">=", some)));
                }
            }
            Seen::Items { kind, items, length, last } => {
                self.sequence(subject, kind, items, *length, last.as_deref(), depth)
            }
            Seen::Map { entries, .. } => {
                let ends = entries.iter().take(MOST_PARTS).chain(entries.iter().skip(MOST_PARTS).next_back());
                for (key, item) in ends {
                    if let Some(key) =
                        self.expected.value(key, false).filter(|key| print::flat(key).len() <= EXCERPT)
                    {
                        self.value(&subject.clone().index(key), item, depth + 1);
                    }
                }
            }
            Seen::Shuffled(items) => self.shuffled(subject, items, depth),
            Seen::Object { views, ty, .. } => {
                let before = self.found.len();
                self.views(subject, views, depth);
                if self.found.len() == before && (ty.is_some() || depth == 0) {
                    self.ty(subject, seen, depth);
                }
            }
            Seen::Vague { length: None, .. } | Seen::Made { .. } => self.ty(subject, seen, depth + 1),
            _ => {}
        }
    }

    fn sequence(
        &mut self,
        subject: &Expr,
        kind: &str,
        items: &[Seen],
        length: usize,
        last: Option<&Seen>,
        depth: usize,
    ) {
        let is_complete = items.len() == length;
        let mut shown = 0;
        for _ in 0..if length > MOST_PARTS { MOST_SLICES } else { 0 } {
            let Some((end, check)) = self.slice(subject, kind, items, shown) else { break };
            self.found.push((depth, check));
            shown = end;
        }
        if shown == 0 {
            for (index, item) in items.iter().enumerate().take(MOST_PARTS) {
                self.value(&follow(subject.clone(), &Hop::Index(index as i64)), item, depth + 1);
            }
            shown = MOST_PARTS;
        }
        if shown >= length {
            return;
        }
        if let Some(last) = last.or(items.last().filter(|_| is_complete)) {
            self.value(&follow(subject.clone(), &Hop::Index(-1)), last, depth + 1);
        }
        let number = |item: &Seen| if let Seen::Int(digits) = item { Some(integer(digits)) } else { None };
        if let Some(sum) =
            items.iter().map(number).sum::<Option<BigInt>>().filter(|sum| is_complete && sum.bits() < 128)
        {
            self.found
                .push((depth, Expr::builtin("sum", [subject.clone()]).binary("==", literal::int(&sum))));
        }
    }

    /// The longest slice from `start` that one line can assert, and its end.
    fn slice(&mut self, subject: &Expr, kind: &str, items: &[Seen], start: usize) -> Option<(usize, Expr)> {
        let from = if start == 0 { String::new() } else { start.to_string() };
        let ending_at = |end: usize| {
            let slice = subject.clone().index(Expr::atom(format!("{from}:{end}")));
            let check = slice.binary("==", self.expected.value(&list(&items[start..end], kind), true)?);
            print::fits(&Stmt::Assert(check.clone()), print::INDENT).then_some((end, check))
        };
        (start + 1..=items.len()).map_while(ending_at).last().filter(|(end, _)| *end > 1)
    }

    fn shuffled(&mut self, subject: &Expr, items: &[Seen], depth: usize) {
        let mut sorted = items.to_vec();
        sorted.sort_by_cached_key(Order::of);
        let is_sortable = items.iter().all(|item| Order::of(item).is_some() && item.ty() == items[0].ty());
        match self.whole(subject, &list(&sorted, "list")).filter(|_| is_sortable) {
            Some(value) => {
                self.compare(depth, &Expr::builtin("sorted", [subject.clone()]), "==", value);
            }
            _ => self.length(subject, items.len(), depth),
        }
    }

    fn views(&mut self, subject: &Expr, views: &[(Hop, Seen)], depth: usize) {
        // Such as a version, whose items are its fields.
        if let Some(((hop @ Hop::Builtin(_), all @ Seen::Items { items, .. }), fields)) = views.split_last()
            && items.iter().eq(fields.iter().map(|field| &field.1))
            && self.whole(subject, all).is_some()
        {
            return self.value(&follow(subject.clone(), hop), all, depth + 1);
        }
        let is_summed_up = self.is_summed_up(subject, views);
        for (hop, part) in views.iter().filter(|(_, part)| !(is_summed_up && is_linked(part))) {
            self.value(&follow(subject.clone(), hop), part, depth + 1);
        }
    }

    /// Whether an object's items say what the nodes that hold them would.
    fn is_summed_up(&mut self, subject: &Expr, views: &[(Hop, Seen)]) -> bool {
        let is_items = |hop: &Hop| matches!(hop, Hop::Builtin(name) if name == "list");
        views.iter().any(|(hop, part)| {
            is_items(hop) && part.length() > Some(0) && self.whole(subject, part).is_some()
        })
    }

    fn change(&mut self, subject: &Expr, before: &Seen, after: &Seen, depth: usize) {
        match (before, after) {
            _ if before == after => {}
            (Seen::Object { ty, views: old, .. }, Seen::Object { ty: new_ty, views, .. }) if ty == new_ty => {
                let is_summed_up = self.is_summed_up(subject, views);
                for (hop, part) in views {
                    let was = old.iter().find(|view| view.0 == *hop).map_or(&Seen::Unknown, |view| &view.1);
                    // The items come first. Links that they do not show, such as those backwards, get what room is left.
                    let lag = if is_summed_up && is_linked(part) { 3 } else { 1 };
                    self.change(&follow(subject.clone(), hop), was, part, depth + lag);
                }
            }
            (Seen::Items { items: old, length, .. }, Seen::Items { kind, items, .. })
                if after.length() == Some(*length)
                    && !kind.ends_with("set")
                    && items
                        .iter()
                        .any(|item| item.length().is_some() || matches!(item, Seen::Object { .. }))
                    && self.whole(subject, after).is_none() =>
            {
                for (index, (was, item)) in old.iter().zip(items).enumerate() {
                    self.change(&follow(subject.clone(), &Hop::Index(index as i64)), was, item, depth + 1);
                }
            }
            (Seen::Map { entries: old, .. }, Seen::Map { entries, length })
                if self.whole(subject, after).is_none() =>
            {
                if before.length() != Some(*length) {
                    self.length(subject, *length, depth);
                }
                for (key, item) in entries {
                    let was =
                        old.iter().find(|entry| entry.0 == *key).map_or(&Seen::Unknown, |entry| &entry.1);
                    if let Some(key) =
                        self.expected.value(key, false).filter(|key| print::flat(key).len() <= EXCERPT)
                    {
                        self.change(&subject.clone().index(key), was, item, depth + 1);
                    }
                }
            }
            _ => self.value(subject, after, depth),
        }
    }
}

fn is_linked(part: &Seen) -> bool {
    matches!(part, Seen::Object { fields: None, .. } | Seen::Same { variable: None, .. })
}
