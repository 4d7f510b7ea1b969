//! Python's operators, and their plain meaning. The rewriter numbers them in the order given here.

use std::ffi::c_int;

use pyo3::ffi;
use pyo3::prelude::*;
pub use pyo3::pyclass::CompareOp;

use crate::object::{Obj, owned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MatMul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
}

type Function = unsafe extern "C" fn(*mut ffi::PyObject, *mut ffi::PyObject) -> *mut ffi::PyObject;

impl BinaryOp {
    pub const ALL: [BinaryOp; 13] = {
        use BinaryOp::*;
        [Add, Sub, Mul, MatMul, Div, FloorDiv, Mod, Pow, Shl, Shr, BitAnd, BitOr, BitXor]
    };

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "@", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"][self as usize]
    }

    /// The name of its special method, without the underscores.
    pub fn method(self) -> &'static str {
        [
            "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and",
            "or", "xor",
        ][self as usize]
    }

    /// The slot of a type that implements it for numbers.
    pub fn slot(self) -> c_int {
        use ffi::*;
        [
            Py_nb_add,
            Py_nb_subtract,
            Py_nb_multiply,
            Py_nb_matrix_multiply,
            Py_nb_true_divide,
            Py_nb_floor_divide,
            Py_nb_remainder,
            Py_nb_power,
            Py_nb_lshift,
            Py_nb_rshift,
            Py_nb_and,
            Py_nb_or,
            Py_nb_xor,
        ][self as usize]
    }

    /// What a sabotaged site computes instead.
    pub(crate) fn neighbour(self) -> BinaryOp {
        use BinaryOp::*;
        match self {
            Add => Sub,
            Sub | Mul => Add,
            MatMul | Div | FloorDiv | Pow => Mul,
            Mod => FloorDiv,
            Shl => Shr,
            Shr => Shl,
            BitAnd => BitOr,
            BitOr | BitXor => BitAnd,
        }
    }

    /// The operation as the interpreter does it.
    #[inline]
    pub fn apply<'py>(self, in_place: bool, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<Obj<'py>> {
        use ffi::*;
        let (py, left, right) = (left.py(), left.as_ptr(), right.as_ptr());
        let (plain, updating): (Function, Function) = match self {
            BinaryOp::Add => (PyNumber_Add, PyNumber_InPlaceAdd),
            BinaryOp::Sub => (PyNumber_Subtract, PyNumber_InPlaceSubtract),
            BinaryOp::Mul => (PyNumber_Multiply, PyNumber_InPlaceMultiply),
            BinaryOp::MatMul => (PyNumber_MatrixMultiply, PyNumber_InPlaceMatrixMultiply),
            BinaryOp::Div => (PyNumber_TrueDivide, PyNumber_InPlaceTrueDivide),
            BinaryOp::FloorDiv => (PyNumber_FloorDivide, PyNumber_InPlaceFloorDivide),
            BinaryOp::Mod => (PyNumber_Remainder, PyNumber_InPlaceRemainder),
            BinaryOp::Shl => (PyNumber_Lshift, PyNumber_InPlaceLshift),
            BinaryOp::Shr => (PyNumber_Rshift, PyNumber_InPlaceRshift),
            BinaryOp::BitAnd => (PyNumber_And, PyNumber_InPlaceAnd),
            BinaryOp::BitOr => (PyNumber_Or, PyNumber_InPlaceOr),
            BinaryOp::BitXor => (PyNumber_Xor, PyNumber_InPlaceXor),
            BinaryOp::Pow => {
                let power = if in_place { PyNumber_InPlacePower } else { PyNumber_Power };
                // SAFETY: the operands are live, and the function returns a new reference.
                return unsafe { owned(py, power(left, right, Py_None())) };
            }
        };
        // SAFETY: the operands are live, and each function returns a new reference.
        unsafe { owned(py, if in_place { updating(left, right) } else { plain(left, right) }) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Pos,
    Invert,
}

impl UnaryOp {
    pub const ALL: [UnaryOp; 3] = [UnaryOp::Neg, UnaryOp::Pos, UnaryOp::Invert];

    /// The name of its special method, without the underscores.
    pub fn method(self) -> &'static str {
        ["neg", "pos", "invert"][self as usize]
    }

    /// The operation as the interpreter does it.
    pub fn apply<'py>(self, operand: &Obj<'py>) -> PyResult<Obj<'py>> {
        match self {
            UnaryOp::Neg => operand.neg(),
            UnaryOp::Pos => operand.pos(),
            UnaryOp::Invert => operand.bitnot(),
        }
    }
}

/// An operator of a comparison.
#[derive(Clone, Copy, Debug)]
pub enum Relation {
    Rich(CompareOp),
    Is { negated: bool },
    In { negated: bool },
}

impl Relation {
    pub const ALL: [Relation; 10] = [
        Relation::Rich(CompareOp::Lt),
        Relation::Rich(CompareOp::Le),
        Relation::Rich(CompareOp::Eq),
        Relation::Rich(CompareOp::Ne),
        Relation::Rich(CompareOp::Gt),
        Relation::Rich(CompareOp::Ge),
        Relation::Is { negated: false },
        Relation::Is { negated: true },
        Relation::In { negated: false },
        Relation::In { negated: true },
    ];

    /// What a sabotaged site computes instead.
    pub(crate) fn neighbour(self) -> Relation {
        use CompareOp::*;
        match self {
            Relation::Rich(op) => Relation::Rich(match op {
                Lt => Le,
                Le => Lt,
                Eq => Ne,
                Ne => Eq,
                Gt => Ge,
                Ge => Gt,
            }),
            Relation::Is { negated } => Relation::Is { negated: !negated },
            Relation::In { negated } => Relation::In { negated: !negated },
        }
    }
}

/// An order's or equality's symbol, and the names of its special method and of the reflected one.
pub fn spelling(op: CompareOp) -> (&'static str, &'static str, &'static str) {
    match op {
        CompareOp::Lt => ("<", "__lt__", "__gt__"),
        CompareOp::Le => ("<=", "__le__", "__ge__"),
        CompareOp::Eq => ("==", "__eq__", "__eq__"),
        CompareOp::Ne => ("!=", "__ne__", "__ne__"),
        CompareOp::Gt => (">", "__gt__", "__lt__"),
        CompareOp::Ge => (">=", "__ge__", "__le__"),
    }
}
