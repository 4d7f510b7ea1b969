//! Instructions and constant expressions.

use pathcomb_theory::word::Sign::{Signed, Unsigned};
use pathcomb_theory::word::{Arithmetic, Relation};

use super::parser::Parser;
use super::token::Token;
use super::{Cast, Local, Op, Statement, Type, TypeId, Typed, Value};
use crate::{FloatOp, Orders, Overflow};

pub fn is_expression(word: &str) -> bool {
    matches!(word, "getelementptr" | "icmp" | "fcmp" | "select")
        || arithmetic(word).is_some()
        || cast(word).is_some()
}

impl<'a> Parser<'a> {
    /// The current line, without its place.
    pub fn statement(&mut self) -> Statement {
        let mut result = None;
        if let [Token::Local(name), Token::Mark(b'='), ..] = self.tokens[..] {
            result = Some(self.local(name));
            self.at = 2;
        }
        let mut name = self.word().unwrap_or_default();
        if matches!(name, "tail" | "musttail" | "notail") {
            name = self.word().unwrap_or_default();
        }
        let (op, ty) = self.instruction(name).unwrap_or_else(|| {
            let is_assembly = self.tokens.contains(&Token::Word("asm"));
            let what =
                if is_assembly { "inline assembly".to_owned() } else { format!("the instruction `{name}`") };
            (Op::Unsupported(what), TypeId::VOID)
        });
        Statement { result, ty, op, place: None, is_sanitizers: self.attachment("nosanitize").is_some() }
    }

    pub fn expression(&mut self, name: &str) -> Option<Value> {
        let flags: Vec<_> = std::iter::from_fn(|| self.word()).collect();
        self.expect(b'(')?;
        let (op, ty) = self.computation(name, &flags, true)?;
        self.expect(b')')?;
        Some(match op {
            Op::Cast(Cast::Reinterpret, from) if from.ty == ty => from.value,
            op => Value::Expression(Box::new(op)),
        })
    }

    fn instruction(&mut self, name: &str) -> Option<(Op, TypeId)> {
        let op = match name {
            "#dbg_declare" => {
                self.expect(b'(')?;
                self.declaration().unwrap_or(Op::Nothing)
            }
            _ if name == "fence" || name.starts_with("#dbg_") => Op::Nothing,
            "unreachable" => Op::Unreachable,
            "br" if self.peek()? == Token::Word("label") => Op::Jump(self.label()?),
            "br" => Op::Branch(self.typed()?, self.next_label()?, self.next_label()?),
            "switch" => {
                let (value, default) = (self.typed()?, self.next_label()?);
                self.expect(b'[')?;
                let mut cases = Vec::new();
                while !self.accept(b']') {
                    cases.push((self.typed()?.bits()?, self.next_label()?));
                }
                Op::Switch { value, default, cases }
            }
            "indirectbr" => {
                let address = self.typed()?;
                self.expect(b',').and_then(|()| self.expect(b'['))?;
                Op::ComputedJump(address, self.list(b']', Self::label)?)
            }
            "ret" => match self.ty()? {
                TypeId::VOID => Op::Return(None),
                ty => Op::Return(Some(self.value_of(ty)?)),
            },
            _ => {
                let flags = self.flags();
                return self.operation(name, &flags);
            }
        };
        Some((op, TypeId::VOID))
    }

    fn operation(&mut self, name: &str, flags: &[&str]) -> Option<(Op, TypeId)> {
        Some(match name {
            "alloca" => {
                let ty = self.ty()?;
                let count = if self.has_more() { Some(self.typed()?) } else { None };
                (Op::Alloca(ty, count), TypeId::POINTER)
            }
            "load" => {
                let ty = self.ty()?;
                (Op::Load(self.next_typed()?), ty)
            }
            "store" => (Op::Store { value: self.typed()?, address: self.next_typed()? }, TypeId::VOID),
            "call" => self.call()?,
            "phi" => {
                let ty = self.ty()?;
                let mut incoming = Vec::new();
                while self.accept(b'[') {
                    let value = self.value_of(ty)?;
                    self.expect(b',')?;
                    incoming.push((value, self.local_name()?));
                    self.expect(b']')?;
                    self.has_more();
                }
                (Op::Phi(incoming), ty)
            }
            "atomicrmw" => {
                let (address, value) = (self.typed()?, self.next_typed()?);
                let ty = value.ty;
                (Op::Update { name: flags.last()?.to_string(), address, value }, ty)
            }
            "cmpxchg" => {
                let (address, expected, new) = (self.typed()?, self.next_typed()?, self.next_typed()?);
                let pair =
                    Type::Record { fields: vec![new.ty, TypeId::BIT], is_packed: false, is_struct: false };
                (Op::Exchange { address, expected, new }, self.types.intern(pair)?)
            }
            "freeze" | "fneg" | "extractvalue" | "insertvalue" | "extractelement" | "insertelement"
            | "shufflevector" => {
                let first = self.typed()?;
                self.operation_on(name, first)?
            }
            _ => self.computation(name, flags, false)?,
        })
    }

    fn operation_on(&mut self, name: &str, first: Typed) -> Option<(Op, TypeId)> {
        let ty = first.ty;
        Some(match name {
            "freeze" => (Op::Cast(Cast::Reinterpret, first), ty),
            "fneg" => (Op::Float(FloatOp::Neg, first.clone(), first), ty),
            "extractvalue" => {
                let path = self.path()?;
                let part = self.types.locate(ty, &path)?.0;
                (Op::Extract(first, path), part)
            }
            "insertvalue" => (Op::Insert(first, self.next_typed()?, self.path()?), ty),
            "extractelement" => (Op::ExtractLane(first, self.next_typed()?), self.types.part(ty, 0)?.0),
            "insertelement" => (Op::InsertLane(first, self.next_typed()?, self.next_typed()?), ty),
            _ => {
                let (second, mask) = (self.next_typed()?, self.next_typed()?);
                let result = self.shaped_like(mask.ty, self.types.part(ty, 0)?.0)?;
                (Op::Shuffle(first, second, mask), result)
            }
        })
    }

    /// What can also be a constant expression, where each operand has its type before it.
    fn computation(&mut self, name: &str, flags: &[&str], is_constant: bool) -> Option<(Op, TypeId)> {
        if name == "getelementptr" {
            let (source, base) = (self.ty()?, self.next_typed()?);
            let mut indices = Vec::new();
            while self.has_more() {
                indices.push(self.typed()?);
            }
            return Some((Op::Element { source, base, indices }, TypeId::POINTER));
        }
        let a = self.typed()?;
        if let Some(cast) = cast(name) {
            self.word()?;
            let has_half = || self.tokens.iter().any(|token| matches!(token, Token::Word("half" | "bfloat")));
            if matches!(cast, Cast::Convert(_)) && has_half() {
                return None;
            }
            return Some((Op::Cast(cast, a), self.ty()?));
        }
        self.expect(b',')?;
        let b = if is_constant || name == "select" { self.typed()? } else { self.value_of(a.ty)? };
        let ty = b.ty;
        Some(match name {
            "select" => (Op::Select(a, b, self.next_typed()?), ty),
            "icmp" => (Op::Compare(relation(flags.last()?)?, a, b), self.shaped_like(ty, TypeId::BIT)?),
            "fcmp" => (Op::FloatCompare(orders(flags.last()?)?, a, b), self.shaped_like(ty, TypeId::BIT)?),
            "fadd" => (Op::Float(FloatOp::Add, a, b), ty),
            "fsub" => (Op::Float(FloatOp::Sub, a, b), ty),
            "fmul" => (Op::Float(FloatOp::Mul, a, b), ty),
            "fdiv" => (Op::Float(FloatOp::Div, a, b), ty),
            "frem" => (Op::Float(FloatOp::Rem, a, b), ty),
            _ => {
                let fails = flags.contains(&"nsw") && matches!(name, "add" | "sub" | "mul");
                let overflow = if fails { Overflow::Fails(Signed) } else { Overflow::Wraps };
                (Op::Integer(arithmetic(name)?, overflow, a, b), ty)
            }
        })
    }

    fn call(&mut self) -> Option<(Op, TypeId)> {
        let ty = self.ty()?;
        let mut fixed = None;
        if self.accept(b'(') {
            let is_ellipsis = |parser: &mut Self| {
                if parser.accept_ellipsis() { Some(true) } else { parser.ty().map(|_| false) }
            };
            fixed = self.list(b')', is_ellipsis)?.iter().position(|&is_ellipsis| is_ellipsis);
        }
        if let Token::Global(name) = self.peek()?
            && let Some(kind) = name.strip_prefix("llvm.dbg.")
        {
            self.at += 3;
            return Some((self.declaration().filter(|_| kind == "declare").unwrap_or(Op::Nothing), ty));
        }
        let callee = self.value_of(TypeId::POINTER)?;
        self.expect(b'(')?;
        Some((Op::Call { callee, arguments: self.list(b')', Self::passed)?, fixed }, ty))
    }

    pub fn accept_ellipsis(&mut self) -> bool {
        self.peek() == Some(Token::Word("...")) && self.take().is_some()
    }

    fn declaration(&mut self) -> Option<Op> {
        let address = self.typed()?.local()?;
        self.expect(b',')?;
        self.word();
        let Token::Meta(node) = self.take()? else { return None };
        Some(Op::Declare(address, node.parse().ok()?))
    }

    /// A vector of `item` if `model` is a vector, and else `item`.
    fn shaped_like(&mut self, model: TypeId, item: TypeId) -> Option<TypeId> {
        match *self.types.get(model) {
            Type::Vector(_, count) => self.types.intern(Type::Vector(item, count)),
            _ => Some(item),
        }
    }

    fn path(&mut self) -> Option<Vec<u64>> {
        let mut path = Vec::new();
        while self.has_more() {
            path.push(self.word()?.parse().ok()?);
        }
        Some(path)
    }

    fn next_typed(&mut self) -> Option<Typed> {
        self.expect(b',')?;
        self.typed()
    }

    fn local_name(&mut self) -> Option<Local> {
        let Token::Local(name) = self.take()? else { return None };
        Some(self.local(name))
    }

    fn label(&mut self) -> Option<Local> {
        self.word()?;
        self.local_name()
    }

    fn next_label(&mut self) -> Option<Local> {
        self.expect(b',')?;
        self.label()
    }
}

fn arithmetic(name: &str) -> Option<Arithmetic> {
    Some(match name {
        "add" => Arithmetic::Add,
        "sub" => Arithmetic::Sub,
        "mul" => Arithmetic::Mul,
        "sdiv" => Arithmetic::Div(Signed),
        "udiv" => Arithmetic::Div(Unsigned),
        "srem" => Arithmetic::Rem(Signed),
        "urem" => Arithmetic::Rem(Unsigned),
        "and" => Arithmetic::And,
        "or" => Arithmetic::Or,
        "xor" => Arithmetic::Xor,
        "shl" => Arithmetic::Shl,
        "ashr" => Arithmetic::Shr(Signed),
        "lshr" => Arithmetic::Shr(Unsigned),
        _ => return None,
    })
}

fn cast(name: &str) -> Option<Cast> {
    Some(match name {
        "trunc" | "zext" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Cast::Resize(Unsigned),
        "sext" => Cast::Resize(Signed),
        "bitcast" => Cast::Reinterpret,
        "fptrunc" | "fpext" | "fptosi" | "sitofp" => Cast::Convert(Signed),
        "fptoui" | "uitofp" => Cast::Convert(Unsigned),
        _ => return None,
    })
}

fn relation(name: &str) -> Option<Relation> {
    let sign = if name.starts_with('s') { Signed } else { Unsigned };
    Some(match name.trim_start_matches(['s', 'u']) {
        "eq" => Relation::Equal,
        "ne" => Relation::NotEqual,
        "lt" => Relation::Less(sign),
        "le" => Relation::AtMost(sign),
        "gt" => Relation::Greater(sign),
        "ge" => Relation::AtLeast(sign),
        _ => return None,
    })
}

fn orders(name: &str) -> Option<Orders> {
    // LLVM numbers its predicates by the same bits.
    let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    names.split(' ').position(|known| known == name).map(|bits| Orders(bits as u8))
}
