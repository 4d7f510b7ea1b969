//! Uses of members, written so that the compiler picks the member that ran.

use pathcomb_jvm_class::{Access, JavaType, Member, Signature};
use pathcomb_jvm_script::{Action, Operation, Variable};

use super::body::{Body, Term, Throws};
use super::locals::simple_name;
use crate::discover::{Generic, Library, Method, erasure};

pub fn throws(library: &Library, member: &Member) -> Throws {
    let Some(method) = library.method(member) else { return Throws::Nothing };
    let classes = method
        .attribute("Exceptions")
        .and_then(|mut table| table.list(|table| method.class.pool.class(table.u16()?).cloned()).ok());
    let width = |class: &str| {
        let is = |kind| library.is_subclass(class, kind);
        if is("java/lang/RuntimeException") || is("java/lang/Error") {
            Throws::Nothing
        } else if is("java/lang/Exception") {
            Throws::Exception
        } else {
            Throws::Throwable
        }
    };
    classes.iter().flatten().map(|class| width(class)).max().unwrap_or_default()
}

impl Body<'_> {
    /// Whether the compiler infers the type of its result from where that goes.
    pub fn is_generic(&self, operation: &Operation) -> bool {
        let Some(method) = self.spelling.library.method(&operation.member) else { return false };
        let signature = method.class.signature_of(&method).unwrap_or_default();
        let is_own = |part: &Generic| matches!(part, Generic::Variable(name) if signature.variables.iter().any(|it| it.name == *name));
        match operation.action {
            Action::Construct => !method.class.signature.variables.is_empty(),
            _ => signature.result.as_ref().is_some_and(|result| result.has_part(&is_own)),
        }
    }

    pub(super) fn apply(&mut self, variable: Variable, operation: &Operation, operands: &[Variable]) -> Term {
        let (spelling, member, ty) = (self.spelling, &operation.member, self.declared(variable));
        self.throws = self.throws.max(throws(spelling.library, member));
        let is_inner = operation.action == Action::Construct
            && spelling.library.class(&member.class).is_some_and(|class| class.is_inner());
        let owner = match (operation.action, operands.first()) {
            (Action::Call | Action::Get | Action::Put, Some(receiver)) => {
                self.receiver(*receiver, &member.class)
            }
            (_, Some(outer)) if is_inner => self.term(*outer).primary(),
            _ => spelling.class(&member.class),
        };
        let text = match operation.action {
            Action::Get | Action::GetStatic => format!("{owner}.{}", member.name),
            Action::Put | Action::PutStatic => {
                let place = JavaType::parse(&member.descriptor).ok();
                let value = operands.last().zip(place).map(|(value, place)| self.fitted(*value, &place));
                format!("{owner}.{} = {}", member.name, value.unwrap_or_default().text)
            }
            Action::Construct => {
                let diamond = if ty.as_ref().is_some_and(|ty| *ty != erasure(ty)) { "<>" } else { "" };
                let arguments = self.arguments(member, operands, is_inner.into());
                match is_inner {
                    true => format!("{owner}.new {}{diamond}({arguments})", simple_name(&member.class)),
                    false => format!("new {owner}{diamond}({arguments})"),
                }
            }
            Action::CallStatic => format!("{owner}.{}({})", member.name, self.arguments(member, operands, 0)),
            Action::Call => {
                format!(
                    "{owner}.{}({})",
                    member.name,
                    self.arguments(member, operands.get(1..).unwrap_or_default(), 0)
                )
            }
        };
        // Through a raw type, a method gives the erasure of its result.
        let through_raw = matches!(operation.action, Action::Call | Action::Get)
            && operands
                .first()
                .and_then(|it| self.term(*it).ty.as_ref())
                .is_some_and(|it| spelling.is_raw(it));
        let erased = operation.result().filter(|_| through_raw || self.is_erased);
        Term { text, ty: erased.map(|ty| spelling.visible(&ty)).or(ty) }
    }

    fn receiver(&self, variable: Variable, class: &str) -> String {
        let term = self.fitted(variable, &JavaType::class(class));
        self.boxed(&term).unwrap_or(term).primary()
    }

    fn boxed(&self, term: &Term) -> Option<Term> {
        let Some(JavaType::Primitive(primitive)) = term.ty else { return None };
        let class = primitive.box_class();
        Some(Term::new(
            format!("{}.valueOf({})", self.spelling.class(class), term.text),
            JavaType::class(class),
        ))
    }

    /// The first `hidden` of them are not written.
    fn arguments(&self, member: &Member, operands: &[Variable], hidden: usize) -> String {
        let (spelling, library) = (self.spelling, self.spelling.library);
        let places = Signature::parse(&member.descriptor).map(|it| it.parameters).unwrap_or_default();
        let mut terms: Vec<Term> =
            operands.iter().zip(&places).map(|(it, place)| self.fitted(*it, place)).collect();
        let method = library.method(member);
        let generics =
            method.as_ref().and_then(|it| it.class.signature_of(it)).unwrap_or_default().parameters;
        let is_variadic = method.is_some_and(|method| method.access.has(Access::VARARGS));
        let rivals = self.rivals(member, &places);
        for at in hidden..terms.len() {
            let (place, is_primitive) = (&places[at], matches!(places[at], JavaType::Primitive(_)));
            let is_contested = |terms: &[Term]| {
                self.is_erased
                    || rivals.iter().any(|rival| rival[at] != *place && self.contests(rival, &places, terms))
            };
            if !is_primitive
                && is_contested(&terms)
                && let Some(boxed) = self.boxed(&terms[at])
            {
                terms[at] = boxed;
            }
            let is_spread = is_variadic && at + 1 == places.len() && terms[at].ty.is_none();
            if terms[at].ty.as_ref().map(erasure).as_ref() == Some(place)
                || !is_spread && !is_contested(&terms)
            {
                continue;
            }
            let wanted = match &terms[at].ty {
                _ if self.is_erased => Some(place.clone()),
                None => self
                    .declared(operands[at])
                    .filter(|ty| spelling.is_subtype(ty, place))
                    .or(Some(place.clone())),
                // The erasure of a variable would not fit what the variable stands for.
                Some(_) if matches!(generics.get(at), Some(Generic::Variable(_))) => None,
                Some(ty) => {
                    let is_it =
                        |it: &JavaType| it.class_name().is_some() && it.class_name() == place.class_name();
                    library.ancestors(ty).into_iter().find(is_it).or(Some(place.clone()))
                }
            };
            if let Some(wanted) = wanted {
                terms[at] = self.cast(&terms[at], &wanted);
            }
        }
        terms.iter().skip(hidden).map(|term| &*term.text).collect::<Vec<_>>().join(", ")
    }

    /// The parameters of the overloads that take as many arguments.
    fn rivals(&self, member: &Member, places: &[JavaType]) -> Vec<Vec<JavaType>> {
        let library = self.spelling.library;
        let lineage = library.lineage(&member.class);
        let classes = lineage.iter().take(if member.is_constructor() { 1 } else { usize::MAX });
        let methods = classes
            .flat_map(Method::all_of)
            .filter(|it| it.member.name == member.name && library.can_use(&it.class, it));
        let parameters =
            methods.filter_map(|it| Some(Signature::parse(&it.member.descriptor).ok()?.parameters));
        parameters.filter(|rival| rival.len() == places.len() && rival != places).collect()
    }

    /// Whether the compiler might choose the rival, or find the call ambiguous.
    fn contests(&self, rival: &[JavaType], places: &[JavaType], terms: &[Term]) -> bool {
        let spelling = self.spelling;
        let takes = |places: &[JavaType], may_box: bool| {
            terms.iter().zip(places).all(|(term, place)| match &term.ty {
                None => !matches!(place, JavaType::Primitive(_)),
                Some(ty) => spelling.is_subtype(ty, place) || may_box && spelling.is_convertible(ty, place),
            })
        };
        let is_more_specific = places.iter().zip(rival).all(|(own, other)| spelling.is_subtype(own, other));
        // Overloads that need no boxing are looked at first.
        match takes(places, false) {
            true => takes(rival, false) && !is_more_specific,
            false => takes(rival, false) || takes(rival, true) && !is_more_specific,
        }
    }
}
