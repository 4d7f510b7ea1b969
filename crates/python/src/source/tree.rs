//! The few forms of expression and statement that tests need.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bracket {
    List,
    Tuple,
    /// A set, or a dict if the items are pairs.
    Braces,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A finished literal or keyword.
    Atom(String),
    /// A string literal, by its code points.
    Text(Vec<u32>),
    Name(String),
    /// Finished source that follows an expression, such as `.name`.
    Suffixed(Box<Expr>, String),
    /// Finished source that comes before an expression, such as `key=`, `-` or `lambda: `.
    Prefixed(String, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Group(Bracket, Vec<Expr>),
    /// A list with each item on a line of its own.
    Table(Vec<Expr>),
    Pair(Box<Expr>, Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    /// A value that could become the parameter of this name. It prints as the value.
    Slot(String, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stmt {
    /// A variable that [`tidy`](super::tidy) may replace by its value.
    Let(String, Expr),
    /// The operator is `=` or an augmented one.
    Assign(Expr, &'static str, Expr),
    Expr(Expr),
    Assert(Expr),
    Delete(Expr),
    With(Expr, Option<Expr>, Vec<Stmt>),
    /// Such as `pass`, or a comment.
    Keyword(&'static str),
}

impl Expr {
    pub fn atom(text: impl ToString) -> Expr {
        Expr::Atom(text.to_string())
    }

    pub fn name(name: impl Into<String>) -> Expr {
        Expr::Name(name.into())
    }

    pub fn text(text: &str) -> Expr {
        Expr::Text(text.chars().map(u32::from).collect())
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::atom(if value { "True" } else { "False" })
    }

    pub fn none() -> Expr {
        Expr::atom("None")
    }

    /// A call of a built-in.
    pub fn builtin(name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::name(name).call(arguments)
    }

    pub fn call(self, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::Call(Box::new(self), arguments.into())
    }

    pub fn attribute(self, name: &str) -> Expr {
        Expr::Suffixed(Box::new(self), format!(".{name}"))
    }

    pub fn method(self, name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
        self.attribute(name).call(arguments)
    }

    pub fn index(self, index: Expr) -> Expr {
        Expr::Index(Box::new(self), Box::new(index))
    }

    pub fn binary(self, operator: &'static str, right: Expr) -> Expr {
        Expr::Binary(Box::new(self), operator, Box::new(right))
    }

    pub fn pair(self, value: Expr) -> Expr {
        Expr::Pair(Box::new(self), Box::new(value))
    }

    pub fn prefixed(self, prefix: impl Into<String>) -> Expr {
        Expr::Prefixed(prefix.into(), Box::new(self))
    }

    pub fn keyword(self, name: &str) -> Expr {
        self.prefixed(format!("{name}="))
    }

    pub fn slot(self, name: &str) -> Expr {
        Expr::Slot(name.to_owned(), Box::new(self))
    }

    pub fn without_slot(&self) -> &Expr {
        match self {
            Expr::Slot(_, inner) => inner.without_slot(),
            _ => self,
        }
    }

    fn children(&self) -> Vec<&Expr> {
        match self {
            Expr::Atom(_) | Expr::Text(_) | Expr::Name(_) => Vec::new(),
            Expr::Suffixed(inner, _) | Expr::Prefixed(_, inner) | Expr::Slot(_, inner) => vec![inner],
            Expr::Index(a, b) | Expr::Pair(a, b) | Expr::Binary(a, _, b) => vec![a, b],
            Expr::Call(callee, items) => [&**callee].into_iter().chain(items).collect(),
            Expr::Group(_, items) | Expr::Table(items) => items.iter().collect(),
        }
    }

    /// Visits this expression and all inside it, outer ones first.
    pub fn visit<'e>(&'e self, visitor: &mut impl FnMut(&'e Expr)) {
        visitor(self);
        self.children().into_iter().for_each(|child| child.visit(visitor));
    }

    /// Lets `editor` change this expression and all inside it, inner ones first.
    pub fn edit(&mut self, editor: &mut impl FnMut(&mut Expr)) {
        match self {
            Expr::Atom(_) | Expr::Text(_) | Expr::Name(_) => {}
            Expr::Suffixed(inner, _) | Expr::Prefixed(_, inner) | Expr::Slot(_, inner) => inner.edit(editor),
            Expr::Index(a, b) | Expr::Pair(a, b) | Expr::Binary(a, _, b) => {
                a.edit(editor);
                b.edit(editor);
            }
            Expr::Call(callee, items) => {
                callee.edit(editor);
                items.iter_mut().for_each(|item| item.edit(editor));
            }
            Expr::Group(_, items) | Expr::Table(items) => items.iter_mut().for_each(|item| item.edit(editor)),
        }
        editor(self);
    }

    /// Whether a call could change its value, for all that the source shows.
    pub fn is_mutable(&self) -> bool {
        let mut found = !self.is_literal();
        self.visit(&mut |part| {
            found |= matches!(part, Expr::Group(Bracket::List | Bracket::Braces, _))
                || matches!(part, Expr::Name(name) if name != "float");
        });
        found
    }

    /// Whether it is made of literals alone.
    pub fn is_literal(&self) -> bool {
        match self {
            Expr::Atom(_) | Expr::Text(_) => true,
            Expr::Group(..) | Expr::Pair(..) | Expr::Slot(..) => {
                self.children().into_iter().all(Expr::is_literal)
            }
            Expr::Call(callee, items) => {
                matches!(&**callee, Expr::Name(name) if ["float", "set", "bytearray"].contains(&name.as_str()))
                    && items.iter().all(Expr::is_literal)
            }
            _ => false,
        }
    }
}

impl Stmt {
    pub fn assign(name: &str, value: Expr) -> Stmt {
        Stmt::Assign(Expr::name(name), "=", value)
    }

    /// Evaluates the expression for its effect, in a way that linters accept.
    pub fn evaluate(value: Expr) -> Stmt {
        match value {
            Expr::Call(..) => Stmt::Expr(value),
            _ => Stmt::assign("_", value),
        }
    }

    pub fn visit<'e>(&'e self, visitor: &mut impl FnMut(&'e Expr)) {
        match self {
            Stmt::Let(_, value) | Stmt::Expr(value) | Stmt::Assert(value) | Stmt::Delete(value) => {
                value.visit(visitor);
            }
            Stmt::Assign(target, _, value) => {
                target.visit(visitor);
                value.visit(visitor);
            }
            Stmt::With(manager, target, body) => {
                [manager].into_iter().chain(target).for_each(|part| part.visit(visitor));
                body.iter().for_each(|statement| statement.visit(visitor));
            }
            Stmt::Keyword(_) => {}
        }
    }

    pub fn edit(&mut self, editor: &mut impl FnMut(&mut Expr)) {
        match self {
            Stmt::Let(_, value) | Stmt::Expr(value) | Stmt::Assert(value) | Stmt::Delete(value) => {
                value.edit(editor);
            }
            Stmt::Assign(target, _, value) => {
                target.edit(editor);
                value.edit(editor);
            }
            Stmt::With(manager, target, body) => {
                [manager].into_iter().chain(target).for_each(|part| part.edit(editor));
                body.iter_mut().for_each(|statement| statement.edit(editor));
            }
            Stmt::Keyword(_) => {}
        }
    }

    /// How often the name occurs, other than as the variable of a [`Stmt::Let`].
    pub fn mentions(&self, name: &str) -> usize {
        let mut count = 0;
        self.visit(&mut |part| count += usize::from(matches!(part, Expr::Name(found) if found == name)));
        count
    }
}
