//! The values of a case, as values of the machine.

use std::rc::Rc;

use num_traits::ToPrimitive;
use pathcomb_c_code::{Address, FloatKind};
use pathcomb_model::{Path, Value};
use pathcomb_term::{Const, Domain, Sort, Term, Var};
use pathcomb_theory::word::{Sign, Word};

use crate::memory::{Kind, Rest};
use crate::terms::float_sort;
use crate::value::{Extra, mask};
use crate::{Flow, Machine, Val};

impl Machine {
    /// The term of an integer variable, which has this value in this run. Without terms it is that constant.
    pub fn variable(&mut self, var: Var, value: i128) -> Term {
        if !self.is_symbolic {
            return self.arena.int(value);
        }
        self.assignment.insert(var, Const::int(value));
        self.arena.var(var, Sort::Int)
    }

    /// An integer variable at `width` bits, which its domain fits.
    pub fn input(&mut self, var: Var, value: i128, width: u8) -> Val {
        let bits = value.cast_unsigned() & mask(width);
        if !self.is_symbolic {
            return self.wide(bits);
        }
        let sign = if var.domain().range().0 < Some(0) { Sign::Signed } else { Sign::Unsigned };
        let term = self.variable(var, value);
        self.with_word(bits, Word::exact(term, width, sign), Extra::default())
    }

    /// The value of a `Shape::Word` at a path.
    pub fn input_word(&mut self, path: Path, domain: Domain, value: &Value, width: u8) -> Val {
        let number = if let Value::Int(number) = value { number.to_i128() } else { None };
        self.input(path.word(domain), number.unwrap_or(0), width)
    }

    /// The value of a `Shape::Float` at a path, rounded to a kind.
    pub fn input_float(&mut self, path: Path, value: f64, kind: FloatKind) -> Val {
        let concrete = self.float_from(value, kind);
        if !self.is_symbolic {
            return concrete;
        }
        self.assignment.insert(path.float(), Const::float64(value));
        let double = self.arena.var(path.float(), Sort::Float64);
        let term = self.arena.convert(double, float_sort(kind));
        self.with_float_of(concrete, term)
    }

    /// The length of the text, bytes or collection at a path, at 64 bits.
    pub fn input_length(&mut self, path: Path, length: usize) -> Val {
        self.input(path.length(), length as i128, 64)
    }

    /// A string with the units of the `Value::Text` at a path, which ends right after its zero. The name is for
    /// messages, such as "`text`".
    pub fn input_text(&mut self, name: &Rc<str>, path: Path, units: &[u32], unit_size: u8) -> Flow<Val> {
        let known: Rc<[u8]> = units.iter().map(|&unit| unit as u8).collect();
        self.input_object(name, path, known, Some(unit_size))
    }

    /// A buffer with just the bytes of the `Value::Bytes` at a path.
    pub fn input_bytes(&mut self, name: &Rc<str>, path: Path, bytes: &[u8]) -> Flow<Val> {
        self.input_object(name, path, bytes.into(), None)
    }

    /// The same for only so many of them, which are given.
    pub fn input_prefix(&mut self, name: &Rc<str>, path: Path, bytes: &[u8], size: Val) -> Flow<Val> {
        let rest = Rest::Input { path, known: bytes.into(), text_unit: None };
        self.create(Kind::Argument, path.0, Some(name.clone()), size, rest)
    }

    fn input_object(
        &mut self,
        name: &Rc<str>,
        path: Path,
        known: Rc<[u8]>,
        text_unit: Option<u8>,
    ) -> Flow<Val> {
        let (length, unit) = (self.input_length(path, known.len()), u64::from(text_unit.unwrap_or(1)));
        let ends = u64::from(text_unit.is_some());
        let size = self.scaled(length, unit, ends * unit);
        let rest = Rest::Input { path, known, text_unit };
        self.create(Kind::Argument, path.0, Some(name.clone()), size, rest)
    }

    /// `count * scale + extra`, at 64 bits, for a count that is too small for that to wrap.
    pub fn scaled(&mut self, count: Val, scale: u64, extra: u64) -> Val {
        let bits = count.bits.wrapping_mul(scale).wrapping_add(extra);
        if self.known(count).is_some() {
            return Val::new(bits);
        }
        let (count, scale) = (self.term(count, 64, Sign::Unsigned), self.arena.int(scale));
        let (base, offset) = self.arena.split_constant(count);
        let (product, shift) = (self.arena.mul(base, scale), self.arena.as_i128(scale).unwrap_or(0) * offset);
        let sum = self.arena.offset(product, shift + i128::from(extra));
        self.with_word(bits.into(), Word::exact(sum, 64, Sign::Unsigned), Extra::default())
    }

    /// Memory for an argument, filled with zeros or without a value. The code may free it, and need not. Each
    /// in a run has another path.
    pub fn argument_object(&mut self, name: &Rc<str>, path: Path, size: Val, is_zeroed: bool) -> Flow<Val> {
        let rest = if is_zeroed { Rest::Byte(0) } else { Rest::Undefined };
        self.create(Kind::Argument, path.0, Some(name.clone()), size, rest)
    }

    /// Asks for a `Step::Touch` of the path when any of these bytes is first read. Call it after filling them.
    pub fn touch_on_read(&mut self, pointer: Val, size: u64, path: Path) {
        if self.is_symbolic {
            let address = Address(pointer.bits);
            let start = address.offset() as u64;
            self.memory.watch(address.object(), start..start + size, path);
        }
    }
}
