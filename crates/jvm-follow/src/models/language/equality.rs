//! What `equals` gives for the JDK's value classes.

use pathcomb_jvm_class::Order;
use pathcomb_term::{Op, Term};

use crate::{Concrete, Contents, Machine, Value};

impl Machine {
    /// The condition that `Objects.equals(a, b)`, where `a` is null, a string, a box, a `BigInteger` or a primitive value.
    /// None for anything else, unless the two are one object.
    pub fn equality(&mut self, a: &Value, b: &Value) -> Option<Term> {
        let is_plain = !a.is_symbolic() && !b.is_symbolic();
        if a.is_null() || b.is_null() || is_plain && a.concrete == b.concrete {
            return Some(self.arena.bool(a.concrete == b.concrete));
        }
        if let (Some(first), Some(second)) = (a.object(), b.object()) {
            let is_value = self.class(first) == "java/lang/String"
                || matches!(self.contents(first), Contents::Boxed(_) | Contents::Integer(_));
            if !is_value {
                return None;
            } else if self.class(first) != self.class(second) {
                return Some(Term::FALSE);
            }
        }
        match self.unboxed(a.concrete) {
            Concrete::Int(_) | Concrete::Long(_) => self.order(Order::Equal, a, b, 0),
            // Boxes tell the two zeros apart and take NaN for itself, as `Op::Eq` does.
            Concrete::Float(_) | Concrete::Double(_) => {
                let operands = [self.float(a)?, self.float(b)?];
                self.arena.try_apply(Op::Eq, &operands).ok()
            }
            _ => match (self.text(a), self.text(b)) {
                (Some(first), Some(second)) => {
                    let first = if second.capacity().is_some() { first } else { self.bounded(&first)? };
                    Some(first.equals(&mut self.arena, &second))
                }
                _ => {
                    let (first, second) = (self.int(a)?, self.int(b)?);
                    Some(self.arena.eq(first, second))
                }
            },
        }
    }
}
