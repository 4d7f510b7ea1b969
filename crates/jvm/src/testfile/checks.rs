//! Assertions for what was seen of a value.

use std::collections::BTreeSet;

use pathcomb_jvm_class::{JavaType, Primitive};
use pathcomb_jvm_script::{Scalar, Variable};

use super::body::{Body, Line, Term};
use super::locals::{name_after, property};
use super::{call, literal};
use crate::discover::{OBJECT, erasure};
use crate::replay::seen::{Container, Seen};
use crate::replay::views::{View, Views};

/// How many items of a container are looked into, if they cannot be listed.
const OPENED_ITEMS: usize = 4;
/// How many views of an object inside another are asserted.
const INNER_VIEWS: usize = 3;
const SHOWN_UNITS: usize = 60;

pub struct Checker<'a, 'b> {
    pub body: &'a mut Body<'b>,
    pub views: &'a Views<'a>,
    /// The checks that have failed.
    pub banned: &'a BTreeSet<String>,
    /// The script's values that the assertions name.
    pub used: BTreeSet<Variable>,
    /// How many more assertions are welcome.
    pub budget: usize,
}

impl Checker<'_, '_> {
    pub fn add(&mut self, key: &str, text: String) -> bool {
        let is_added = self.budget > 0 && !self.banned.contains(key);
        if is_added {
            self.budget -= 1;
            self.body.lines.push(Line { text, check: Some(key.to_owned()) });
        }
        is_added
    }

    /// `key` is the way from a root to the value, with a `/` for each step.
    pub fn check(&mut self, key: &str, actual: &Term, seen: &Seen) {
        let (text, count) = (&actual.text, self.body.lines.len());
        let is_primitive = matches!(actual.ty, Some(JavaType::Primitive(_)));
        let assertion = match (seen, seen.scalar()) {
            (Seen::Unknown, _) => return,
            (Seen::Null, _) => Some(format!("assertNull({text});")),
            (Seen::Same(_), _) => self.constant(seen).map(|it| format!("assertSame({it}, {text});")),
            (_, Some(Scalar::Whole(Primitive::Boolean, truth))) if is_a(actual, Primitive::Boolean) => {
                Some(format!("assert{}({text});", if truth == 0 { "False" } else { "True" }))
            }
            (_, Some(scalar @ Scalar::Double(number))) if is_a(actual, Primitive::Double) => {
                let delta =
                    literal::tolerance(&[number]).map(|delta| format!(", {delta}")).unwrap_or_default();
                Some(format!("assertEquals({}, {text}{delta});", literal::scalar(scalar)))
            }
            (
                Seen::Items { kind: Container::Array(_) | Container::Bag, .. }
                | Seen::Items { length: 0, .. },
                _,
            ) => None,
            _ => self.constant(seen).map(|expected| format!("assertEquals({expected}, {text});")),
        };
        if assertion.is_some_and(|assertion| self.add(key, assertion)) {
            return;
        }
        match seen {
            Seen::Text { length, start } if *length > start.len() => {
                let text = self.seen_as(actual, &JavaType::class("java/lang/String")).primary();
                let start = literal::text(&start[..start.len().min(SHOWN_UNITS)]);
                self.add(&format!("{key} length"), format!("assertEquals({length}, {text}.length());"));
                self.add(&format!("{key} start"), format!("assertTrue({text}.startsWith({start}));"));
            }
            Seen::Enum { name, .. } if !self.banned.contains(key) => {
                let member = self.seen_as(actual, &JavaType::class("java/lang/Enum")).primary();
                self.add(key, format!("assertEquals({}, {member}.name());", literal::quoted(name)));
            }
            Seen::Items { kind: Container::Array(ty), length, items } => {
                self.array(key, actual, ty, *length, items)
            }
            Seen::Items { kind, length, items } => self.collection(key, actual, kind, *length, items),
            Seen::Map { size, entries } => self.map(key, actual, *size, entries),
            Seen::Object { class, views } => self.object(key, actual, class, views),
            _ => {}
        }
        // That a variable which was there before is not null says nothing.
        let is_telling = key.contains('/') || key == super::test::RESULT;
        if self.body.lines.len() == count && !is_primitive && is_telling && *seen != Seen::Null {
            self.add(&format!("{key} present"), format!("assertNotNull({text});"));
        }
    }

    /// An expression that equals the value.
    pub fn constant(&mut self, seen: &Seen) -> Option<String> {
        let (spelling, library) = (self.body.spelling, self.body.spelling.library);
        Some(match seen {
            Seen::Null => "null".to_owned(),
            Seen::Scalar(..) => literal::scalar(seen.scalar()?),
            Seen::Text { length, start } if *length == start.len() => literal::text(start),
            Seen::Enum { class, name } if library.can_name(&JavaType::class(class)) => {
                format!("{}.{name}", spelling.class(class))
            }
            Seen::Class(ty) if library.can_name(ty) => format!("{}.class", spelling.ty(ty)),
            Seen::Same(variable) => {
                self.used.insert(*variable);
                Some(self.body.term(*variable).text.clone()).filter(|text| !text.is_empty())?
            }
            Seen::Items { kind: kind @ (Container::List | Container::Set), length, items }
                if items.len() == *length =>
            {
                let (listed, is_set) = (self.constants(items)?, *kind == Container::Set);
                let helper = |class| spelling.class(&format!("java/util/{class}"));
                match (length, is_set) {
                    (0, _) => {
                        format!("{}.empty{}()", helper("Collections"), if is_set { "Set" } else { "List" })
                    }
                    (1, _) => format!(
                        "{}.singleton{}({listed})",
                        helper("Collections"),
                        if is_set { "" } else { "List" }
                    ),
                    (_, false) => format!("{}.asList({listed})", helper("Arrays")),
                    (_, true) => {
                        format!("new {}<>({}.asList({listed}))", helper("HashSet"), helper("Arrays"))
                    }
                }
            }
            Seen::Object { class, views } => match (&**class, &views[..]) {
                ("java/util/Optional", [Seen::Scalar(_, 0), _]) => {
                    format!("{}.empty()", spelling.class(class))
                }
                ("java/util/Optional", [_, value]) => {
                    let value = self.constant(value)?;
                    format!("{}.of({value})", spelling.class(class))
                }
                ("java/math/BigInteger" | "java/math/BigDecimal", [digits]) => {
                    let digits = self.constant(digits)?;
                    format!("new {}({digits})", spelling.class(class))
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn constants(&mut self, items: &[Seen]) -> Option<String> {
        Some(items.iter().map(|item| self.constant(item)).collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// The braces of an array with these items.
    fn initialiser(&mut self, component: &JavaType, items: &[Seen]) -> Option<String> {
        let item = |item: &Seen| match (component, item) {
            (JavaType::Primitive(_), _) => item.scalar().map(literal::element),
            (_, Seen::Items { kind: Container::Array(ty @ JavaType::Array(inner)), length, items }) => {
                let braces = self.initialiser(inner, items).filter(|_| items.len() == *length)?;
                let spelt = self.body.spelling.ty(&self.body.spelling.visible(ty));
                Some(if ty == component { braces } else { format!("new {spelt} {braces}") })
            }
            _ => self.constant(item),
        };
        Some(format!("{{{}}}", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(", ")))
    }

    fn array(&mut self, key: &str, actual: &Term, ty: &JavaType, length: usize, items: &[Seen]) {
        let ty = &self.body.spelling.visible(ty);
        let JavaType::Array(component) = ty else { return };
        let is_array = matches!(actual.ty, Some(JavaType::Array(_)));
        let array = if is_array { actual.clone() } else { self.seen_as(actual, ty) };
        if let Some(braces) = self.initialiser(component, items).filter(|_| items.len() == length) {
            let doubles = items
                .iter()
                .filter_map(|it| if let Some(Scalar::Double(it)) = it.scalar() { Some(it) } else { None });
            let delta = literal::tolerance(&doubles.collect::<Vec<_>>())
                .filter(|_| matches!(**component, JavaType::Primitive(_)));
            let (spelt, delta) =
                (self.body.spelling.ty(ty), delta.map(|it| format!(", {it}")).unwrap_or_default());
            if self.add(key, format!("assertArrayEquals(new {spelt} {braces}, {}{delta});", array.text)) {
                return;
            }
        }
        self.add(&format!("{key} length"), format!("assertEquals({length}, {}.length);", array.primary()));
        let component = if let Some(JavaType::Array(declared)) = &array.ty { declared } else { component };
        for (at, item) in items.iter().enumerate().take(OPENED_ITEMS) {
            self.check(
                &format!("{key}/{at}"),
                &Term::new(format!("{}[{at}]", array.primary()), (**component).clone()),
                item,
            );
        }
    }

    /// Asserts the size, and gives the value as one of the interface, with the type of its last argument.
    fn sized(&mut self, key: &str, actual: &Term, interface: &str, size: usize) -> (String, JavaType) {
        let container = self.seen_as(actual, &JavaType::class(interface));
        let text = container.primary();
        let assertion = match size {
            0 => format!("assertTrue({text}.isEmpty());"),
            _ => format!("assertEquals({size}, {text}.size());"),
        };
        self.add(&format!("{key} size"), assertion);
        let ancestors = container.ty.map(|ty| self.body.spelling.library.ancestors(&ty)).unwrap_or_default();
        let item = ancestors.iter().find_map(|ty| match ty {
            JavaType::Class(name, arguments) if &**name == interface => arguments.last().cloned(),
            _ => None,
        });
        (text, item.unwrap_or(JavaType::class(OBJECT)))
    }

    fn collection(&mut self, key: &str, actual: &Term, kind: &Container, length: usize, items: &[Seen]) {
        let interface =
            if *kind == Container::List && length > 0 { "java/util/List" } else { "java/util/Collection" };
        if *kind == Container::Bag
            && length > 0
            && items.len() == length
            && let Some(listed) = self.constants(items)
        {
            let bag = self.seen_as(actual, &JavaType::class(interface)).primary();
            if self.add(key, format!("assertArrayEquals(new Object[] {{{listed}}}, {bag}.toArray());")) {
                return;
            }
        }
        let (text, ty) = self.sized(key, actual, interface, length);
        for (at, item) in items.iter().enumerate().take(OPENED_ITEMS) {
            let step = match kind {
                Container::List => format!("get({at})"),
                _ if length == 1 => "iterator().next()".to_owned(),
                _ => return,
            };
            self.check(&format!("{key}/{at}"), &Term::new(format!("{text}.{step}"), ty.clone()), item);
        }
    }

    fn map(&mut self, key: &str, actual: &Term, size: usize, entries: &[(Seen, Seen)]) {
        let (text, ty) = self.sized(key, actual, "java/util/Map", size);
        for (at, (name, value)) in entries.iter().enumerate().take(2 * OPENED_ITEMS) {
            if let Some(name) = self.constant(name) {
                self.check(
                    &format!("{key}/{at}"),
                    &Term::new(format!("{text}.get({name})"), ty.clone()),
                    value,
                );
            }
        }
    }

    fn object(&mut self, key: &str, actual: &Term, class: &str, values: &[Seen]) {
        let (spelling, library) = (self.body.spelling, self.body.spelling.library);
        let (views, declared) =
            (self.views.of(class, false), actual.ty.clone().unwrap_or(JavaType::class(OBJECT)));
        let is_platform = library.is_platform(class);
        let real = match views.first().filter(|_| is_platform) {
            Some(view) if &*view.member.name == "toString" => declared.clone(),
            Some(view) => JavaType::class(&view.member.class),
            None if is_platform => return,
            None => spelling.visible(&JavaType::class(class)),
        };
        let mut object = actual.clone();
        if is_platform {
            object = self.seen_as(actual, &real);
        } else if !spelling.is_subtype(&declared, &real) && spelling.is_subtype(&real, &declared) {
            let assertion = format!("assertInstanceOf({}.class, {});", spelling.ty(&real), actual.text);
            let is_opened = values.iter().any(|value| *value != Seen::Unknown) && self.budget > 1;
            let name = if is_opened { self.body.locals.fresh(&name_after(&real)) } else { String::new() };
            let declaration =
                if is_opened { format!("{} {name} = ", spelling.open(&real)) } else { String::new() };
            if self.add(&format!("{key} class"), declaration + &assertion) {
                object = Term::new(name, real);
            }
        }
        self.members(key, &object, &views, values);
    }

    /// `owner` is an object, or the name of a class for its static members.
    pub fn members(&mut self, key: &str, owner: &Term, views: &[View], values: &[Seen]) {
        let most = if key.contains('/') { INNER_VIEWS } else { usize::MAX };
        for (view, value) in views.iter().zip(values).filter(|(_, value)| **value != Seen::Unknown).take(most)
        {
            let Some(ty) = owner.ty.as_ref().and_then(|owner| self.type_of(owner, view)) else { continue };
            let (name, count) = (&view.member.name, self.body.lines.len());
            let text = format!("{}.{name}{}", owner.primary(), if view.is_field() { "" } else { "()" });
            self.check(&format!("{key}/{}", property(name)), &Term::new(text, ty), value);
            if self.body.lines.len() > count {
                self.body.throws =
                    self.body.throws.max(call::throws(self.body.spelling.library, &view.member));
            }
        }
    }

    /// What a view gives through a type. None if that type lacks it.
    fn type_of(&self, owner: &JavaType, view: &View) -> Option<JavaType> {
        let (spelling, library) = (self.body.spelling, self.body.spelling.library);
        let name = &view.member.name;
        library.ancestors(owner).iter().chain([&JavaType::class(OBJECT)]).find_map(|ancestor| {
            let class = library.class_of(ancestor)?;
            let members = if view.is_field() { &class.fields } else { &class.methods };
            let takes_nothing = |descriptor: &str| view.is_field() || descriptor.starts_with("()");
            let member = members.iter().find(|it| {
                it.member.name == *name && takes_nothing(&it.member.descriptor) && library.can_use(&class, it)
            })?;
            let erased = View { member: member.member.clone() }.ty()?;
            let generic =
                if view.is_field() { class.type_of(member) } else { class.signature_of(member)?.result };
            let resolved = generic
                .filter(|_| !spelling.is_raw(ancestor))
                .map(|it| it.resolve(&library.scope(&class, ancestor)));
            Some(spelling.visible(&resolved.filter(|ty| spelling.is_subtype(ty, &erased)).unwrap_or(erased)))
        })
    }

    /// The value, cast if its declared type does not have the members of this one.
    fn seen_as(&self, actual: &Term, ty: &JavaType) -> Term {
        match &actual.ty {
            Some(declared) if self.body.spelling.is_subtype(declared, ty) => actual.clone(),
            _ => Term::new(format!("({}) {}", self.body.spelling.open(ty), actual.text), erasure(ty)),
        }
    }
}

fn is_a(term: &Term, primitive: Primitive) -> bool {
    term.ty.as_ref().and_then(JavaType::unboxed) == Some(primitive)
}
