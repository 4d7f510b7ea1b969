//! The conditions between braces.

use pathcomb_term::BigInt;
use serde::{Deserialize, Serialize};

use crate::error::{Parsed, problem, suggestion};
use crate::token::{Token, Tokens};
use crate::watched::{Access, Moment, Reading, Root};

const FUNCTIONS: [&str; 5] = ["old", "len", "abs", "min", "max"];
/// The arithmetic operators, the loosest first.
const LEVELS: [&[(&str, Operator)]; 6] = {
    use Operator::*;
    [
        &[("|", BitOr)],
        &[("^", BitXor)],
        &[("&", BitAnd)],
        &[("<<", ShiftLeft), (">>", ShiftRight)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("//", FloorDivide), ("%", Remainder)],
    ]
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Expression {
    Null,
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Text(String),
    /// An index into [`Conditions::readings`].
    Read(usize),
    Not(Box<Expression>),
    Length(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    /// Whether the first equals one of the others.
    Among(Box<Expression>, Vec<Expression>),
    /// Whether each operand stands in its relation to the one before.
    Chain(Box<Expression>, Vec<(Relation, Expression)>),
    Absolute(Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Operator {
    And,
    Or,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Least,
    Greatest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The conditions of one rule, each once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conditions {
    /// Each with the readings that it uses.
    pub all: Vec<(Expression, Vec<usize>)>,
    /// Each with the offset of its first use.
    pub readings: Vec<(Reading, usize)>,
}

impl Conditions {
    /// Reads what follows a `{`, and gives its index.
    pub fn parse(&mut self, tokens: &mut Tokens, moment: Moment) -> Parsed<usize> {
        let mut parser =
            Parser { tokens, readings: &mut self.readings, used: Vec::new(), moment, is_old: false };
        let condition = (parser.disjunction()?, parser.used);
        tokens.expect("}")?;
        Ok(self.all.iter().position(|known| *known == condition).unwrap_or_else(|| {
            self.all.push(condition);
            self.all.len() - 1
        }))
    }
}

struct Parser<'a> {
    tokens: &'a mut Tokens,
    readings: &'a mut Vec<(Reading, usize)>,
    used: Vec<usize>,
    moment: Moment,
    is_old: bool,
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new([left, right]))
}

impl Parser<'_> {
    fn disjunction(&mut self) -> Parsed<Expression> {
        self.tokens.descend()?;
        let mut left = self.conjunction()?;
        while self.tokens.eat_any(&["||", "or"]).is_some() {
            left = binary(Operator::Or, left, self.conjunction()?);
        }
        self.tokens.ascend();
        Ok(left)
    }

    fn conjunction(&mut self) -> Parsed<Expression> {
        let mut left = self.negation()?;
        while self.tokens.eat_any(&["&&", "and"]).is_some() {
            left = binary(Operator::And, left, self.negation()?);
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed<Expression> {
        if !self.tokens.eat("not") {
            return self.comparison();
        }
        self.tokens.descend()?;
        let operand = self.negation()?;
        self.tokens.ascend();
        Ok(Expression::Not(Box::new(operand)))
    }

    fn comparison(&mut self) -> Parsed<Expression> {
        let first = Box::new(self.arithmetic(0)?);
        if self.tokens.eat("not") {
            self.tokens.expect("in")?;
            return Ok(Expression::Not(Box::new(Expression::Among(first, self.list()?))));
        } else if self.tokens.eat("in") {
            return Ok(Expression::Among(first, self.list()?));
        }
        let mut links = Vec::new();
        while let Some(sign) = self.tokens.eat_any(&["==", "!=", "<", "<=", ">", ">=", "is"]) {
            let relation = match sign {
                "is" if self.tokens.eat("not") => Relation::Unequal,
                "==" | "is" => Relation::Equal,
                "!=" => Relation::Unequal,
                "<" => Relation::Less,
                "<=" => Relation::AtMost,
                ">" => Relation::Greater,
                _ => Relation::AtLeast,
            };
            links.push((relation, self.arithmetic(0)?));
        }
        Ok(if links.is_empty() { *first } else { Expression::Chain(first, links) })
    }

    fn list(&mut self) -> Parsed<Vec<Expression>> {
        match self.tokens.eat_any(&["(", "["]) {
            Some(opening) => self.items(if opening == "(" { ")" } else { "]" }),
            None => self.tokens.unexpected("a list such as `[1, 2]`"),
        }
    }

    fn items(&mut self, closing: &str) -> Parsed<Vec<Expression>> {
        let mut items = Vec::new();
        while !self.tokens.sees(closing) {
            items.push(self.disjunction()?);
            if !self.tokens.eat(",") {
                break;
            }
        }
        self.tokens.expect(closing)?;
        Ok(items)
    }

    fn arithmetic(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.arithmetic(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(sign, _)| self.tokens.eat(sign)) {
            left = binary(*operator, left, self.arithmetic(level + 1)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        let Some(sign) = self.tokens.eat_any(&["!", "-"]) else { return self.operand() };
        self.tokens.descend()?;
        let operand = self.unary()?;
        self.tokens.ascend();
        Ok(match sign {
            "!" => Expression::Not(Box::new(operand)),
            _ => binary(Operator::Subtract, Expression::Int(0.into()), operand),
        })
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let (offset, token) = (self.tokens.offset(), self.tokens.peek().clone());
        if !matches!(
            token,
            Token::Word(_) | Token::Name(_) | Token::Number(_) | Token::Text(_) | Token::Sign("(")
        ) {
            return self.tokens.unexpected("a value");
        }
        self.tokens.skip();
        match token {
            Token::Number(text) => {
                number(&text).map_or_else(|| problem(offset, format!("`{text}` is no number")), Ok)
            }
            Token::Text(text) => Ok(Expression::Text(text)),
            Token::Name(name) => self.reading(Root::Name(name), offset),
            Token::Word(word) if self.tokens.eat("(") => self.call(&word, offset),
            Token::Word(word) => match &*word {
                "null" | "None" | "NULL" => Ok(Expression::Null),
                "true" | "True" => Ok(Expression::Bool(true)),
                "false" | "False" => Ok(Expression::Bool(false)),
                "self" | "this" => self.reading(Root::Receiver, offset),
                "result" if self.is_old => problem(offset, "there is no `result` before the call"),
                "result" if self.moment == Moment::Call => {
                    problem(offset, "there is no `result` before the call; write `on = \"return\"`")
                }
                "result" => self.reading(Root::Result, offset),
                _ => self.reading(Root::Name(word), offset),
            },
            _ => {
                let inner = self.disjunction()?;
                self.tokens.expect(")")?;
                Ok(inner)
            }
        }
    }

    fn call(&mut self, function: &str, offset: usize) -> Parsed<Expression> {
        if !FUNCTIONS.contains(&function) {
            return problem(
                offset,
                format!("there is no function `{function}`{}", suggestion(function, FUNCTIONS)),
            );
        }
        let was_old = self.is_old;
        self.is_old |= function == "old";
        let mut arguments = self.items(")")?.into_iter();
        self.is_old = was_old;
        match (function, arguments.next(), arguments.next(), arguments.next()) {
            ("old", Some(value), None, _) => Ok(value),
            ("len", Some(value), None, _) => Ok(Expression::Length(Box::new(value))),
            ("abs", Some(value), None, _) => Ok(Expression::Absolute(Box::new(value))),
            ("min", Some(left), Some(right), None) => Ok(binary(Operator::Least, left, right)),
            ("max", Some(left), Some(right), None) => Ok(binary(Operator::Greatest, left, right)),
            ("min" | "max", ..) => problem(offset, format!("`{function}` takes two arguments")),
            _ => problem(offset, format!("`{function}` takes one argument")),
        }
    }

    fn reading(&mut self, root: Root, offset: usize) -> Parsed<Expression> {
        let mut steps = Vec::new();
        while let Some(sign) = self.tokens.eat_any(&[".", "->", "["]) {
            steps.push(if sign == "[" { self.index()? } else { self.field()? });
        }
        if self.tokens.sees("(") {
            return problem(
                self.tokens.offset(),
                "a condition cannot call a method; read a field, or use `len(…)`",
            );
        }
        let is_old = self.is_old && self.moment == Moment::Return;
        let reading = Reading { root, steps, is_old };
        let index = self.readings.iter().position(|(known, _)| *known == reading).unwrap_or_else(|| {
            self.readings.push((reading, offset));
            self.readings.len() - 1
        });
        self.used.push(index);
        Ok(Expression::Read(index))
    }

    fn field(&mut self) -> Parsed<Access> {
        let (Token::Word(name) | Token::Name(name)) = self.tokens.peek().clone() else {
            return self.tokens.unexpected("the name of a field");
        };
        self.tokens.skip();
        Ok(Access::Field(name))
    }

    fn index(&mut self) -> Parsed<Access> {
        let sign = if self.tokens.eat("-") { -1 } else { 1 };
        let index =
            if let Token::Number(text) = self.tokens.peek() { text.parse::<i64>().ok() } else { None };
        let Some(index) = index else { return self.tokens.unexpected("a whole number as the index") };
        self.tokens.skip();
        self.tokens.expect("]")?;
        Ok(Access::Index(sign * index))
    }
}

fn number(text: &str) -> Option<Expression> {
    const MAX_DIGITS: usize = 400;
    let text = Some(text.replace('_', "").to_lowercase()).filter(|text| text.len() <= MAX_DIGITS)?;
    let mut prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter();
    let (digits, radix) =
        prefixed.find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix))).unwrap_or((&text, 10));
    let whole = BigInt::parse_bytes(digits.as_bytes(), radix).map(Expression::Int);
    whole.or_else(|| text.parse().ok().map(Expression::Float))
}
