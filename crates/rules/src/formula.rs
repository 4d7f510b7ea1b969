//! The syntax of regular expressions over calls, of temporal formulas, and of the events in both.

use crate::condition::Conditions;
use crate::error::{Parsed, problem};
use crate::token::{Placed, Token, Tokens};
use crate::watched::Moment;

/// An index into [`Syntax::nodes`].
pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Constant(bool),
    Method(usize),
    Condition(usize),
    /// `!`, a temporal operator, or one of `*`, `+` and `?`.
    Unary(&'static str, NodeId),
    Binary(&'static str, NodeId, NodeId),
}

/// The parts of one rule.
pub(crate) struct Syntax {
    pub nodes: Vec<Node>,
    /// Each with the offset of its first use.
    pub methods: Vec<(String, usize)>,
    pub conditions: Conditions,
    moment: Moment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Regex,
    Temporal,
    /// What can be said of a single event.
    Event,
}

const TEMPORAL_PREFIXES: [&str; 6] = ["G", "F", "X", "Y", "O", "H"];
const TEMPORAL_INFIXES: [&str; 3] = ["U", "W", "S"];
const CONNECTIVES: [&str; 5] = ["!", "&&", "||", "->", "<->"];

impl Syntax {
    pub fn new(moment: Moment) -> Syntax {
        Syntax { nodes: Vec::new(), methods: Vec::new(), conditions: Conditions::default(), moment }
    }

    pub fn parse(&mut self, text: &Placed, notation: Notation) -> Parsed<NodeId> {
        let mut parser = Parser { syntax: self, tokens: Tokens::new(text)?, notation };
        let root = parser.whole()?;
        match (parser.tokens.peek(), notation) {
            (Token::End, _) => Ok(root),
            (_, Notation::Regex) => parser.tokens.unexpected("`;`, `|` or the end"),
            _ => parser.tokens.unexpected("an operator such as `&&`, or the end"),
        }
    }

    pub fn method(&mut self, name: &str, offset: usize) -> usize {
        self.methods.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.methods.push((name.to_owned(), offset));
            self.methods.len() - 1
        })
    }

    /// Whether it speaks of a single event.
    pub fn is_event(&self, node: NodeId) -> bool {
        match self.nodes[node] {
            Node::Constant(_) | Node::Method(_) | Node::Condition(_) => true,
            Node::Unary(sign, operand) => sign == "!" && self.is_event(operand),
            Node::Binary(sign, left, right) => {
                CONNECTIVES.contains(&sign) && self.is_event(left) && self.is_event(right)
            }
        }
    }
}

struct Parser<'a> {
    syntax: &'a mut Syntax,
    tokens: Tokens,
    notation: Notation,
}

impl Parser<'_> {
    fn add(&mut self, node: Node) -> NodeId {
        self.syntax.nodes.push(node);
        self.syntax.nodes.len() - 1
    }

    fn whole(&mut self) -> Parsed<NodeId> {
        self.nested(|parser| match parser.notation {
            Notation::Regex => parser.chain("|", |parser| parser.chain(";", Parser::repetition)),
            _ => parser.equivalence(),
        })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<NodeId>) -> Parsed<NodeId> {
        self.tokens.descend()?;
        let node = parse(self)?;
        self.tokens.ascend();
        Ok(node)
    }

    fn chain(&mut self, sign: &'static str, operand: fn(&mut Self) -> Parsed<NodeId>) -> Parsed<NodeId> {
        let mut left = operand(self)?;
        while self.tokens.sees(sign) {
            let offset = self.tokens.offset();
            self.tokens.skip();
            let right = operand(self)?;
            left = self.join(Node::Binary(sign, left, right), offset)?;
        }
        Ok(left)
    }

    fn join(&mut self, node: Node, offset: usize) -> Parsed<NodeId> {
        let id = self.add(node);
        match node {
            Node::Unary(sign, _) | Node::Binary(sign, ..)
                if self.notation == Notation::Regex
                    && CONNECTIVES.contains(&sign)
                    && !self.syntax.is_event(id) =>
            {
                problem(offset, format!("`{sign}` applies to single events, not to sequences"))
            }
            _ => Ok(id),
        }
    }

    fn repetition(&mut self) -> Parsed<NodeId> {
        let mut node = self.equivalence()?;
        while let Some(sign) = self.tokens.eat_any(&["*", "+", "?"]) {
            node = self.add(Node::Unary(sign, node));
        }
        Ok(node)
    }

    fn equivalence(&mut self) -> Parsed<NodeId> {
        self.chain("<->", Parser::implication)
    }

    fn implication(&mut self) -> Parsed<NodeId> {
        let premise = self.chain("||", |parser| parser.chain("&&", Parser::span))?;
        let offset = self.tokens.offset();
        if !self.tokens.eat("->") {
            return Ok(premise);
        }
        let conclusion = self.nested(Parser::implication)?;
        self.join(Node::Binary("->", premise, conclusion), offset)
    }

    fn temporal(&mut self, operators: &[&'static str]) -> Option<&'static str> {
        if self.notation == Notation::Temporal { self.tokens.eat_any(operators) } else { None }
    }

    fn span(&mut self) -> Parsed<NodeId> {
        let left = self.prefixed()?;
        let Some(sign) = self.temporal(&TEMPORAL_INFIXES) else { return Ok(left) };
        let right = self.nested(Parser::span)?;
        Ok(self.add(Node::Binary(sign, left, right)))
    }

    fn prefixed(&mut self) -> Parsed<NodeId> {
        let offset = self.tokens.offset();
        let Some(sign) = self.tokens.eat_any(&["!"]).or_else(|| self.temporal(&TEMPORAL_PREFIXES)) else {
            return self.atom();
        };
        let operand = self.nested(Parser::prefixed)?;
        self.join(Node::Unary(sign, operand), offset)
    }

    fn atom(&mut self) -> Parsed<NodeId> {
        if self.tokens.eat("(") {
            let inner = self.whole()?;
            self.tokens.expect(")")?;
            return Ok(inner);
        } else if self.tokens.sees("{") {
            return self.condition();
        } else if let Some(word) = self.tokens.eat_any(&["true", "false", "."]) {
            return Ok(self.add(Node::Constant(word != "false")));
        }
        let is_operator =
            self.notation == Notation::Temporal && TEMPORAL_INFIXES.iter().any(|sign| self.tokens.sees(sign));
        let method = match self.tokens.peek() {
            Token::Word(name) | Token::Name(name) if !is_operator => {
                self.syntax.method(name, self.tokens.offset())
            }
            _ => return self.tokens.unexpected("the name of a method, `{` or `(`"),
        };
        self.tokens.skip();
        let method = self.add(Node::Method(method));
        if !self.tokens.sees("{") {
            return Ok(method);
        }
        let condition = self.condition()?;
        Ok(self.add(Node::Binary("&&", method, condition)))
    }

    fn condition(&mut self) -> Parsed<NodeId> {
        self.tokens.expect("{")?;
        let condition = self.syntax.conditions.parse(&mut self.tokens, self.syntax.moment)?;
        Ok(self.add(Node::Condition(condition)))
    }
}
