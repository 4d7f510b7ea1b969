//! From values to terms, and back.

use num_traits::ToPrimitive;
use pathcomb_c_code::{Constant, FloatKind};
use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, BigInt, Const, Evaluator, Op, Sort, Term};
use pathcomb_theory::word::{Sign, Word};

use crate::value::{Blame, Extra, Symbol, mask};
use crate::{Halt, Machine, Val};

const MAX_TABLE: usize = 300;

impl Machine {
    pub fn arena(&mut self) -> &mut Arena {
        &mut self.arena
    }

    /// Whether inputs have terms.
    pub fn is_symbolic(&self) -> bool {
        self.is_symbolic
    }

    #[inline]
    pub(crate) fn symbol(&self, value: Val) -> Option<Symbol> {
        self.extras.of(value).symbol.filter(|_| self.is_symbolic)
    }

    /// The low 64 bits of a value that has no term.
    #[inline]
    pub fn known(&self, value: Val) -> Option<u64> {
        self.symbol(value).is_none().then_some(value.bits)
    }

    /// A concrete value of up to 128 bits.
    pub fn wide(&mut self, bits: u128) -> Val {
        self.extras.value(bits, Extra::default())
    }

    pub(crate) fn symbolic_word(&mut self, value: Val, width: u8) -> Option<Word> {
        match self.symbol(value)? {
            Symbol::Integer(word) if word.width > width => Some(word.truncate(&mut self.arena, width)),
            Symbol::Integer(word) if word.width < width => {
                Some(word.extend(&mut self.arena, Sign::Unsigned, width))
            }
            Symbol::Integer(word) => Some(word),
            Symbol::Float(_) => {
                self.concretise(value, "the bits of a float");
                None
            }
        }
    }

    /// The low `width` bits of a value.
    pub fn word(&mut self, value: Val, width: u8) -> Word {
        let bits = self.extras.bits(value);
        self.symbolic_word(value, width).unwrap_or_else(|| Word::constant(&mut self.arena, bits, width))
    }

    /// The number that the low `width` bits of a value stand for.
    pub fn term(&mut self, value: Val, width: u8, sign: Sign) -> Term {
        self.word(value, width).value(&mut self.arena, sign)
    }

    /// The term of a single or a double float.
    pub fn float_term(&mut self, value: Val, kind: FloatKind) -> Term {
        let (sort, is_single) = (float_sort(kind), kind == FloatKind::Single);
        let constant = |bits: u64| match is_single {
            true => Const::float32(f32::from_bits(bits as u32)),
            false => Const::float64(f64::from_bits(bits)),
        };
        match self.symbol(value) {
            Some(Symbol::Float(term)) if self.arena.sort(term) == sort => return term,
            Some(Symbol::Integer(word)) => {
                if let Some(term) = float_table(&mut self.arena, word.term, constant) {
                    return term;
                }
            }
            _ => {}
        }
        self.concretise(value, "the bits of a float");
        self.arena.constant(constant(value.bits))
    }

    /// A word as a value. Its bits come from evaluating it.
    pub fn lift(&mut self, word: Word) -> Val {
        let bits = self.value_of(word.term).as_ref().map_or(0, low_bits);
        self.with_word(bits & mask(word.width), word, Extra::default())
    }

    /// A term of a float sort as a value.
    pub fn lift_float(&mut self, term: Term) -> Val {
        let bits = self.value_of(term).as_ref().map_or(0, low_bits) as u64;
        self.with_float(bits, term)
    }

    pub(crate) fn with_word(&mut self, bits: u128, word: Word, rest: Extra) -> Val {
        let is_symbolic = self.may_keep(word.term);
        self.extras.value(bits, Extra { symbol: is_symbolic.then_some(Symbol::Integer(word)), ..rest })
    }

    pub(crate) fn with_float(&mut self, bits: u64, term: Term) -> Val {
        let symbol = self.may_keep(term).then_some(Symbol::Float(term));
        self.extras.value(bits.into(), Extra { symbol, ..Extra::default() })
    }

    fn may_keep(&mut self, term: Term) -> bool {
        if self.is_symbolic && self.arena.size() > self.term_limit {
            self.go_concrete();
        }
        self.is_symbolic && self.arena.as_const(term).is_none()
    }

    pub(crate) fn value_of(&mut self, term: Term) -> Option<Const> {
        if let Some(value) = self.arena.as_const(term) {
            return Some(value.clone());
        }
        let mut evaluator = Evaluator::resume(&self.assignment, std::mem::take(&mut self.evaluated));
        let value = evaluator.value(&self.arena, term);
        self.evaluated = evaluator.into_values();
        value
    }

    /// A condition's value in this run, for a message or a transcript. It must not steer anything.
    pub fn holds(&mut self, condition: Term) -> bool {
        condition == Term::TRUE || self.value_of(condition) == Some(Const::Bool(true))
    }

    /// An integer's value in this run, for a message or a transcript. It must not steer anything.
    pub fn evaluate(&mut self, term: Term) -> i128 {
        let Some(Const::Int(number)) = self.value_of(term) else { return 0 };
        number.to_i128().unwrap_or(if number < BigInt::ZERO { i128::MIN } else { i128::MAX })
    }

    /// Cuts a value to a width, or extends it with zeros.
    #[inline]
    pub(crate) fn fit(&mut self, value: Val, width: u8) -> Val {
        if value.extra == 0 {
            return Val::new(value.bits & mask(width) as u64);
        }
        let (bits, extra) = (self.extras.bits(value), *self.extras.of(value));
        match self.symbol(value) {
            Some(Symbol::Integer(word)) if word.width != width => {
                let word = self.word(value, width);
                self.with_word(bits & mask(width), word, Extra { bounds: None, ..extra })
            }
            _ if bits & !mask(width) != 0 => {
                self.extras.value(bits & mask(width), Extra { bounds: None, ..extra })
            }
            _ => value,
        }
    }

    /// `then` where the condition holds, and otherwise the other.
    pub fn choose(&mut self, condition: Term, then: Val, otherwise: Val, width: u8) -> Val {
        let chosen = if self.holds(condition) { then } else { otherwise };
        if self.arena.as_const(condition).is_some() || !self.is_symbolic {
            return chosen;
        }
        let (first, second) = (*self.extras.of(then), *self.extras.of(otherwise));
        if first.bounds != second.bounds {
            self.branch(condition);
            return chosen;
        }
        let defined = |extra: &Extra| match extra.undefined {
            0 => Term::TRUE,
            _ => extra.defined_if.unwrap_or(Term::FALSE),
        };
        let defined_if = self.arena.ite(condition, defined(&first), defined(&second));
        let mut rest = Extra { bounds: first.bounds, ..Extra::default() };
        if defined_if != Term::TRUE {
            rest.undefined = first.undefined | second.undefined;
            rest.defined_if = (defined_if != Term::FALSE).then_some(defined_if);
            rest.blame = if first.undefined != 0 { first.blame } else { second.blame };
        }
        // What has no value may as well have the other's, which keeps the term small. Nothing reads those bits.
        let (then, otherwise, chosen) =
            match (first.is_undefined_throughout(), second.is_undefined_throughout()) {
                (true, _) => (otherwise, otherwise, otherwise),
                (_, true) => (then, then, then),
                _ => (then, otherwise, chosen),
            };
        let bits = self.extras.bits(chosen);
        if [then, otherwise].iter().any(|&arm| matches!(self.symbol(arm), Some(Symbol::Float(_))))
            && width >= 32
        {
            let kind = if width == 32 { FloatKind::Single } else { FloatKind::Double };
            let (a, b) = (self.float_term(then, kind), self.float_term(otherwise, kind));
            let term = self.arena.ite(condition, a, b);
            let symbol = self.may_keep(term).then_some(Symbol::Float(term));
            return self.extras.value(bits, Extra { symbol, ..rest });
        }
        let (a, b) = (self.word(then, width), self.word(otherwise, width));
        let word = if a == b { a } else { Word::select(&mut self.arena, condition, a, b) };
        self.with_word(bits & mask(width), word, rest)
    }

    pub(crate) fn fail_undefined(&mut self, blame: Blame) -> Halt {
        let kind = FindingKind::Uninitialized;
        match blame {
            Blame::Object(object) => {
                let message =
                    format!("uses a part of {} that was never given a value", self.describe(object));
                self.fail_on(object, kind, message)
            }
            Blame::Local(index) => match &self.code.constants[index as usize] {
                Constant::Undefined(name) if !name.is_empty() => {
                    self.fail(kind, format!("uses `{name}`, which was never given a value"))
                }
                _ => self.fail_undefined(Blame::Unknown),
            },
            Blame::Unknown => self.fail(kind, "uses memory that was never given a value".to_owned()),
        }
    }
}

/// The bits of a float, or the lowest of an integer.
pub(crate) fn low_bits(value: &Const) -> u128 {
    match value {
        Const::Int(number) => {
            let low = number.to_i128().map(i128::cast_unsigned);
            low.or_else(|| (number & BigInt::from(u128::MAX)).to_u128()).unwrap_or(0)
        }
        Const::Float32(bits) => (*bits).into(),
        Const::Float64(bits) => (*bits).into(),
        _ => 0,
    }
}

pub(crate) fn float_sort(kind: FloatKind) -> Sort {
    if kind == FloatKind::Single { Sort::Float32 } else { Sort::Float64 }
}

/// Reads a chain of choices between constants, as a load from a table gives it, as one between floats.
fn float_table(arena: &mut Arena, mut term: Term, constant: impl Fn(u64) -> Const) -> Option<Term> {
    let mut arms = Vec::new();
    while let Some((Op::Ite, &[condition, then, otherwise])) = arena.as_apply(term) {
        arms.push((condition, arena.as_i128(then).filter(|_| arms.len() < MAX_TABLE)?));
        term = otherwise;
    }
    let last = constant(arena.as_i128(term)? as u64);
    let last = arena.constant(last);
    Some(arms.into_iter().rev().fold(last, |rest, (condition, bits)| {
        let value = arena.constant(constant(bits as u64));
        arena.ite(condition, value, rest)
    }))
}
