//! The symbolic state of a run: the terms of values, and their agreement with the JVM.

use num_bigint::BigInt;
use pathcomb_jvm_class::Primitive;
use pathcomb_jvm_script::domain_of;
use pathcomb_model::{Path, SiteId};
use pathcomb_term::{Arena, Assignment, Const, Domain, Evaluator, Sort, Term};
use pathcomb_theory::Text;
use pathcomb_theory::word::{Sign, Word};
use rustc_hash::FxHashMap;

use crate::heap::Object;
use crate::path::Recorder;
use crate::{Concrete, Contents, Settings, Shadow, Value};

/// Ends the name of a loss that is a fault of our own: a term did not evaluate to what the JVM computed.
pub const DISAGREEMENT: &str = ", whose model disagrees with the JVM";

/// What a model works with.
pub struct Machine {
    pub arena: Arena,
    pub(crate) settings: Settings,
    pub(crate) objects: Vec<Object>,
    pub(crate) recorder: Recorder,
    /// Where steps arise now.
    pub(crate) site: SiteId,
    /// The innermost site in the file, where losses arise.
    pub(crate) listed_site: SiteId,
    inputs: Assignment,
    evaluated: FxHashMap<Term, Const>,
}

impl Machine {
    pub(crate) fn new(settings: Settings, max_steps: usize, arena: Arena) -> Machine {
        Machine {
            recorder: Recorder::new(max_steps, &arena),
            arena,
            settings,
            objects: Vec::new(),
            site: SiteId::NONE,
            listed_site: SiteId::NONE,
            inputs: Assignment::default(),
            evaluated: FxHashMap::default(),
        }
    }

    /// The value of a term in this run.
    pub fn evaluate(&mut self, term: Term) -> Option<Const> {
        let mut evaluator = Evaluator::resume(&self.inputs, std::mem::take(&mut self.evaluated));
        let value = evaluator.value(&self.arena, term);
        self.evaluated = evaluator.into_values();
        value
    }

    /// The value of an integer term in this run, if it fits.
    pub fn evaluate_int(&mut self, term: Term) -> Option<i64> {
        self.evaluate(term)?.as_i64()
    }

    /// Whether a condition holds in this run. Nothing is recorded.
    pub fn holds(&mut self, condition: Term) -> bool {
        self.evaluate(condition) == Some(Const::Bool(true))
    }

    /// An integral value or its box as a word, which is constant if it has no shadow.
    pub fn word(&mut self, value: &Value) -> Option<Word> {
        let (number, width) = match (&value.shadow, self.unboxed(value.concrete)) {
            (Shadow::Word(word), _) => return Some(*word),
            (_, Concrete::Int(number)) => (number.into(), 32),
            (_, Concrete::Long(number)) => (number, 64),
            _ => return None,
        };
        Some(Word::exact(self.arena.int(number), width, Sign::Signed))
    }

    /// An integral value, its box or a `BigInteger` as an integer term.
    pub fn int(&mut self, value: &Value) -> Option<Term> {
        match (&value.shadow, value.object().map(|id| self.contents(id).clone())) {
            (Shadow::Integer(term), _) => Some(*term),
            (_, Some(Contents::Integer(number))) => Some(self.arena.int(BigInt::clone(&number))),
            _ => Some(self.word(value)?.value(&mut self.arena, Sign::Signed)),
        }
    }

    /// A `boolean` or its box as a condition.
    pub fn condition(&mut self, value: &Value) -> Option<Term> {
        Some(self.word(value)?.is_nonzero(&mut self.arena))
    }

    /// A `float`, a `double` or its box as a term.
    pub fn float(&mut self, value: &Value) -> Option<Term> {
        match (&value.shadow, self.unboxed(value.concrete)) {
            (Shadow::Float(term), _) => Some(*term),
            (_, Concrete::Float(number)) => Some(self.arena.constant(Const::float32(number))),
            (_, Concrete::Double(number)) => Some(self.arena.float64(number)),
            _ => None,
        }
    }

    /// A `String` as a text. That of an input is unbounded: see [`Machine::bounded`].
    pub fn text(&mut self, value: &Value) -> Option<Text> {
        if let Shadow::Text(text) = &value.shadow {
            return Some(Text::clone(text));
        }
        let is_string = self.class(value.object()?) == "java/lang/String";
        let units = self.units(value).filter(|_| is_string)?;
        Some(Text::constant(&mut self.arena, units.iter().map(|&unit| unit.into())))
    }

    /// The shadow of a `boolean`.
    pub fn truth(&mut self, condition: Term) -> Shadow {
        Shadow::Word(Word::from_condition(&mut self.arena, condition, 32))
    }

    /// The length of the input at a path.
    pub fn input_length(&mut self, path: Path) -> Term {
        self.arena.var(path.length(), Sort::Int)
    }

    pub(crate) fn set_input_length(&mut self, path: Path, length: usize) {
        self.inputs.insert(path.length(), Const::int(length));
    }

    /// The shadow of the number at a path. Its variable exists even past the end of a container.
    pub fn input_number(&mut self, path: Path, primitive: Primitive) -> Shadow {
        let Some(domain) = domain_of(primitive) else {
            let double = self.arena.var(path.float(), Sort::Float64);
            let is_single = primitive == Primitive::Float;
            return Shadow::Float(if is_single { self.arena.convert(double, Sort::Float32) } else { double });
        };
        let variable = self.arena.var(path.word(domain), Sort::Int);
        if primitive == Primitive::Long { Shadow::long(variable) } else { Shadow::int(variable) }
    }

    pub(crate) fn set_input_number(&mut self, path: Path, primitive: Primitive, number: Concrete) {
        match domain_of(primitive) {
            Some(domain) => self.inputs.insert(path.word(domain), Const::int(number.whole().unwrap_or(0))),
            None => self.inputs.insert(path.float(), Const::float64(number.real().unwrap_or(0.0))),
        };
    }

    pub(crate) fn input_text(&mut self, path: Path, units: &[u16]) -> Shadow {
        let unit = move |index| path.unit(index, Domain::CodeUnit);
        self.inputs.extend(units.iter().enumerate().map(|(index, &value)| (unit(index), Const::int(value))));
        self.set_input_length(path, units.len());
        let length = self.input_length(path);
        Shadow::text(Text::variable(&mut self.arena, length, unit))
    }

    /// Whether a shadow evaluates to what the JVM computed.
    pub fn agrees(&mut self, shadow: &Shadow, actual: Concrete) -> bool {
        let contents = actual.object().map(|id| self.contents(id).clone());
        match (shadow, self.unboxed(actual), contents) {
            (Shadow::None, ..) => true,
            (Shadow::Word(word), number @ (Concrete::Int(_) | Concrete::Long(_)), _) => {
                let is_congruent = |value: &BigInt| {
                    let difference: BigInt = value - number.whole().unwrap_or(0);
                    difference
                        .trailing_zeros()
                        .is_none_or(|zeros| zeros >= word.width.into() && word.exact != Some(Sign::Signed))
                };
                usize::from(word.width) == 32 * number.kind().slots()
                    && self.evaluate(word.term).is_some_and(|value| value.as_int().is_some_and(is_congruent))
            }
            (Shadow::Float(term), Concrete::Float(number), _) => {
                self.evaluate(*term) == Some(Const::float32(number))
            }
            (Shadow::Float(term), Concrete::Double(number), _) => {
                self.evaluate(*term) == Some(Const::float64(number))
            }
            (Shadow::Integer(term), _, Some(Contents::Integer(number))) => {
                self.evaluate(*term).is_some_and(|value| value.as_int() == Some(&number))
            }
            (Shadow::Text(text), _, Some(Contents::Text(units))) => self.spells(text, &units),
            _ => false,
        }
    }

    /// Whether a text has these units in this run. Unless the settings are thorough only its length is looked at, as
    /// each unit that is read is checked then.
    pub fn spells(&mut self, text: &Text, units: &[u16]) -> bool {
        let checked = if self.settings.is_thorough { units } else { &[] };
        self.evaluate_int(text.len().term()) == Some(units.len() as i64)
            && checked.iter().enumerate().all(|(index, &expected)| {
                let unit = text.unit(&mut self.arena, index);
                self.evaluate_int(unit) == Some(expected.into())
            })
    }

    /// The value with the shadow, unless that is a constant or disagrees, which is a loss in the name of `operation`.
    pub fn checked(&mut self, actual: Concrete, shadow: Shadow, operation: impl FnOnce() -> String) -> Value {
        if !self.agrees(&shadow, actual) {
            self.lose(&(operation() + DISAGREEMENT));
            return actual.into();
        }
        let term = match &shadow {
            Shadow::None => return self.value(actual),
            Shadow::Text(_) => return Value { concrete: actual, shadow },
            Shadow::Word(word) => word.term,
            Shadow::Float(term) | Shadow::Integer(term) => *term,
        };
        if self.arena.as_const(term).is_some() { actual.into() } else { Value { concrete: actual, shadow } }
    }
}
