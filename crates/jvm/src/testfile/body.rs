//! A script as the statements that a person would write: what is short and used once stays in place.

use std::collections::BTreeSet;

use pathcomb_jvm_class::{JavaType, Signature};
use pathcomb_jvm_script::{Action, Expression, Purpose, Script, Variable};

use super::literal;
use super::locals::{Locals, name_after, property};
use super::spelling::Spelling;
use crate::discover::{OBJECT, STRING, erasure};

/// Longer expressions get a name.
const MAX_INLINE: usize = 44;
/// Or longer than this, if they are a chain of calls.
const MAX_CHAIN: usize = 160;

#[derive(Clone, Debug, Default)]
pub struct Term {
    pub text: String,
    /// As the compiler sees it. None for null, and for a call without a result.
    pub ty: Option<JavaType>,
}

impl Term {
    pub fn new(text: String, ty: JavaType) -> Term {
        Term { text, ty: Some(ty) }
    }

    /// As it can stand before a dot.
    pub fn primary(&self) -> String {
        let needs_brackets =
            self.text.starts_with(['(', '-']) && !self.text.starts_with("((") || self.text.ends_with('}');
        if needs_brackets { format!("({})", self.text) } else { self.text.clone() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    /// Names an assertion that the test can do without.
    pub check: Option<String>,
}

/// The widest checked exception that some code declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Throws {
    #[default]
    Nothing,
    Exception,
    Throwable,
}

/// The first use of a value.
#[derive(Clone, Debug, Default)]
struct Usage {
    count: usize,
    user: usize,
    hint: Option<String>,
    /// The erased type of the parameter.
    place: Option<JavaType>,
    is_receiver: bool,
}

pub struct Body<'a> {
    pub spelling: &'a Spelling<'a>,
    pub script: &'a Script,
    /// Whether to do without type arguments and to cast everything, which always compiles.
    pub is_erased: bool,
    pub lines: Vec<Line>,
    pub locals: Locals,
    pub throws: Throws,
    terms: Vec<Term>,
    usages: Vec<Usage>,
    /// Values that were left for their user to evaluate, and whose order matters.
    pending: Vec<Variable>,
}

impl<'a> Body<'a> {
    pub fn new(spelling: &'a Spelling<'a>, script: &'a Script, is_erased: bool) -> Body<'a> {
        let count = script.statements.len();
        let (lines, locals, throws, pending) = Default::default();
        let (terms, usages) = (vec![Term::default(); count], vec![Usage::default(); count]);
        let mut body = Body { spelling, script, is_erased, lines, locals, throws, terms, usages, pending };
        (0..count).rev().for_each(|at| body.note_uses(at));
        body
    }

    fn note_uses(&mut self, user: usize) {
        let statement = &self.script.statements[user];
        if statement.purpose == Purpose::Requirement {
            return;
        }
        let operands = statement.expression.operands();
        let mut usages = vec![Usage { user, ..Usage::default() }; operands.len()];
        match &statement.expression {
            Expression::Apply(operation, _) => {
                let (member, library) = (&operation.member, self.spelling.library);
                let has_receiver = matches!(operation.action, Action::Call | Action::Get | Action::Put);
                let names = library.method(member).filter(|it| !it.class.is_platform);
                let names =
                    names.map_or_else(|| vec![property(&member.name)], |it| it.class.parameter_names(&it));
                let places = Signature::parse(&member.descriptor).map(|it| it.parameters);
                let places =
                    places.unwrap_or_else(|_| JavaType::parse(&member.descriptor).into_iter().collect());
                for (at, usage) in usages.iter_mut().skip(has_receiver.into()).enumerate() {
                    let is_named = !library.is_platform(&member.class);
                    (usage.hint, usage.place) =
                        (names.get(at).filter(|_| is_named).cloned(), places.get(at).cloned());
                }
                usages.iter_mut().take(has_receiver.into()).for_each(|usage| usage.is_receiver = true);
            }
            Expression::StandIn { answers, .. } => {
                for (usage, (method, _)) in usages.iter_mut().zip(answers) {
                    // Each call of the method has to give the same object.
                    (usage.count, usage.hint) = (1, Some(property(&method.name) + "Result"));
                }
            }
            _ => {}
        }
        for (operand, usage) in operands.into_iter().zip(usages) {
            let later = std::mem::take(&mut self.usages[operand.0]);
            // The last use is nearest to what the test is about, so it gives the name.
            let hint = if later.is_receiver { None } else { later.hint.or(usage.hint) };
            let (count, is_receiver) =
                (later.count + usage.count + 1, later.is_receiver || usage.is_receiver);
            self.usages[operand.0] = Usage { count, hint, is_receiver, ..usage };
        }
    }

    pub fn term(&self, variable: Variable) -> &Term {
        &self.terms[variable.0]
    }

    pub fn set_term(&mut self, variable: Variable, term: Term) {
        self.terms[variable.0] = term;
    }

    pub fn push(&mut self, text: String) {
        self.lines.push(Line { text, check: None });
    }

    /// Writes the statements before `end`. The values in `kept` get names.
    pub fn write(&mut self, end: usize, kept: &BTreeSet<Variable>) {
        for at in (0..end).filter(|&at| self.script.statements[at].purpose != Purpose::Requirement) {
            self.statement(Variable(at), kept.contains(&Variable(at)));
        }
    }

    /// The expression of a statement that is not written yet. With `is_alone`, no other call is left inside it.
    pub fn last(&mut self, variable: Variable, is_alone: bool) -> Term {
        if is_alone {
            self.flush();
        }
        self.pending.clear();
        self.expression(variable)
    }

    fn statement(&mut self, variable: Variable, is_kept: bool) {
        let (statement, usage) = (self.script.statement(variable), self.usages[variable.0].clone());
        let operands = statement.expression.operands();
        let has_calls = operands.iter().any(|operand| self.pending.contains(operand));
        self.pending.retain(|waiting| !operands.contains(waiting));
        self.terms[variable.0] = self.expression(variable);
        let length = self.term(variable).text.len();
        let is_once = usage.count == 1 && !is_kept;
        let is_argument = matches!(self.script.statements[usage.user].purpose, Purpose::Call { .. });
        let (is_inline, is_ordered) = match &statement.expression {
            Expression::Null | Expression::Scalar(_) | Expression::Class(_) => (true, false),
            Expression::Text(_) => (length <= MAX_INLINE || usage.count <= 1, false),
            Expression::Apply(operation, _) if operation.action == Action::GetStatic => (true, false),
            Expression::Array { .. } => (is_once && length <= MAX_INLINE, has_calls),
            Expression::Apply(operation, _) => {
                let is_generic = self.is_generic(operation) && !self.is_erased;
                let user = &self.script.statements[usage.user].expression;
                let is_assigned = matches!(user, Expression::Apply(it, _) if it.action == Action::Put);
                let fits = if usage.is_receiver {
                    !is_argument && !is_assigned && length <= MAX_CHAIN
                } else {
                    length <= MAX_INLINE
                };
                (is_once && statement.purpose == Purpose::Input && !is_generic && fits, true)
            }
            Expression::Supply(_) => (false, true),
            _ => (false, has_calls || !operands.iter().all(|it| self.is_constant(*it))),
        };
        if is_inline {
            self.pending.extend(is_ordered.then_some(variable));
            return;
        }
        if is_ordered {
            self.flush();
        }
        if self.term(variable).ty.is_some() && (usage.count > 0 || is_kept) {
            self.declare(variable);
        } else if matches!(statement.expression, Expression::Apply(..) | Expression::Supply(_)) {
            self.push(format!("{};", self.term(variable).text));
        }
    }

    fn is_constant(&self, variable: Variable) -> bool {
        matches!(
            self.script.statement(variable).expression,
            Expression::Null | Expression::Scalar(_) | Expression::Text(_)
        )
    }

    fn flush(&mut self) {
        std::mem::take(&mut self.pending).into_iter().for_each(|variable| self.declare(variable));
    }

    fn declare(&mut self, variable: Variable) {
        let (Term { text, ty }, usage) = (self.term(variable).clone(), self.usages[variable.0].clone());
        let (statement, ty) = (self.script.statement(variable), ty.unwrap_or(JavaType::class(OBJECT)));
        let ty = if matches!(statement.expression, Expression::Collection { .. } | Expression::Map { .. }) {
            self.interface_for(ty, &usage)
        } else {
            ty
        };
        let is_made =
            matches!(&statement.expression, Expression::Apply(it, _) if it.action == Action::Construct);
        let is_result = usage.count == 0 && !is_made && matches!(statement.purpose, Purpose::Call { .. });
        let name = self
            .locals
            .fresh(&usage.hint.unwrap_or_else(|| if is_result { "result".into() } else { name_after(&ty) }));
        let spelt =
            if usage.count == 0 && !is_made { self.spelling.open(&ty) } else { self.spelling.ty(&ty) };
        // An array's initialiser needs no type where it is declared.
        let value =
            text.strip_prefix(&format!("new {spelt} ")).filter(|it| it.ends_with('}')).unwrap_or(&text);
        self.push(format!("{spelt} {name} = {value};"));
        for addition in self.additions(variable) {
            self.push(format!("{name}.{addition};"));
        }
        self.terms[variable.0] = Term::new(name, ty);
    }

    /// `List<E>` for an `ArrayList<E>`, unless its use needs more.
    fn interface_for(&self, ty: JavaType, usage: &Usage) -> JavaType {
        let ancestors = self.spelling.library.ancestors(&ty);
        let fits =
            |it: &JavaType| usage.place.as_ref().is_none_or(|place| self.spelling.is_subtype(it, place));
        let is_inside = usage.place.is_none();
        let usual = ["List", "Set", "Map", "Queue", "Deque"].map(|name| format!("java/util/{name}"));
        let found = usual
            .iter()
            .filter_map(|name| ancestors.iter().find(|it| it.class_name() == Some(name)))
            .find(|it| fits(it));
        let is_general =
            ty.class_name().is_some_and(|name| name.ends_with("ArrayList") || name.contains("Hash"));
        found
            .filter(|_| usage.count == 1 && !usage.is_receiver && (!is_inside || is_general))
            .cloned()
            .unwrap_or(ty)
    }

    /// The type that a statement's variable would have.
    pub fn declared(&self, variable: Variable) -> Option<JavaType> {
        let ty = self.script.statement(variable).ty.as_ref()?;
        Some(self.spelling.visible(&if self.is_erased { erasure(ty) } else { ty.clone() }))
    }

    fn expression(&mut self, variable: Variable) -> Term {
        let (spelling, ty) = (self.spelling, self.declared(variable));
        let diamond = if ty.as_ref().is_some_and(|ty| *ty != erasure(ty)) { "<>" } else { "" };
        let text = match &self.script.statement(variable).expression {
            Expression::Null => return Term { text: "null".into(), ty: None },
            Expression::Scalar(it) => {
                return Term::new(literal::scalar(*it), JavaType::Primitive(it.primitive()));
            }
            Expression::Text(units) => return Term::new(literal::text(units), JavaType::class(STRING)),
            Expression::Class(class) => format!("{}.class", spelling.ty(&erasure(class))),
            Expression::Array { component, items } => {
                let ty = JavaType::array(spelling.visible(&erasure(component)));
                let inner = format!("new {} ", spelling.ty(&erasure(component)));
                let item = |item: &Variable| match (
                    &self.script.statement(*item).expression,
                    &self.term(*item).text,
                ) {
                    (Expression::Scalar(it), _) if matches!(component, JavaType::Primitive(_)) => {
                        literal::element(*it)
                    }
                    (Expression::Array { .. }, text) => text.strip_prefix(&inner).unwrap_or(text).to_owned(),
                    _ => self.fitted(*item, component).text,
                };
                let items: Vec<String> = items.iter().map(item).collect();
                let is_blank =
                    items.iter().all(|it| ["0", "0L", "0.0", "0.0f", "false", "null"].contains(&it.as_str()));
                let text = match spelling.ty(&ty) {
                    spelt if is_blank && !(1..4).contains(&items.len()) => {
                        spelt.replacen("[]", &format!("[{}]", items.len()), 1)
                    }
                    spelt => format!("{spelt} {{{}}}", items.join(", ")),
                };
                return Term::new(format!("new {text}"), ty);
            }
            Expression::Collection { class, items } if self.is_listed(variable) => {
                let items: Vec<&str> = items.iter().map(|item| &*self.term(*item).text).collect();
                let list = format!("{}.asList({})", spelling.class("java/util/Arrays"), items.join(", "));
                format!("new {}{diamond}({list})", spelling.class(class))
            }
            Expression::Collection { class, .. } | Expression::Map { class, .. } => {
                format!("new {}{diamond}()", spelling.class(class))
            }
            Expression::StandIn { answers, .. } => self.stand_in(variable, answers),
            Expression::Apply(operation, operands) => return self.apply(variable, operation, operands),
            Expression::Supply(array) => {
                format!("{}.supply({})", spelling.class("pathcomb/Symbolic"), self.term(*array).text)
            }
        };
        Term { text, ty }
    }

    /// Whether a collection is made from a list of its items. One item might be taken for that list's own array.
    fn is_listed(&self, variable: Variable) -> bool {
        let Expression::Collection { class, items } = &self.script.statement(variable).expression else {
            return false;
        };
        let copies = self
            .spelling
            .library
            .class(class)
            .is_some_and(|it| it.method("<init>", "(Ljava/util/Collection;)V").is_some());
        // A heap that is built at once has another order.
        copies && items.len() > 1 && !class.contains("Priority")
    }

    /// The calls that fill a collection or a map once it has a name.
    fn additions(&self, variable: Variable) -> Vec<String> {
        let text = |item: &Variable| &self.term(*item).text;
        match &self.script.statement(variable).expression {
            Expression::Collection { items, .. } if !self.is_listed(variable) => {
                items.iter().map(|item| format!("add({})", text(item))).collect()
            }
            Expression::Map { entries, .. } => {
                entries.iter().map(|(key, value)| format!("put({}, {})", text(key), text(value))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A value for a place, with a cast if it was declared with too wide a type.
    pub fn fitted(&self, variable: Variable, place: &JavaType) -> Term {
        let term = self.term(variable);
        match &term.ty {
            Some(ty) if !self.spelling.is_convertible(ty, place) => self.cast(term, place),
            _ => term.clone(),
        }
    }

    pub fn cast(&self, term: &Term, ty: &JavaType) -> Term {
        let ty = self.spelling.visible(ty);
        let value = if term.text.starts_with('-') { term.primary() } else { term.text.clone() };
        Term::new(format!("({}) {value}", self.spelling.ty(&ty)), ty)
    }
}
