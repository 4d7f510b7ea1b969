//! How many bits of each integer term a bit-vector encoding has to compute.
//!
//! A term needs no more bits than its span has. Under a remainder by a power of two it needs only the low ones, and
//! so do the sums and products below it.

use pathcomb_term::{Arena, Node, Op, Sort, Span, Term};
use rustc_hash::FxHashMap;

use crate::fast::intervals::Intervals;

/// More bits than any term can be given.
pub const ALL: u32 = 1 << 16;
/// A float that becomes an integer is taken to be nearer to zero than two to this power.
pub const WHOLE_BITS: u8 = 64;
/// A variable without bounds is held to a machine's word.
const HELD: Span = Span::between(i64::MIN as i128, i64::MAX as i128);

/// The bits that hold every value of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub is_signed: bool,
}

impl Size {
    pub fn of(span: Span) -> Size {
        let bits = |end: i128| 128 - if end < 0 { !end } else { end }.leading_zeros();
        let is_signed = span.low < 0;
        let width =
            if span.is_bounded() { bits(span.low).max(bits(span.high)) + u32::from(is_signed) } else { ALL };
        Size { width: width.max(1), is_signed }
    }

    /// The size that holds the values of both.
    pub fn common(self, other: Size) -> Size {
        let is_signed = self.is_signed || other.is_signed;
        let width = |size: Size| size.width + u32::from(is_signed && !size.is_signed);
        Size { width: width(self).max(width(other)), is_signed }
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    /// Its size by its operands. Comparisons with constants see this, as they are what narrows it.
    pub own: Size,
    /// Its span and size where those comparisons hold.
    pub span: Span,
    pub narrowed: Size,
    /// How many of its low bits are used.
    pub needed: u32,
}

impl Entry {
    pub fn width(self) -> u32 {
        self.own.width.min(self.needed).max(1)
    }
}

#[derive(Default)]
pub struct Sizes {
    pub entries: FxHashMap<Term, Entry>,
    /// The terms that the intervals have narrowed.
    pub bounded: Vec<Term>,
    /// Whether some variable has values that it is not allowed here.
    pub holds_variables: bool,
}

impl Sizes {
    /// For the integers among some terms, which come after their operands.
    pub fn of(arena: &Arena, terms: &[Term], intervals: &Intervals) -> Sizes {
        let mut sizes = Sizes::default();
        for &term in terms.iter().filter(|&&term| arena.sort(term) == Sort::Int) {
            sizes.measure(arena, term, intervals);
        }
        terms.iter().rev().for_each(|&term| sizes.pass_needs(arena, term));
        sizes
    }

    fn measure(&mut self, arena: &Arena, term: Term, intervals: &Intervals) {
        let mut span = self.derive(arena, term).intersection(arena.known_span(term));
        if span.low > span.high {
            span = arena.known_span(term);
        }
        let mut own = Size::of(span);
        if own.width == ALL && !own.is_signed {
            own.width = self.unsigned_width(arena, term).unwrap_or(ALL);
        }
        let mut narrowed = own;
        if let Some(allowed) = intervals.get(term).and_then(|allowed| allowed.ranges.span()) {
            // Each interval that is used joins the core, so one must save something.
            let tighter = span.intersection(allowed);
            if tighter.low <= tighter.high && Size::of(tighter).width.saturating_add(4) <= own.width {
                (span, narrowed) = (tighter, Size::of(tighter));
                self.bounded.push(term);
            }
        }
        if let Node::Var(..) = arena.node(term) {
            if !span.is_bounded() {
                self.holds_variables = true;
                span = Some(span.intersection(HELD)).filter(|held| held.low <= held.high).unwrap_or(span);
            }
            (own, narrowed) = (Size::of(span), Size::of(span));
        }
        self.entries.insert(term, Entry { own, span, narrowed, needed: 0 });
    }

    fn derive(&self, arena: &Arena, term: Term) -> Span {
        let of = |operand: Term| self.entries.get(&operand).map_or(Span::ALL, |entry| entry.span);
        match arena.as_apply(term) {
            Some((Op::Ite, &[_, a, b])) => of(a).hull(of(b)),
            Some((Op::Neg, &[a])) => of(a).negated(),
            Some((Op::Convert(_), &[a])) if arena.sort(a).is_float() => {
                Span::between(-1 << WHOLE_BITS, (1 << WHOLE_BITS) - 1)
            }
            Some((op, &[a, b])) => of(a).apply(op, of(b)),
            _ => Span::ALL,
        }
    }

    /// The product of two unsigned words of 64 bits, and its high half, have no span that says so.
    fn unsigned_width(&self, arena: &Arena, term: Term) -> Option<u32> {
        let width = |operand: &Term| {
            Some(self.entries.get(operand)?.narrowed)
                .filter(|it| !it.is_signed && it.width < ALL)
                .map(|it| it.width)
        };
        if let Some(constant) = arena.as_int(term) {
            return u32::try_from(constant.bits()).ok().filter(|&bits| bits < ALL);
        }
        match arena.as_apply(term)? {
            (Op::Mul, [a, b]) => Some((width(a)? + width(b)?).min(ALL)),
            (Op::FloorDiv, [a, b]) => Some(width(a)?.saturating_sub(exponent(arena, *b)?).max(1)),
            (Op::FloorMod, [_, b]) => exponent(arena, *b),
            _ => None,
        }
    }

    fn pass_needs(&mut self, arena: &Arena, term: Term) {
        let Some((op, operands)) = arena.as_apply(term) else { return };
        let width = self.entries.get(&term).map_or(ALL, |entry| entry.width());
        let power = operands.get(1).and_then(|&operand| exponent(arena, operand));
        for (index, operand) in operands.iter().enumerate() {
            let needed = match (op, power) {
                (Op::Mul, Some(power)) => width.saturating_sub(power),
                (Op::FloorDiv, Some(power)) => width + power,
                (Op::FloorMod, Some(power)) => width.min(power),
                (
                    Op::Add | Op::Sub | Op::Neg | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Ite,
                    _,
                ) => width,
                (Op::Shl, _) if index == 0 => width,
                (Op::Convert(Sort::Bits(width)), _) => width.into(),
                _ => ALL,
            };
            if let Some(entry) = self.entries.get_mut(operand) {
                entry.needed = entry.needed.max(needed);
            }
        }
    }
}

/// The power of two that a term is, if it is one.
pub fn exponent(arena: &Arena, term: Term) -> Option<u32> {
    let number = arena.as_int(term)?.to_biguint().filter(|number| number.count_ones() == 1)?;
    u32::try_from(number.bits() - 1).ok().filter(|&power| power < ALL)
}
