//! Integer instructions on values that are not plain, or that fail.

use pathcomb_c_code::{Address, Overflow};
use pathcomb_model::FindingKind;
use pathcomb_term::Term;
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word, fits, relate};

use crate::value::{Extra, Symbol, mask, signed};
use crate::{Flow, Machine, Val};

/// Where a pointer that has left its object's window is put, so that it is never taken for one into another.
const FAR: i64 = 1 << 38;

/// The result on plain operands of up to 64 bits, unless the operation may fail.
#[inline(always)]
pub(crate) fn quickly(op: Arithmetic, width: u8, overflow: Overflow, a: u64, b: u64) -> Option<u64> {
    let unused = 64 - u32::from(width);
    let (high_a, high_b) = ((a << unused).cast_signed(), (b << unused).cast_signed());
    let bits = match (op, overflow) {
        (Arithmetic::Add, Overflow::Wraps) => a.wrapping_add(b),
        (Arithmetic::Sub, Overflow::Wraps) => a.wrapping_sub(b),
        (Arithmetic::Mul, Overflow::Wraps) => a.wrapping_mul(b),
        (Arithmetic::Add, Overflow::Fails(Sign::Signed)) => {
            high_a.checked_add(high_b)?.cast_unsigned() >> unused
        }
        (Arithmetic::Sub, Overflow::Fails(Sign::Signed)) => {
            high_a.checked_sub(high_b)?.cast_unsigned() >> unused
        }
        (Arithmetic::Mul, Overflow::Fails(Sign::Signed)) => {
            high_a.checked_mul(high_b >> unused)?.cast_unsigned() >> unused
        }
        (Arithmetic::And, _) => a & b,
        (Arithmetic::Or, _) => a | b,
        (Arithmetic::Xor, _) => a ^ b,
        (Arithmetic::Div(Sign::Unsigned), _) => a.checked_div(b)?,
        (Arithmetic::Rem(Sign::Unsigned), _) => a.checked_rem(b)?,
        (Arithmetic::Div(_), _) if high_b > 0 => ((high_a >> unused) / (high_b >> unused)).cast_unsigned(),
        (Arithmetic::Rem(_), _) if high_b > 0 => ((high_a >> unused) % (high_b >> unused)).cast_unsigned(),
        _ if b >= width.into() => return None,
        (Arithmetic::Shl, Overflow::Wraps) => a << b,
        (Arithmetic::Shl, _) if u64::from(high_a.leading_zeros()) > b => a << b,
        (Arithmetic::Shr(Sign::Unsigned), _) => a >> b,
        (Arithmetic::Shr(_), _) => (high_a >> unused >> b).cast_unsigned(),
        _ => return None,
    };
    Some(bits << unused >> unused)
}

/// The wrapped result, and whether the true one fits when read with `sign`.
fn compute(op: Arithmetic, width: u8, sign: Sign, a: u128, b: u128) -> (u128, bool) {
    let (x, y, amount) = (signed(a, width), signed(b, width), b.min(127) as u32);
    let (bits, as_signed, as_unsigned) = match op {
        Arithmetic::Add => (a.wrapping_add(b), x.checked_add(y), a.checked_add(b)),
        Arithmetic::Sub => (a.wrapping_sub(b), x.checked_sub(y), a.checked_sub(b)),
        Arithmetic::Mul => (a.wrapping_mul(b), x.checked_mul(y), a.checked_mul(b)),
        Arithmetic::Shl => {
            let shifted = (a.leading_zeros() >= amount).then_some(a << amount);
            (a << amount, shifted.filter(|_| x >= 0).and_then(|shifted| shifted.try_into().ok()), shifted)
        }
        Arithmetic::And => (a & b, Some(0), Some(0)),
        Arithmetic::Or => (a | b, Some(0), Some(0)),
        Arithmetic::Xor => (a ^ b, Some(0), Some(0)),
        Arithmetic::Shr(Sign::Signed) => ((x >> amount).cast_unsigned(), Some(0), Some(0)),
        Arithmetic::Shr(Sign::Unsigned) => (a >> amount, Some(0), Some(0)),
        Arithmetic::Div(Sign::Unsigned) => (a.checked_div(b).unwrap_or(0), Some(0), Some(0)),
        Arithmetic::Rem(Sign::Unsigned) => (a.checked_rem(b).unwrap_or(0), Some(0), Some(0)),
        Arithmetic::Div(_) => (x.checked_div(y).unwrap_or(0).cast_unsigned(), x.checked_div(y), Some(0)),
        Arithmetic::Rem(_) => (x.checked_rem(y).unwrap_or(0).cast_unsigned(), x.checked_div(y), Some(0)),
    };
    let fits = match sign {
        Sign::Signed => as_signed.is_some_and(|number| signed(number.cast_unsigned(), width) == number),
        Sign::Unsigned => as_unsigned.is_some_and(|number| number <= mask(width)),
    };
    (bits & mask(width), fits)
}

fn show(bits: u128, width: u8, sign: Sign) -> String {
    if sign == Sign::Signed { signed(bits, width).to_string() } else { bits.to_string() }
}

impl Machine {
    /// Both as words, if either has a term.
    fn words(&mut self, a: Val, b: Val, width: u8) -> Option<(Word, Word)> {
        (self.symbol(a).is_some() || self.symbol(b).is_some())
            .then(|| (self.word(a, width), self.word(b, width)))
    }

    /// What the instruction computes, with its checks.
    pub fn integer(&mut self, op: Arithmetic, width: u8, overflow: Overflow, a: Val, b: Val) -> Flow<Val> {
        let rest = self.carry_undefined(op, width, overflow, a, b)?;
        let (x, y) = (self.extras.bits(a) & mask(width), self.extras.bits(b) & mask(width));
        let words = self.words(a, b, width);
        self.check_right_operand(op, width, y, words.map(|(_, right)| right))?;
        let sign = match (op, overflow) {
            (Arithmetic::Div(Sign::Signed) | Arithmetic::Rem(Sign::Signed), _) => Some(Sign::Signed),
            (
                Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul | Arithmetic::Shl,
                Overflow::Fails(sign),
            ) => Some(sign),
            _ => None,
        };
        let (bits, does_fit) = compute(op, width, sign.unwrap_or(Sign::Unsigned), x, y);
        let result = words.map(|(left, right)| match sign {
            Some(sign) => self.checked(op, left, right, sign),
            None => (left.apply(&mut self.arena, op, right), Term::TRUE),
        });
        if let Some(sign) = sign
            && !self.verify(
                result.map_or(Term::TRUE, |(_, condition)| condition),
                does_fit,
                FindingKind::Overflow,
            )
        {
            let symbol = match op {
                Arithmetic::Add => "+",
                Arithmetic::Sub => "-",
                Arithmetic::Mul => "*",
                Arithmetic::Shl => "<<",
                Arithmetic::Div(_) => "/",
                _ => "%",
            };
            let (x, y) = (show(x, width, sign), show(y, width, sign));
            let ty = if sign == Sign::Signed { "a signed" } else { "an unsigned" };
            let message = format!("{x} {symbol} {y} does not fit {ty} integer of {width} bits");
            return Err(self.fail(FindingKind::Overflow, message));
        }
        Ok(match result {
            Some((word, _)) => self.with_word(bits, word, rest),
            None => self.extras.value(bits, rest),
        })
    }

    fn checked(&mut self, op: Arithmetic, left: Word, right: Word, sign: Sign) -> (Word, Term) {
        let (arena, width) = (&mut self.arena, left.width);
        match op {
            Arithmetic::Div(_) | Arithmetic::Rem(_) => {
                let [least, minus_one] =
                    [1 << (width - 1), u128::MAX].map(|bits| Word::constant(arena, bits, width));
                let safe =
                    [(left, least), (right, minus_one)].map(|(a, b)| a.compare(arena, Relation::NotEqual, b));
                (Word::exact(left.apply(arena, op, right).term, width, sign), arena.any(&safe))
            }
            Arithmetic::Shl => {
                let value = left.extend(arena, sign, width);
                let shifted = value.apply(arena, op, right).term;
                let (zero, span) = (arena.int(0), arena.span(shifted));
                let is_natural = relate(arena, Relation::AtLeast(sign), value.term, zero);
                let is_small = fits(arena, shifted, span, sign, width);
                (Word::exact(shifted, width, sign), arena.and(is_natural, is_small))
            }
            _ => left.checked(arena, op, right, sign),
        }
    }

    fn check_right_operand(&mut self, op: Arithmetic, width: u8, bits: u128, word: Option<Word>) -> Flow<()> {
        let (kind, relation, limit) = match op {
            Arithmetic::Div(_) | Arithmetic::Rem(_) => (FindingKind::DivisionByZero, Relation::NotEqual, 0),
            Arithmetic::Shl | Arithmetic::Shr(_) => {
                (FindingKind::Overflow, Relation::Less(Sign::Unsigned), width.into())
            }
            _ => return Ok(()),
        };
        let condition = word.map_or(Term::TRUE, |word| {
            let limit = Word::constant(&mut self.arena, limit, width);
            word.compare(&mut self.arena, relation, limit)
        });
        if self.verify(condition, relation.holds(bits.cmp(&limit)), kind) {
            return Ok(());
        }
        let shift = || format!("shifts an integer of {width} bits by {}", signed(bits, width));
        Err(self.fail(kind, if limit == 0 { "divides by zero".to_owned() } else { shift() }))
    }

    /// Bit-fields are read and written with masks and shifts, so those pass on which bits have no value.
    /// Any other operation needs all of them.
    fn carry_undefined(
        &mut self,
        op: Arithmetic,
        width: u8,
        overflow: Overflow,
        a: Val,
        b: Val,
    ) -> Flow<Extra> {
        let (first, second) = (*self.extras.of(a), *self.extras.of(b));
        if first.undefined | second.undefined == 0 {
            return Ok(Extra::default());
        }
        // The bits that an operand fixes at zero or at one, whatever the other is.
        let fixed = |machine: &mut Machine, value: Val, ones: bool| {
            let (bits, defined) = (machine.extras.bits(value), !machine.extras.of(value).undefined);
            let is_known = machine.symbol(value).is_none();
            if is_known { defined & if ones { bits } else { !bits } } else { 0 }
        };
        let either = (first.undefined | second.undefined) & mask(width);
        let amount = self.known(b).filter(|&amount| second.undefined == 0 && amount < width.into());
        let undefined = match (op, amount) {
            (Arithmetic::And, _) => either & !fixed(self, a, false) & !fixed(self, b, false),
            (Arithmetic::Or, _) => either & !fixed(self, a, true) & !fixed(self, b, true),
            (Arithmetic::Shl, Some(amount)) if overflow == Overflow::Wraps => either << amount,
            (Arithmetic::Shr(sign), Some(amount)) => compute(op, width, sign, either, amount.into()).0,
            _ => {
                self.require_defined(a)?;
                self.require_defined(b)?;
                0
            }
        } & mask(width);
        if undefined == 0 {
            return Ok(Extra::default());
        }
        let blamed = if first.undefined != 0 { first } else { second };
        let defined_if =
            match (first.undefined != 0 && second.undefined != 0, first.defined_if, second.defined_if) {
                (false, ..) => blamed.defined_if,
                (true, Some(a), Some(b)) => Some(self.arena.and(a, b)),
                _ => None,
            };
        Ok(Extra { undefined, defined_if, blame: blamed.blame, ..Extra::default() })
    }

    pub(crate) fn overflows(&mut self, op: Arithmetic, width: u8, sign: Sign, a: Val, b: Val) -> Flow<Val> {
        self.require_defined(a)?;
        self.require_defined(b)?;
        let (_, does_fit) = compute(op, width, sign, self.extras.bits(a), self.extras.bits(b));
        let condition = self.words(a, b, width).map(|(left, right)| {
            let (_, fits) = left.checked(&mut self.arena, op, right, sign);
            self.arena.not(fits)
        });
        Ok(self.flag(!does_fit, condition))
    }

    /// One bit.
    pub fn compare(&mut self, relation: Relation, width: u8, a: Val, b: Val) -> Flow<Val> {
        self.require_defined(a)?;
        self.require_defined(b)?;
        let (x, y) = (self.extras.bits(a) & mask(width), self.extras.bits(b) & mask(width));
        let is_signed = relation.sign() == Some(Sign::Signed);
        let order = if is_signed { signed(x, width).cmp(&signed(y, width)) } else { x.cmp(&y) };
        let condition = self.words(a, b, width).map(|(a, b)| a.compare(&mut self.arena, relation, b));
        Ok(self.flag(relation.holds(order), condition))
    }

    pub(crate) fn flag(&mut self, holds: bool, condition: Option<Term>) -> Val {
        let Some(condition) = condition else { return Val::new(holds.into()) };
        let word = Word::from_condition(&mut self.arena, condition, 1);
        self.with_word(holds.into(), word, Extra::default())
    }

    /// Truncates a value, or extends it as `sign` says.
    pub fn resize(&mut self, value: Val, from_width: u8, width: u8, sign: Sign) -> Val {
        let convert = |bits: u128| match sign {
            Sign::Signed => signed(bits, from_width).cast_unsigned() & mask(width),
            Sign::Unsigned => bits & mask(from_width) & mask(width),
        };
        let (bits, extra) = (convert(self.extras.bits(value)), *self.extras.of(value));
        let rest = match convert(extra.undefined) {
            0 => Extra::default(),
            undefined => {
                Extra { undefined, defined_if: extra.defined_if, blame: extra.blame, ..Extra::default() }
            }
        };
        match self.symbolic_word(value, from_width.min(width)) {
            Some(word) if width > from_width => {
                let word = word.extend(&mut self.arena, sign, width);
                self.with_word(bits, word, rest)
            }
            Some(word) => self.with_word(bits, word, rest),
            None => self.extras.value(bits, rest),
        }
    }

    /// `base + index * scale`, for a signed index of 64 bits.
    pub fn offset(&mut self, base: Val, index: Val, scale: u32) -> Flow<Val> {
        self.require_defined(base)?;
        self.require_defined(index)?;
        let rest = Extra { bounds: self.extras.of(base).bounds, ..Extra::default() };
        let base = if self.symbol(index).is_some() { self.anchor(base) } else { base };
        if self.symbol(base).is_none() && self.symbol(index).is_none() {
            return Ok(self.extras.value(moved(base.bits, index.bits.cast_signed(), scale).into(), rest));
        }
        let bits = base.bits.wrapping_add(index.bits.wrapping_mul(scale.into()));
        let (start, count) = (self.word(base, 64), self.word(index, 64));
        let arena = &mut self.arena;
        let (count, scale) = (count.extend(arena, Sign::Signed, 64), Word::constant(arena, scale.into(), 64));
        let distance = count.apply(arena, Arithmetic::Mul, scale);
        let word = start.apply(arena, Arithmetic::Add, distance);
        Ok(self.with_word(bits.into(), word, rest))
    }

    /// A pointer moved by a number of bytes.
    pub fn add(&mut self, pointer: Val, bytes: i64) -> Flow<Val> {
        self.offset(pointer, Val::signed(bytes), 1)
    }

    /// The pointer to an array in a struct, kept to that.
    pub(crate) fn narrow_pointer(&mut self, base: Val, size: u32) -> Val {
        let (extra, offset) = (*self.extras.of(base), u32::try_from(Address(base.bits).offset()).ok());
        // Bounds that followed an input would differ between runs of one path.
        let is_fixed = size > 0 && !matches!(self.symbol(base), Some(Symbol::Integer(_)));
        let bounds = offset.filter(|_| is_fixed).and_then(|start| Some((start, start.checked_add(size)?)));
        self.extras.value(base.bits.into(), Extra { bounds, ..extra })
    }
}

#[inline(always)]
pub(crate) fn moved(base: u64, index: i64, scale: u32) -> u64 {
    let (object, distance) = (Address(base).object(), index.saturating_mul(scale.into()));
    let address = base.wrapping_add_signed(distance);
    if Address(address).object() == object || object.0 == 0 {
        address
    } else {
        object.at(if index < 0 { -FAR } else { FAR }).0
    }
}
