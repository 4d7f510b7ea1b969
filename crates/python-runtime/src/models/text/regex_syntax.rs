//! Turns the parse tree that CPython makes of a regular expression into a [`Pattern`].

use pathcomb_theory::{Anchor, CharClass, Look, Pattern, Regex};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::classes;

const IGNORE_CASE: u32 = 2;
const LOCALE: u32 = 4;
const MULTILINE: u32 = 8;
const DOT_ALL: u32 = 16;
const UNICODE: u32 = 32;
const DEBUG: u32 = 128;
const ASCII: u32 = 256;

/// Deeper patterns have no model, which keeps the recursion over them shallow.
const MAX_NESTING: usize = 40;

/// The characters beyond ASCII that match an ASCII letter when case is ignored.
const CASE_TWINS: [(char, &str); 4] =
    [('\u{130}', "i"), ('\u{131}', "i"), ('\u{17f}', "s"), ('\u{212a}', "k")];

/// A compiled pattern of Python's, in our form.
pub(super) struct Translation {
    pub pattern: Pattern,
    pub regex: Regex,
    /// Whether it is right only for subjects that are all ASCII.
    pub ascii_only: bool,
    /// False if a group sits in a lookaround.
    pub groups_known: bool,
}

/// `None` if the pattern uses something that no automaton can do, such as a back reference.
pub(super) fn translate(compiled: &Bound<'_, PyAny>) -> Option<Translation> {
    let py = compiled.py();
    let source = compiled.getattr("pattern").ok()?;
    let flags = compiled.getattr("flags").ok()?.extract::<u32>().ok()? & !DEBUG;
    let parser = py.import(if py.version_info() >= (3, 11) { "re._parser" } else { "sre_parse" }).ok()?;
    let tree = parser.call_method1("parse", (&source, flags)).ok()?;
    let mut reader = Reader {
        is_str: source.is_instance_of::<PyString>(),
        endless: parser.getattr("MAXREPEAT").ok()?.extract().ok()?,
        ascii_only: false,
        groups_known: true,
    };
    let pattern = reader.sequence(&tree, Scope { flags, depth: 0, looking: false })?;
    let regex = Regex::new(&pattern).ok()?;
    Some(Translation { pattern, regex, ascii_only: reader.ascii_only, groups_known: reader.groups_known })
}

#[derive(Clone, Copy)]
struct Scope {
    flags: u32,
    depth: usize,
    looking: bool,
}

impl Scope {
    fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

struct Reader {
    is_str: bool,
    /// The count that stands for no limit.
    endless: usize,
    ascii_only: bool,
    groups_known: bool,
}

type Object<'py> = Bound<'py, PyAny>;

impl Reader {
    fn sequence(&mut self, tree: &Object<'_>, scope: Scope) -> Option<Pattern> {
        if scope.depth > MAX_NESTING || scope.has(LOCALE) {
            return None;
        }
        let scope = Scope { depth: scope.depth + 1, ..scope };
        let nodes: Vec<(Object<'_>, Object<'_>)> = tree.getattr("data").ok()?.extract().ok()?;
        let parts = nodes.iter().map(|(op, argument)| self.node(&name(op)?, argument, scope));
        let mut parts = parts.collect::<Option<Vec<_>>>()?;
        if parts.len() == 1 { parts.pop() } else { Some(Pattern::Sequence(parts)) }
    }

    fn node(&mut self, op: &str, argument: &Object<'_>, scope: Scope) -> Option<Pattern> {
        Some(match op {
            "LITERAL" | "NOT_LITERAL" => {
                let class = self.folded(CharClass::of([argument.extract().ok()?]), scope);
                Pattern::Class(if op == "LITERAL" { class } else { class.complement() })
            }
            "ANY" if scope.has(DOT_ALL) => Pattern::Class(CharClass::any()),
            "ANY" => Pattern::Class(CharClass::chars("\n").complement()),
            "IN" => Pattern::Class(self.set(argument, scope)?),
            "FAILURE" => Pattern::Either(Vec::new()),
            "BRANCH" => {
                let (_, options): (Object<'_>, Vec<Object<'_>>) = argument.extract().ok()?;
                Pattern::Either(
                    options.iter().map(|option| self.sequence(option, scope)).collect::<Option<_>>()?,
                )
            }
            "SUBPATTERN" => {
                let (number, added, removed, body): (Option<usize>, u32, u32, Object<'_>) =
                    argument.extract().ok()?;
                let replaced = if added & (ASCII | UNICODE) == 0 { 0 } else { ASCII | UNICODE };
                let flags = (scope.flags & !replaced | added) & !removed;
                let body = self.sequence(&body, Scope { flags, ..scope })?;
                self.groups_known &= number.is_none() || !scope.looking;
                match number {
                    Some(number) => Pattern::Group(number, Box::new(body)),
                    None => body,
                }
            }
            "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT" => {
                let (min, max, body): (usize, usize, Object<'_>) = argument.extract().ok()?;
                let (body, max) = (self.sequence(&body, scope)?, (max != self.endless).then_some(max));
                match (op, &body, max) {
                    ("POSSESSIVE_REPEAT", Pattern::Class(_), None) => {
                        Pattern::Sequence(vec![body.clone().repeated(min), body.looking(Look::Ahead, true)])
                    }
                    ("POSSESSIVE_REPEAT", ..) => return None,
                    _ => Pattern::Repeat { body: Box::new(body), min, max, greedy: op == "MAX_REPEAT" },
                }
            }
            "ASSERT" | "ASSERT_NOT" => {
                let (direction, body): (i8, Object<'_>) = argument.extract().ok()?;
                let (width, _): (usize, Object<'_>) = body.call_method0("getwidth").ok()?.extract().ok()?;
                let look = if direction < 0 { Look::Behind(width) } else { Look::Ahead };
                self.sequence(&body, Scope { looking: true, ..scope })?.looking(look, op == "ASSERT_NOT")
            }
            "AT" => self.position(argument, scope)?,
            _ => return None,
        })
    }

    fn position(&mut self, code: &Object<'_>, scope: Scope) -> Option<Pattern> {
        let within_line = Pattern::Class(CharClass::chars("\n").complement());
        Some(match &*name(code)? {
            "AT_BEGINNING" if scope.has(MULTILINE) => within_line.looking(Look::Behind(1), true),
            "AT_END" if scope.has(MULTILINE) => within_line.looking(Look::Ahead, true),
            "AT_BEGINNING" | "AT_BEGINNING_STRING" => Pattern::Anchor(Anchor::Start),
            "AT_END" => {
                Pattern::Sequence(vec![Pattern::literal("\n").optional(), Pattern::Anchor(Anchor::End)])
                    .looking(Look::Ahead, false)
            }
            "AT_END_STRING" => Pattern::Anchor(Anchor::End),
            "AT_BOUNDARY" => Pattern::boundary(&self.ascii_part(classes::word(), scope), false),
            "AT_NON_BOUNDARY" => {
                let mut parts = vec![Pattern::boundary(&self.ascii_part(classes::word(), scope), true)];
                // Before 3.14 it never matches an empty subject.
                if code.py().version_info() < (3, 14) {
                    let empty = [Anchor::Start, Anchor::End].map(Pattern::Anchor);
                    parts.push(Pattern::Sequence(empty.into()).looking(Look::Ahead, true));
                }
                Pattern::Sequence(parts)
            }
            _ => return None,
        })
    }

    fn set(&mut self, items: &Object<'_>, scope: Scope) -> Option<CharClass> {
        let (mut listed, mut categories, mut negated) = (Vec::new(), CharClass::default(), false);
        for (op, argument) in items.extract::<Vec<(Object<'_>, Object<'_>)>>().ok()? {
            match &*name(&op)? {
                "NEGATE" => negated = true,
                "LITERAL" => listed.push(argument.extract().ok().map(|unit| (unit, unit))?),
                "RANGE" => listed.push(argument.extract().ok()?),
                "CATEGORY" => categories = categories.union(&self.category(&name(&argument)?, scope)?),
                _ => return None,
            }
        }
        let class = self.folded(CharClass::new(listed), scope).union(&categories);
        Some(if negated { class.complement() } else { class })
    }

    fn category(&mut self, name: &str, scope: Scope) -> Option<CharClass> {
        let class = match name.rsplit('_').next()? {
            "DIGIT" => self.ascii_part(CharClass::digits(10), scope),
            "WORD" => self.ascii_part(classes::word(), scope),
            "SPACE" => classes::space(self.is_unicode(scope)),
            _ => return None,
        };
        Some(if name.contains("_NOT_") { class.complement() } else { class })
    }

    fn folded(&mut self, class: CharClass, scope: Scope) -> CharClass {
        if !scope.has(IGNORE_CASE) {
            return class;
        }
        let twins =
            CASE_TWINS.iter().filter(|(twin, _)| self.is_unicode(scope) && class.has(u32::from(*twin)));
        let class = twins.fold(class.clone(), |all, (_, letter)| all.union(&CharClass::chars(letter)));
        self.ascii_part(class.ignoring_ascii_case(), scope)
    }

    /// Notes that a class has more members in Unicode than those given.
    fn ascii_part(&mut self, class: CharClass, scope: Scope) -> CharClass {
        self.ascii_only |= self.is_unicode(scope);
        class
    }

    fn is_unicode(&self, scope: Scope) -> bool {
        self.is_str && !scope.has(ASCII)
    }
}

fn name(code: &Object<'_>) -> Option<String> {
    code.getattr("name").ok()?.extract().ok()
}
