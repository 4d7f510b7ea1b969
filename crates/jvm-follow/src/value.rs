//! What a slot of the stack, a field or an element holds.

use std::rc::Rc;

use pathcomb_jvm_class::Kind;
use pathcomb_term::Term;
use pathcomb_theory::Text;
use pathcomb_theory::word::{Sign, Word};

/// An object of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) u32);

/// What the JVM computed. Floats are equal if their bits are, with all NaNs alike.
#[derive(Clone, Copy, Debug)]
pub enum Concrete {
    /// Also a `boolean`, a `byte`, a `char` or a `short`.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    Object(ObjectId),
}

impl PartialEq for Concrete {
    fn eq(&self, other: &Concrete) -> bool {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        match (*self, *other) {
            (Concrete::Int(a), Concrete::Int(b)) => a == b,
            (Concrete::Long(a), Concrete::Long(b)) => a == b,
            (Concrete::Float(a), Concrete::Float(b)) => same(a.into(), b.into()),
            (Concrete::Double(a), Concrete::Double(b)) => same(a, b),
            (Concrete::Object(a), Concrete::Object(b)) => a == b,
            (Concrete::Null, Concrete::Null) => true,
            _ => false,
        }
    }
}

impl Concrete {
    pub fn kind(self) -> Kind {
        match self {
            Concrete::Int(_) => Kind::Int,
            Concrete::Long(_) => Kind::Long,
            Concrete::Float(_) => Kind::Float,
            Concrete::Double(_) => Kind::Double,
            Concrete::Null | Concrete::Object(_) => Kind::Reference,
        }
    }

    /// An `int` or a `long`.
    pub fn whole(self) -> Option<i64> {
        match self {
            Concrete::Int(number) => Some(number.into()),
            Concrete::Long(number) => Some(number),
            _ => None,
        }
    }

    /// A `float` or a `double`.
    pub fn real(self) -> Option<f64> {
        match self {
            Concrete::Float(number) => Some(number.into()),
            Concrete::Double(number) => Some(number),
            _ => None,
        }
    }

    pub fn object(self) -> Option<ObjectId> {
        match self {
            Concrete::Object(id) => Some(id),
            _ => None,
        }
    }
}

/// A value in terms of the inputs. A box has the shadow of the number in it.
///
/// Immutable objects carry their shadows in the values that refer to them, since the JDK shares such objects: `trim` may
/// return its receiver, and `valueOf` a cached box. Mutable ones have [state](crate::Machine::state).
#[derive(Clone, Default)]
pub enum Shadow {
    /// It is the same for all inputs on this path.
    #[default]
    None,
    /// 64 bits wide for a `long`, and 32 for the other integral types and `boolean`.
    Word(Word),
    /// Of sort `Float32` or `Float64`.
    Float(Term),
    /// A `String`.
    Text(Rc<Text>),
    /// A `BigInteger`.
    Integer(Term),
}

impl Shadow {
    /// An integer term that the path keeps within the range of `int`.
    pub fn int(term: Term) -> Shadow {
        Shadow::Word(Word::exact(term, 32, Sign::Signed))
    }

    /// An integer term that the path keeps within the range of `long`.
    pub fn long(term: Term) -> Shadow {
        Shadow::Word(Word::exact(term, 64, Sign::Signed))
    }

    pub fn text(text: Text) -> Shadow {
        Shadow::Text(Rc::new(text))
    }

    pub fn is_some(&self) -> bool {
        !matches!(self, Shadow::None)
    }
}

#[derive(Clone)]
pub struct Value {
    pub concrete: Concrete,
    pub shadow: Shadow,
}

impl Value {
    pub const NULL: Value = Value { concrete: Concrete::Null, shadow: Shadow::None };

    pub fn int(number: i32) -> Value {
        Concrete::Int(number).into()
    }

    pub fn is_symbolic(&self) -> bool {
        self.shadow.is_some()
    }

    pub fn is_null(&self) -> bool {
        self.concrete == Concrete::Null
    }

    pub fn object(&self) -> Option<ObjectId> {
        self.concrete.object()
    }
}

impl From<Concrete> for Value {
    fn from(concrete: Concrete) -> Value {
        Value { concrete, shadow: Shadow::None }
    }
}
