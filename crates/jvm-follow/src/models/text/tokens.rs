//! `StringTokenizer`, and `Scanner` with its default delimiter.

use pathcomb_jvm_class::Primitive;
use pathcomb_term::{Sort, Term};
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{CharClass, Side, Text};

use super::characters::valid_radix;
use super::operands::{
    bounded, bounded_at, branch, check, confined, fixed_at, provided, shadow, spelling_at, text_at, truth,
};
use super::parsing::{self, Parsed};
use super::readers::{Cursor, Source};
use super::{classes, comparing, regex_syntax, rewriting};
use crate::{Call, Machine, Shadow};

/// The most tokens that are counted.
const MAX_TOKENS: usize = 32;

#[derive(Clone)]
struct Tokenizer {
    /// Bounded.
    rest: Text,
    delimiters: CharClass,
    returns_delimiters: bool,
}

impl Tokenizer {
    fn has_token(&self, machine: &mut Machine) -> Term {
        let class = if self.returns_delimiters { CharClass::any() } else { self.delimiters.complement() };
        self.rest.any_in(&mut machine.arena, &class)
    }

    /// Given that there is one.
    fn token(&mut self, machine: &mut Machine) -> Option<Text> {
        if !self.returns_delimiters {
            self.rest = rewriting::stripped(machine, &self.rest, &self.delimiters, &[Side::Start])?;
        }
        let rest = self.rest.narrowed(&mut machine.arena, 1, None);
        let is_delimiter = self.returns_delimiters
            && branch(machine, |arena| rest.take(arena, 1).any_in(arena, &self.delimiters));
        let arena = &mut machine.arena;
        self.rest = match is_delimiter {
            true => rest.skip(arena, 1),
            false => rest.strip(arena, &self.delimiters.complement(), Side::Start),
        };
        Some(rest.before(arena, &self.rest).narrowed(arena, 1, None))
    }
}

fn delimiters(machine: &mut Machine, call: &Call, index: usize) -> Option<CharClass> {
    let class = CharClass::of(spelling_at(machine, call, index)?);
    class.is_within(&classes::surrogates().complement()).then_some(class)
}

pub fn on_tokenizer(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if call.method.is_constructor() {
        let delimiters = match call.arguments.len() {
            2 => CharClass::chars(" \t\n\r\x0c"),
            _ => delimiters(machine, call, 2)?,
        };
        let returns_delimiters = call.arguments.get(3).is_some_and(|flag| machine.decide(flag));
        let tokenizer = Tokenizer { rest: bounded_at(machine, call, 1)?, delimiters, returns_delimiters };
        machine.set_state(call.result()?.object()?, tokenizer);
        return Some(Shadow::None);
    }
    let receiver = call.object(0)?;
    let mut tokenizer = machine.state::<Tokenizer>(receiver)?.clone();
    match &*call.method.name {
        "hasMoreTokens" | "hasMoreElements" => {
            let has_token = tokenizer.has_token(machine);
            Some(machine.truth(has_token))
        }
        "nextToken" | "nextElement" => {
            if call.arguments.len() == 2 {
                tokenizer.delimiters = delimiters(machine, call, 1)?;
            }
            let has_token = tokenizer.has_token(machine);
            let token = if check(machine, |_| has_token) { Some(tokenizer.token(machine)?) } else { None };
            // A search in vain passes the delimiters.
            if token.is_none() {
                tokenizer.rest = Text::literal(&mut machine.arena, "");
            }
            machine.set_state(receiver, tokenizer);
            Some(shadow(token))
        }
        "countTokens" => {
            for _ in 0..MAX_TOKENS {
                let has_token = tokenizer.has_token(machine);
                if !machine.branch(has_token) {
                    return Some(Shadow::None);
                }
                tokenizer.token(machine)?;
            }
            None
        }
        _ => None,
    }
}

pub fn on_scanner(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if call.method.is_constructor() {
        let source = match text_at(machine, call, 1) {
            Some(text) => Source::new(text),
            None if call.method.descriptor.starts_with("(Ljava/io/InputStream;") => {
                Source::wrapped(machine, call)?.decoded(machine, call.arguments.get(2))?
            }
            None => Source::wrapped(machine, call)?,
        };
        machine.set_state(call.result()?.object()?, source);
        return Some(Shadow::None);
    }
    let cursor = machine.state::<Source>(call.object(0)?)?.cursor.clone();
    let cursor = &mut *cursor.borrow_mut();
    let rest = cursor.rest(&mut machine.arena);
    match &*call.method.name {
        "close" => Some(Shadow::None),
        "hasNextLine" => Some(truth(machine, |arena| rest.len().exceeds(arena, 0))),
        "nextLine" => {
            check(machine, |arena| rest.len().exceeds(arena, 0));
            cursor.line(machine, &classes::line_ends()).map(shadow)
        }
        // Its argument would be a pattern.
        _ if call.arguments.get(1).is_some_and(|it| it.object().is_some()) => None,
        name => {
            let (kind, is_question) = match name.strip_prefix("hasNext") {
                Some(kind) => (kind, true),
                None => (name.strip_prefix("next")?, false),
            };
            let rest = bounded(machine, &rest)?;
            let mut tokenizer =
                Tokenizer { rest, delimiters: classes::whitespace(), returns_delimiters: false };
            let has_token = tokenizer.has_token(machine);
            if is_question && kind.is_empty() {
                return Some(machine.truth(has_token));
            } else if is_question && !machine.branch(has_token) {
                return Some(Shadow::None);
            } else if !is_question && !check(machine, |_| has_token) {
                *cursor = Cursor::new(Text::literal(&mut machine.arena, ""));
                return Some(Shadow::None);
            }
            let token = tokenizer.token(machine)?;
            let (is_valid, value) = converted(machine, call, kind, &token)?;
            if is_question {
                return Some(machine.truth(is_valid));
            }
            // A token of the wrong kind stays, but the delimiters before it do not.
            *cursor = Cursor::new(match check(machine, |_| is_valid) {
                true => tokenizer.rest,
                false => Text::concat(&mut machine.arena, &[token, tokenizer.rest]),
            });
            Some(value)
        }
    }
}

/// The condition that a token is of a kind, and its value then.
fn converted(machine: &mut Machine, call: &Call, kind: &str, token: &Text) -> Option<(Term, Shadow)> {
    let primitive = match kind {
        "" => return Some((Term::TRUE, Shadow::text(token.clone()))),
        "BigInteger" => None,
        "Int" => Some(Primitive::Int),
        _ => Some(Primitive::from_box(&format!("java/lang/{kind}"))?),
    };
    // Numbers may have the locale's separators between groups of digits.
    let token = confined(machine, token, &classes::ranges("\0-+--\x7f"))?;
    match primitive {
        Some(Primitive::Boolean) => {
            let [yes, no] = ["true", "false"].map(|word| Text::literal(&mut machine.arena, word));
            let yes = comparing::equal_ignoring_case(machine, &token, &yes)?;
            let no = comparing::equal_ignoring_case(machine, &token, &no)?;
            Some((machine.arena.or(yes, no), machine.truth(yes)))
        }
        Some(primitive @ (Primitive::Float | Primitive::Double)) => {
            // Exponents, hexadecimal, NaN and Infinity each have one of these.
            provided(machine, |arena| token.all_in(arena, &CharClass::chars("eExXNI").complement()))?;
            let (arena, sort) = (
                &mut machine.arena,
                if primitive == Primitive::Float { Sort::Float32 } else { Sort::Float64 },
            );
            let is_valid = regex_syntax::own(parsing::PLAIN_DECIMAL)?.regex.accepts(arena, &token);
            Some((is_valid, Shadow::Float(token.decimal_value(arena, sort))))
        }
        _ => {
            let radix =
                if call.arguments.len() == 2 { valid_radix(fixed_at(machine, call, 1)?)? } else { 10 };
            let parsed = Parsed::new(machine, &token, radix)?;
            let Some(width) = primitive.map(parsing::width_of) else {
                return Some((parsed.is_well_formed, Shadow::Integer(parsed.value)));
            };
            let fits = parsed.fits(&mut machine.arena, width);
            let value = Word::exact(parsed.value, width.max(32), Sign::Signed);
            Some((machine.arena.and(parsed.is_well_formed, fits), Shadow::Word(value)))
        }
    }
}
