//! Types and values. Whatever cannot be read gives `None`.

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::layout::MAX_WIDTH;
use super::token::{Token, tokenize, unescape, unescape_name};
use super::{Local, Passed, Symbol, SymbolId, Type, TypeId, Typed, Types, Value, truncate};
use crate::FloatKind;

pub const MAX_NESTING: u32 = 64;

#[derive(Default)]
pub struct Parser<'a> {
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
    nesting: u32,
    /// Whether something has been left unread for its nesting.
    pub is_too_deep: bool,
    pub types: Types,
    /// Named types may be used before their line, so each is read when it is first needed.
    pub unread_types: FxHashMap<&'a str, &'a str>,
    named_types: FxHashMap<&'a str, TypeId>,
    pub symbols: Vec<Symbol>,
    symbol_ids: FxHashMap<&'a str, SymbolId>,
    pub locals: FxHashMap<&'a str, Local>,
}

impl<'a> Parser<'a> {
    pub fn start(&mut self, line: &'a str) {
        (self.tokens, self.at) = (tokenize(line), 0);
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.at).copied()
    }

    pub fn take(&mut self) -> Option<Token<'a>> {
        self.peek().inspect(|_| self.at += 1)
    }

    pub fn accept(&mut self, mark: u8) -> bool {
        let is_there = matches!(self.peek(), Some(Token::Mark(next)) if next == mark);
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, mark: u8) -> Option<()> {
        self.accept(mark).then_some(())
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let Token::Word(word) = self.peek()? else { return None };
        self.at += 1;
        Some(word)
    }

    /// Takes a comma, unless only alignment and metadata follow.
    pub fn has_more(&mut self) -> bool {
        let next = self.tokens.get(self.at + 1);
        !matches!(next, Some(Token::Meta(_) | Token::Word("align" | "addrspace"))) && self.accept(b',')
    }

    /// The node attached to the line under this name.
    pub fn attachment(&self, name: &str) -> Option<u32> {
        self.tokens.windows(2).rev().find_map(|pair| match pair {
            [Token::Meta(found), Token::Meta(node)] if *found == name => node.parse().ok(),
            _ => None,
        })
    }

    pub fn local(&mut self, name: &'a str) -> Local {
        let next = self.locals.len() as Local;
        *self.locals.entry(name).or_insert(next)
    }

    pub fn symbol(&mut self, name: &'a str) -> SymbolId {
        *self.symbol_ids.entry(name).or_insert_with(|| {
            let name = unescape_name(name).trim_start_matches('\u{1}').to_owned();
            self.symbols.push(Symbol { name, ..Symbol::default() });
            self.symbols.len() - 1
        })
    }

    /// Items with commas between them, up to a closing mark.
    pub fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        self.is_too_deep |= self.nesting >= MAX_NESTING;
        let result = if self.nesting < MAX_NESTING { read(self) } else { None };
        self.nesting -= 1;
        result
    }

    /// Skips one token, or everything between a pair of brackets.
    pub fn skip_group(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.take() {
            match token {
                Token::Mark(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Token::Mark(b')' | b']' | b'}' | b'>') => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
    }

    /// Skips the words before a type, and gives them.
    pub fn flags(&mut self) -> Vec<&'a str> {
        let mut flags = Vec::new();
        loop {
            match self.peek() {
                Some(Token::Word(word)) if simple_type(word).is_none() => flags.push(word),
                Some(Token::Text(_) | Token::Meta(_) | Token::Mark(b'(')) => {}
                _ => return flags,
            }
            self.skip_group();
        }
    }

    pub fn ty(&mut self) -> Option<TypeId> {
        // What an old pointer points to is skipped, since it may be the very struct that is being read.
        let start = self.at;
        self.skip_group();
        let mut pointer_end = None;
        while let Some(Token::Mark(mark @ (b'*' | b'('))) = self.peek() {
            self.skip_group();
            if mark == b'*' {
                pointer_end = Some(self.at);
            }
        }
        self.at = pointer_end.unwrap_or(start);
        if pointer_end.is_some() {
            Some(TypeId::POINTER)
        } else {
            self.nested(|parser| parser.plain_type(false))
        }
    }

    fn plain_type(&mut self, is_struct: bool) -> Option<TypeId> {
        let ty = match self.take()? {
            Token::Word(word) => simple_type(word)?,
            Token::Local(name) => return self.named_type(name),
            Token::Mark(b'{') => {
                Type::Record { fields: self.list(b'}', Self::ty)?, is_packed: false, is_struct }
            }
            Token::Mark(b'<') if self.accept(b'{') => {
                let fields = self.list(b'}', Self::ty)?;
                self.expect(b'>')?;
                Type::Record { fields, is_packed: true, is_struct }
            }
            Token::Mark(open @ (b'[' | b'<')) => {
                let count = self.word()?.parse().ok()?;
                self.word()?;
                let item = self.ty()?;
                self.take()?;
                if open == b'[' { Type::Array(item, count) } else { Type::Vector(item, count) }
            }
            _ => return None,
        };
        self.types.intern(ty)
    }

    fn named_type(&mut self, name: &'a str) -> Option<TypeId> {
        if let Some(text) = self.unread_types.remove(name) {
            let outer = (std::mem::take(&mut self.tokens), self.at);
            self.start(text);
            let ty = self.plain_type(name.starts_with("struct."));
            (self.tokens, self.at) = outer;
            self.named_types.insert(name, ty?);
        }
        self.named_types.get(name).copied()
    }

    pub fn typed(&mut self) -> Option<Typed> {
        let ty = self.ty()?;
        self.value_of(ty)
    }

    pub fn value_of(&mut self, ty: TypeId) -> Option<Typed> {
        Some(Typed { ty, value: self.nested(|parser| parser.value(ty))? })
    }

    /// A type, attributes and a value. The parameter of a declaration has no value.
    pub fn passed(&mut self) -> Option<Passed> {
        let ty = self.ty()?;
        let (mut by_value, mut is_result, mut is_signed) = (None, false, false);
        while let Some(Token::Word(word)) = self.peek().filter(|_| !self.is_at_value()) {
            self.at += if word == "align" { 2 } else { 1 };
            is_result |= word == "sret";
            is_signed |= word == "signext";
            if word == "byval" && self.accept(b'(') {
                by_value = Some(self.ty()?);
                self.expect(b')')?;
            } else if self.peek() == Some(Token::Mark(b'(')) {
                self.skip_group();
            }
        }
        let value = match self.peek()? {
            Token::Mark(b',' | b')') => Typed { ty, value: Value::Zero },
            _ => self.value_of(ty)?,
        };
        Some(Passed { value, by_value, is_result, is_signed })
    }

    fn is_at_value(&self) -> bool {
        let Some(Token::Word(word)) = self.peek() else { return true };
        word.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
            || word.starts_with("f0x")
            || matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "c")
            || matches!(word, "blockaddress" | "splat")
            || super::operation::is_expression(word)
    }

    fn value(&mut self, ty: TypeId) -> Option<Value> {
        Some(match self.take()? {
            Token::Local(name) => Value::Local(self.local(name)),
            Token::Global(name) => {
                let id = self.symbol(name);
                self.symbols[id].is_used = true;
                Value::Symbol(id)
            }
            Token::Mark(b'[') => Value::Aggregate(self.list(b']', Self::typed)?),
            Token::Mark(b'{') => Value::Aggregate(self.list(b'}', Self::typed)?),
            Token::Mark(b'<') if self.accept(b'{') => {
                let fields = self.list(b'}', Self::typed)?;
                self.expect(b'>')?;
                Value::Aggregate(fields)
            }
            Token::Mark(b'<') => Value::Aggregate(self.list(b'>', Self::typed)?),
            Token::Word("null" | "undef" | "poison" | "zeroinitializer" | "false") => Value::Zero,
            Token::Word("true") => Value::Bits(1),
            Token::Word("c") => match self.take()? {
                Token::Text(text) => Value::Bytes(unescape(text)),
                _ => return None,
            },
            Token::Word("splat") => {
                self.expect(b'(')?;
                Value::Splat(Box::new(self.list(b')', Self::typed)?.pop()?))
            }
            Token::Word("blockaddress") => match *self.tokens.get(self.at..self.at + 5)? {
                [_, Token::Global(function), _, Token::Local(label), _] => {
                    self.at += 5;
                    Value::Label(self.symbol(function), label.to_owned())
                }
                _ => return None,
            },
            Token::Word(word) if super::operation::is_expression(word) => self.expression(word)?,
            Token::Word(word) => match *self.types.get(ty) {
                Type::Integer(width @ 129..=MAX_WIDTH) => {
                    word.parse().map(Value::Bits).ok().or_else(|| limbs(word, width))?
                }
                ref ty => Value::Bits(number(word, ty)?),
            },
            _ => return None,
        })
    }
}

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" | "opaque" | "metadata" | "label" | "token" => Type::Void,
        "ptr" => Type::Pointer,
        "float" => Type::Float(FloatKind::Single),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::Extended),
        "fp128" => Type::Float(FloatKind::Quadruple),
        // These can be moved, and nothing else.
        "half" | "bfloat" => Type::Integer(16),
        _ => Type::Integer(word.strip_prefix('i')?.parse().ok().filter(|&width| width > 0)?),
    })
}

fn limbs(word: &str, width: u32) -> Option<Value> {
    let number: BigInt = word.get(..word.len().min(MAX_WIDTH as usize))?.parse().ok()?;
    let mut limbs = (number & ((BigInt::from(1) << width) - 1u8)).to_u64_digits().1;
    limbs.resize(width.div_ceil(64) as usize, 0);
    Some(Value::Limbs(limbs))
}

fn number(word: &str, ty: &Type) -> Option<u128> {
    let hexadecimal = |digits| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) = ["0xK", "0xH", "0xR", "f0x"].iter().find_map(|prefix| word.strip_prefix(prefix)) {
        return hexadecimal(digits);
    }
    match *ty {
        Type::Integer(width @ ..=128) => Some(truncate(word.parse::<i128>().ok()? as u128, width)),
        // The low half is written first.
        Type::Float(FloatKind::Quadruple) => Some(hexadecimal(word.strip_prefix("0xL")?)?.rotate_left(64)),
        Type::Float(kind @ (FloatKind::Single | FloatKind::Double)) => {
            // A float is written as the double of the same value.
            let value = match word.strip_prefix("0x") {
                Some(digits) => f64::from_bits(hexadecimal(digits)? as u64),
                None => word.parse().ok()?,
            };
            Some(if kind == FloatKind::Single {
                (value as f32).to_bits().into()
            } else {
                value.to_bits().into()
            })
        }
        _ => None,
    }
}
