//! Bounded integers as bit-vectors, each just as wide as it has to be. The meaning stays the same.

use pathcomb_term::{Arena, Const, Node, Op, Sort, Span, Term, Var};
use rustc_hash::FxHashMap;

use super::Encoding;
use super::sizes::{Size, Sizes, WHOLE_BITS, exponent};
use crate::fast::intervals::Intervals;

pub struct Vectors {
    pub encoding: Encoding,
    /// Whether unsat proves the same of the original conditions.
    pub is_exact: bool,
    /// For each condition, when it depends on the whole part of a huge float, which the encoding gets wrong.
    /// It then counts as met.
    pub escapes: Vec<Term>,
}

/// An integer. Where not all its bits are needed, it has only the low ones.
#[derive(Clone, Copy)]
struct Vector {
    bits: Term,
    is_signed: bool,
}

/// The encoding, unless some term needs more bits than a bit-vector can have.
pub fn encode(source: &Arena, conditions: &[Term], intervals: &Intervals) -> Option<Vectors> {
    let terms = source.reachable(conditions);
    let sizes = Sizes::of(source, &terms, intervals);
    let (encoding, images, narrowed, escapes) = Default::default();
    let mut builder = Builder { source, sizes, encoding, images, narrowed, escapes };
    for &term in &terms {
        builder.add(term)?;
    }
    let Builder { sizes, mut encoding, images, escapes, .. } = builder;
    let escape = |condition| escapes.get(condition).copied().unwrap_or(Term::FALSE);
    let met: Vec<Term> = conditions.iter().map(|it| encoding.arena.or(images[it], escape(it))).collect();
    encoding.conditions.splice(..0, met);
    encoding.bounded = sizes.bounded;
    let escapes = conditions.iter().filter_map(|condition| escapes.get(condition).copied()).collect();
    Some(Vectors { encoding, is_exact: !sizes.holds_variables, escapes })
}

struct Builder<'a> {
    source: &'a Arena,
    sizes: Sizes,
    encoding: Encoding,
    images: FxHashMap<Term, Term>,
    /// The integers as all but comparisons with constants see them.
    narrowed: FxHashMap<Term, Vector>,
    escapes: FxHashMap<Term, Term>,
}

impl Builder<'_> {
    fn add(&mut self, term: Term) -> Option<()> {
        let source = self.source;
        let operands = source.operands(term);
        let image = if let Some(&entry) = self.sizes.entries.get(&term) {
            // A divisor such as two to the power of 128 is read from the source.
            let Some(bits) = self.integer(term, entry.width()) else {
                return source.as_const(term).map(drop);
            };
            let low =
                self.resize(Vector { bits, is_signed: false }, entry.width().min(entry.narrowed.width))?;
            self.narrowed.insert(term, Vector { bits: low, is_signed: entry.narrowed.is_signed });
            bits
        } else if operands.iter().any(|operand| self.sizes.entries.contains_key(operand)) {
            self.use_integers(term)?
        } else {
            let operands: Vec<Term> = operands.iter().map(|operand| self.images[operand]).collect();
            self.encoding.copy(source.node(term), &operands)
        };
        self.images.insert(term, image);
        self.note_escape(term)
    }

    fn note_escape(&mut self, term: Term) -> Option<()> {
        let (source, arena) = (self.source, &mut self.encoding.arena);
        let Some((op, operands)) = source.as_apply(term) else { return Some(()) };
        let of = |operand: &Term| self.escapes.get(operand).copied().unwrap_or(Term::FALSE);
        let mut causes: Vec<Term> = operands.iter().map(of).collect();
        match (op, operands) {
            (Op::Ite, [condition, ..]) => {
                causes = vec![causes[0], arena.ite(self.images[condition], causes[1], causes[2])]
            }
            (Op::Convert(Sort::Int), [float]) if source.sort(*float).is_float() => {
                let limit = Op::Convert(source.sort(*float)).compute(&[&Const::int(1i128 << WHOLE_BITS)])?;
                let (size, limit) = (arena.apply(Op::FloatAbs, &[self.images[float]]), arena.constant(limit));
                causes.push(arena.le(limit, size));
            }
            _ => {}
        }
        let escape = arena.any(&causes);
        if escape != Term::FALSE {
            self.escapes.insert(term, escape);
        }
        Some(())
    }

    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.encoding.arena.apply(op, operands)
    }

    fn size(&self, vector: Vector) -> Size {
        let width =
            if let Sort::Bits(width) = self.encoding.arena.sort(vector.bits) { width.into() } else { 0 };
        Size { width, is_signed: vector.is_signed }
    }

    fn constant(&mut self, value: i128, width: u32) -> Option<Term> {
        Some(self.encoding.arena.constant(Const::bits(fitting(width)?, value.cast_unsigned())))
    }

    fn resize(&mut self, vector: Vector, width: u32) -> Option<Term> {
        let op = match fitting(width)? {
            high if width <= self.size(vector).width => Op::Extract { high: high - 1, low: 0 },
            width if vector.is_signed => Op::SignExtend(width),
            width => Op::ZeroExtend(width),
        };
        Some(self.apply(op, &[vector.bits]))
    }

    fn vector(&self, term: Term) -> Option<Vector> {
        self.narrowed.get(&term).copied()
    }

    fn operand(&mut self, term: Term, width: u32) -> Option<Term> {
        self.resize(self.vector(term)?, width)
    }

    /// The low bits of an integer term.
    fn integer(&mut self, term: Term, width: u32) -> Option<Term> {
        let (source, sort) = (self.source, Sort::Bits(fitting(width)?));
        let (op, operands) = match source.node(term) {
            Node::Const(value) => {
                return Some(self.encoding.arena.constant(Op::Convert(sort).compute(&[value])?));
            }
            Node::Var(var, _) => return self.variable(*var, self.sizes.entries[&term].span, width),
            Node::Apply(op, operands) => (*op, &operands[..]),
        };
        let power = operands.get(1).and_then(|&operand| exponent(source, operand));
        let result = match (op, operands, power) {
            (Op::Mul, _, Some(power)) if power >= width => return self.constant(0, width),
            (Op::Mul, &[a, _], Some(power @ 1..)) => {
                let parts = [self.operand(a, width - power)?, self.constant(0, power)?];
                return Some(self.apply(Op::Concat, &parts));
            }
            (Op::FloorMod, &[a, _], Some(power @ 1..)) => {
                Vector { bits: self.operand(a, width.min(power))?, is_signed: false }
            }
            (Op::FloorDiv, &[a, _], Some(power)) => {
                let whole = self.vector(a)?;
                let top = self.size(whole).width;
                if power >= top && !whole.is_signed {
                    return self.constant(0, width);
                }
                let high = Op::Extract { high: top as u8 - 1, low: power.min(top - 1) as u8 };
                Vector { bits: self.apply(high, &[whole.bits]), ..whole }
            }
            (Op::Add | Op::Sub | Op::Neg | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor, ..) => {
                let operands: Option<Vec<Term>> =
                    operands.iter().map(|&it| self.operand(it, width)).collect();
                return Some(self.apply(op, &operands?));
            }
            (Op::Ite, &[condition, a, b], _) => {
                let operands = [self.images[&condition], self.operand(a, width)?, self.operand(b, width)?];
                return Some(self.apply(op, &operands));
            }
            (Op::FloorDiv | Op::FloorMod, &[a, b], _) => self.divide(op, self.vector(a)?, self.vector(b)?)?,
            (Op::Shl | Op::Shr, &[a, b], _) => self.shift(op, self.vector(a)?, self.vector(b)?, width)?,
            (Op::Convert(_), &[a], _) if source.sort(a).is_bits() => {
                Vector { bits: self.images[&a], is_signed: true }
            }
            (Op::Convert(_), &[a], _) if source.sort(a).is_float() => {
                return Some(self.apply(Op::Convert(sort), &[self.images[&a]]));
            }
            _ => return None,
        };
        self.resize(result, width)
    }

    fn variable(&mut self, var: Var, span: Span, width: u32) -> Option<Term> {
        let size = Size::of(span);
        let bits = self.encoding.arena.var(var, Sort::Bits(fitting(size.width)?));
        let vector = Vector { bits, is_signed: size.is_signed };
        let order = if size.is_signed { Op::Le } else { Op::UnsignedLe };
        let [low, high] = [span.low, span.high].map(|end| self.constant(end, size.width));
        for (ends, beyond) in [([low?, bits], span.low - 1), ([bits, high?], span.high + 1)] {
            if Size::of(span.hull(Span::of(beyond))) == size {
                let is_inside = self.apply(order, &ends);
                self.encoding.conditions.push(is_inside);
            }
        }
        let signed = self.resize(vector, size.width + 1)?;
        self.encoding.variables.push((var, Sort::Int, signed));
        self.resize(vector, width)
    }

    fn is_negative(&mut self, vector: Vector) -> Option<Term> {
        let zero = self.constant(0, self.size(vector).width)?;
        Some(if vector.is_signed { self.apply(Op::Lt, &[vector.bits, zero]) } else { Term::FALSE })
    }

    fn shift(&mut self, op: Op, value: Vector, count: Vector, width: u32) -> Option<Vector> {
        let (is_negative, zero) = (self.is_negative(count)?, self.constant(0, self.size(count).width)?);
        let count = Vector { bits: self.apply(Op::Ite, &[is_negative, zero, count.bits]), is_signed: false };
        let width = if op == Op::Shl { width } else { self.size(value).width }.max(self.size(count).width);
        let operands = [self.resize(value, width)?, self.resize(count, width)?];
        let op = if op == Op::Shr && !value.is_signed { Op::LogicalShr } else { op };
        Some(Vector { bits: self.apply(op, &operands), ..value })
    }

    fn divide(&mut self, op: Op, a: Vector, b: Vector) -> Option<Vector> {
        let Size { width, is_signed } = self.size(a).common(self.size(b));
        // The least value over minus one needs another bit.
        let width = width + u32::from(a.is_signed && b.is_signed);
        let (operands, zero) = ([self.resize(a, width)?, self.resize(b, width)?], self.constant(0, width)?);
        let (quotient, remainder) =
            if is_signed { (Op::SignedDiv, Op::SignedRem) } else { (Op::UnsignedDiv, Op::UnsignedRem) };
        let mut result = self.apply(if op == Op::FloorDiv { quotient } else { remainder }, &operands);
        if is_signed {
            let (rest, signs) =
                (self.apply(remainder, &operands), [self.is_negative(a)?, self.is_negative(b)?]);
            let is_right = [self.apply(Op::Eq, &[rest, zero]), self.apply(Op::Eq, &signs)];
            let step = if op == Op::FloorDiv { self.constant(-1, width)? } else { operands[1] };
            let choice = [self.apply(Op::Or, &is_right), result, self.apply(Op::Add, &[result, step])];
            result = self.apply(Op::Ite, &choice);
        }
        let by_zero = self.apply(Op::Eq, &[operands[1], zero]);
        let undivided = if op == Op::FloorDiv { zero } else { operands[0] };
        Some(Vector { bits: self.apply(Op::Ite, &[by_zero, undivided, result]), is_signed })
    }

    /// An operation that takes integers and gives something else.
    fn use_integers(&mut self, term: Term) -> Option<Term> {
        match self.source.as_apply(term)? {
            (op @ (Op::Eq | Op::Le), &[a, b]) => {
                let mut left = self.vector(a)?;
                if self.source.as_const(b).is_some() {
                    left = Vector { bits: self.images[&a], is_signed: self.sizes.entries[&a].own.is_signed };
                }
                let Size { width, is_signed } = self.size(left).common(self.size(self.vector(b)?));
                let operands = [self.resize(left, width)?, self.operand(b, width)?];
                Some(self.apply(if op == Op::Le && !is_signed { Op::UnsignedLe } else { op }, &operands))
            }
            (Op::Convert(Sort::Bits(width)), &[a]) => self.operand(a, width.into()),
            (Op::Convert(to), &[a]) if to.is_float() => {
                let size = self.size(self.vector(a)?);
                let signed = self.operand(a, size.width + u32::from(!size.is_signed))?;
                Some(self.apply(Op::Convert(to), &[signed]))
            }
            _ => None,
        }
    }
}

fn fitting(width: u32) -> Option<u8> {
    u8::try_from(width).ok().filter(|width| (1..=Sort::MAX_BITS).contains(width))
}
