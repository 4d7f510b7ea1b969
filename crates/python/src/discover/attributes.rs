//! Which attributes of an instance may be assigned from outside.
//!
//! A finding may use only states that the public interface reaches, so each rule here errs towards no.

use super::facts::{Annotation, ClassId, Facts, FunctionId, ParameterId, is_dunder};
use super::syntax::{Definition, Expr};

/// An attribute that a case may set after construction.
pub enum Assignable<'f> {
    /// It holds another instance of the class.
    Link,
    /// It is plain data, and starts with this value.
    Data(&'f Expr),
}

/// The public attribute in which the class's constructor keeps this argument, if it does nothing else with it.
pub fn stored_as(facts: &Facts, class: ClassId, parameter: ParameterId) -> Option<String> {
    let (function, name) = (parameter.0, &facts.parameter(parameter).name);
    let attribute = if facts.functions[function].generated {
        let inspected =
            ["__post_init__", "__attrs_post_init__"].iter().any(|hook| facts.member(class, hook).is_some());
        facts.classes[class].unchecked_fields.iter().find(|field| *field == name && !inspected)?
    } else {
        let (body, receiver) = (facts.body(function)?, facts.receiver_name(function)?);
        let (attribute, _) = initial_values(body, receiver).find(|(_, value)| value.is_name(name))?;
        let used_once = body.expressions().filter(|expr| expr.is_name(name)).count() == 1;
        (used_once && body.short_name() == "__init__").then_some(attribute)?
    };
    // A subclass's constructor may have passed the argument on, and may look at the attribute afterwards.
    let mut constructors =
        [function].into_iter().chain(facts.constructor(class).filter(|&own| own != function));
    let untouched =
        constructors.all(|each| leaves_alone(facts, class, each, attribute, usize::from(each == function)));
    (untouched && is_open(facts, class, attribute)).then(|| attribute.to_owned())
}

/// Whether the constructor mentions the attribute no more than that often, and shows the instance to no other code.
fn leaves_alone(
    facts: &Facts,
    class: ClassId,
    constructor: FunctionId,
    attribute: &str,
    mentions: usize,
) -> bool {
    let (Some(body), Some(receiver)) = (facts.body(constructor), facts.receiver_name(constructor)) else {
        return facts.functions[constructor].generated;
    };
    let used: Vec<_> = body.expressions().filter_map(|expr| expr.attribute_of(receiver)).collect();
    used.iter().filter(|name| **name == attribute).count() <= mentions
        && used.iter().all(|name| facts.member(class, name).is_none())
        && body.expressions().filter(|expr| expr.is_name(receiver)).count() == used.len()
}

/// Whether assigning to the attribute is allowed, and runs no code.
fn is_open(facts: &Facts, class: ClassId, attribute: &str) -> bool {
    !attribute.starts_with('_')
        && facts.member(class, attribute).is_none()
        && !facts.classes[class].attributes.contains("__setattr__")
}

/// What the constructor always assigns to attributes.
fn initial_values<'f>(body: &'f Definition, receiver: &'f str) -> impl Iterator<Item = (&'f str, &'f Expr)> {
    let always = body.statements.iter().filter(|statement| !statement.nested);
    let assignments = always.flat_map(|statement| statement.assignments());
    assignments.filter_map(move |(place, value)| Some((place.attribute_of(receiver)?, value)))
}

/// The attributes that no argument of the constructor sets, but that a case may.
pub fn assignable(facts: &Facts, class: ClassId) -> Vec<(&str, Assignable<'_>)> {
    let Some(constructor) = facts.constructor(class) else { return Vec::new() };
    let (Some(body), Some(receiver)) = (facts.body(constructor), facts.receiver_name(constructor)) else {
        return Vec::new();
    };
    let members = facts.members(class);
    let only_data = members.iter().all(|(_, member)| is_dunder(&member.name));
    let managed = |attribute: &str| {
        let others = members.iter().filter(|(_, member)| member.function != constructor);
        others.filter_map(|(_, member)| facts.body(member.function)).any(|method| manages(method, attribute))
    };
    let mut found = Vec::new();
    for (attribute, value) in initial_values(body, receiver) {
        let set_once =
            body.places().filter(|place| place.attribute_of(receiver) == Some(attribute)).count() == 1;
        if !set_once || !is_open(facts, class, attribute) || managed(attribute) {
            continue;
        }
        if *value == Expr::None && is_link(facts, class, body, attribute) {
            found.push((attribute, Assignable::Link));
        } else if only_data && value.is_scalar() {
            found.push((attribute, Assignable::Data(value)));
        }
    }
    found
}

fn manages(method: &Definition, attribute: &str) -> bool {
    method.places().any(|place| matches!(place, Expr::Attribute(_, name) if name == attribute))
}

/// Whether the attribute is declared, assigned or used as another instance of the class.
fn is_link(facts: &Facts, class: ClassId, constructor: &Definition, attribute: &str) -> bool {
    let class_name = facts.classes[class].name.rsplit('.').next().unwrap_or_default();
    let is_attribute = |expr: &Expr| matches!(expr, Expr::Attribute(_, name) if name == attribute);

    let mut fields = facts.lineage(class).flat_map(|base| &facts.classes[base].fields);
    if let Some(field) = fields.find(|field| field.name == attribute) {
        let is_own = |each: &&Annotation| facts.annotated_class(each, Some(class)) == Some(class);
        return facts.alternatives(&field.annotation).iter().any(is_own);
    }
    let declaring =
        constructor.statements.iter().find(|statement| statement.targets.iter().any(is_attribute));
    if let Some(annotation) = declaring.and_then(|statement| statement.annotation.as_ref()) {
        return names_class(annotation, class_name);
    }

    let constructs =
        |value: &Expr| matches!(value, Expr::Call(callee, ..) if callee.last_name() == Some(class_name));
    let siblings: Vec<_> = constructor.places().filter_map(Expr::last_name).collect();
    let bodies = facts.definitions.iter().map(|definition| (definition.short_name(), &definition.statements));
    let scripts = facts.doctests.iter().chain([&facts.statements]).map(|statements| ("", statements));
    bodies.chain(scripts).any(|(function, statements)| {
        let assignments: Vec<_> = statements.iter().flat_map(|statement| statement.assignments()).collect();
        let holds_instance = |value: &Expr| {
            constructs(value)
                || assignments.iter().any(|(place, assigned)| *place == value && constructs(assigned))
        };
        let assigned = assignments.iter().any(|&(place, value)| {
            let steps_along =
                matches!(value, Expr::Attribute(base, name) if name == attribute && **base == *place);
            steps_along || (is_attribute(place) && holds_instance(value))
        });
        assigned
            || statements.iter().flat_map(|statement| statement.expressions()).any(|expr| match expr {
                Expr::Attribute(base, name) => is_attribute(base) && siblings.contains(&name.as_str()),
                // A function that recurses into the attribute, or a method that is called on it in turn.
                Expr::Call(callee, arguments, _) if callee.last_name() == Some(function) => {
                    arguments.iter().chain(callee.children()).any(is_attribute)
                }
                _ => false,
            })
    })
}

/// Whether the annotation is the class, or a union with it.
fn names_class(annotation: &Expr, class_name: &str) -> bool {
    match annotation {
        Expr::Text(text) => {
            let outer = text.replace("Optional[", "").replace("Union[", "");
            let mut parts = outer.split(['|', ',']).filter_map(|part| part.split(['[', ']']).next());
            parts.any(|part| [class_name, "Self"].contains(&part.trim()))
        }
        Expr::Subscript(generic, inner) if matches!(generic.last_name(), Some("Optional" | "Union")) => {
            names_class(inner, class_name)
        }
        Expr::Subscript(generic, _) => names_class(generic, class_name),
        Expr::Operation(_, parts) | Expr::Display(_, parts) => {
            parts.iter().any(|part| names_class(part, class_name))
        }
        _ => annotation.last_name().is_some_and(|name| [class_name, "Self"].contains(&name)),
    }
}
