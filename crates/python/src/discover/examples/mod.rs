//! Follows doctests and other code with literal arguments, to find seeds and likely types.

mod expressions;
mod invocations;

use std::collections::{BTreeSet, HashMap};

use pathcomb_model::{Call, Case, Path, Shape, ShapeId, Value};

use super::Builder;
use super::facts::{ClassId, FunctionId, MemberKind};
use super::syntax::{Expr, Statement, StatementKind};

const MOST_CALLS: usize = 24;
const MOST_ITEMS: usize = 64;
const LARGEST_VALUE: usize = 1000;

/// What is known about the value of an expression.
#[derive(Clone)]
enum Known {
    Plain(Value),
    /// What the call with this index returned, and its class.
    Result(usize, Option<ClassId>),
    /// Some instance that a case cannot make again.
    Instance(ClassId),
    Class(ClassId),
    Module,
    Nothing,
}

/// A run through some statements.
pub struct Script<'b, 'f> {
    builder: &'b mut Builder<'f>,
    /// The function whose body this is.
    function: Option<FunctionId>,
    variables: HashMap<String, Known>,
    calls: Vec<Call>,
}

impl<'f> Builder<'f> {
    /// Every call that the examples make, each as a case with the calls that prepare it.
    pub fn examples(&mut self) -> Vec<Case> {
        let facts = self.facts;
        let mut cases = self.marked_examples();
        for statements in &facts.doctests {
            cases.extend(Script::new(self, None).run(statements));
        }
        cases.extend(Script::new(self, None).run(&facts.statements));
        for function in (0..facts.functions.len()).filter(|&function| facts.functions[function].local) {
            if let Some(body) = facts.body(function) {
                let mut script = Script::new(self, Some(function));
                script.variables.extend(body.parameters.iter().map(|name| (name.clone(), Known::Nothing)));
                if let (Some(receiver), Some(owner)) =
                    (facts.receiver_name(function), facts.functions[function].owner)
                {
                    let known = if receiver == "cls" { Known::Class(owner) } else { Known::Instance(owner) };
                    script.variables.insert(receiver.to_owned(), known);
                }
                cases.extend(script.run(&body.statements));
            }
        }
        cases
    }

    /// From the values in `@symbolic` and `@concrete`.
    fn marked_examples(&mut self) -> Vec<Case> {
        let facts = self.facts;
        let mut cases = Vec::new();
        for (name, function) in facts.global_functions() {
            let parameters = &facts.functions[function].parameters;
            if parameters.iter().any(|parameter| parameter.symbolic.is_some()) {
                let named = parameters.iter().map(|parameter| {
                    let marked = parameter.concrete.as_ref().or(parameter.symbolic.as_ref());
                    (
                        Some(parameter.name.clone()),
                        marked.map_or(Expr::Int("0".into()), |marked| marked.value.clone()),
                    )
                });
                let mut script = Script::new(self, None);
                script.evaluate(&Expr::Call(
                    Box::new(Expr::Name(name.expression)),
                    Vec::new(),
                    named.collect(),
                ));
                cases.extend(script.run(&[]));
            }
        }
        cases
    }

    /// The value as the shape's own constant, or as a float, where the shape wants it so.
    fn fitted(&self, value: Value, shape: ShapeId) -> Value {
        let alternatives = self.tables.alternatives(shape);
        let allows = |wanted: Shape| alternatives.iter().any(|&each| *self.tables.get(each) == wanted);
        match (self.literal_constants.get(&value), &value, self.tables.get(shape)) {
            (Some(&constant), ..) if allows(Shape::Constant(constant)) => Value::Constant(constant),
            (_, Value::Int(number), _) if allows(Shape::Float) && !allows(Shape::Int) => {
                i32::try_from(number).map_or(value.clone(), |number| Value::float(number.into()))
            }
            (_, Value::Collection(ty, items), Shape::Collection { element, .. }) => {
                Value::Collection(*ty, items.iter().map(|item| self.fitted(item.clone(), *element)).collect())
            }
            _ => value,
        }
    }
}

impl<'b, 'f> Script<'b, 'f> {
    pub fn new(builder: &'b mut Builder<'f>, function: Option<FunctionId>) -> Script<'b, 'f> {
        Script { builder, function, variables: HashMap::new(), calls: Vec::new() }
    }

    fn run(mut self, statements: &[Statement]) -> Vec<Case> {
        let mut cases = Vec::new();
        let mut recorded = 0;
        for statement in statements.iter().map(Some).chain([None]) {
            // A case is taken at once, because later statements may change the arguments of its calls.
            cases.extend((recorded..self.calls.len()).filter_map(|last| self.case(last)));
            recorded = self.calls.len();
            statement.inspect(|statement| self.statement(statement));
        }
        cases
    }

    /// The call, after the earlier ones that made or changed the objects that it uses.
    fn case(&self, last: usize) -> Option<Case> {
        let mut used = aliases(&self.calls[last]);
        let mut kept = BTreeSet::from([last]);
        let is_needed = |index: usize, used: &BTreeSet<Path>| {
            let call = &self.calls[index];
            let changes = self.builder.tables.callable(call.callee).changes_state;
            used.contains(&Path::result(call.id)) || (changes && !aliases(call).is_disjoint(used))
        };
        while let Some(index) =
            (0..last).rev().find(|index| !kept.contains(index) && is_needed(*index, &used))
        {
            kept.insert(index);
            used.extend(aliases(&self.calls[index]));
            if kept.len() > MOST_CALLS {
                return None;
            }
        }
        Some(Case { calls: kept.into_iter().map(|index| self.calls[index].clone()).collect() })
    }

    fn statement(&mut self, statement: &Statement) {
        if statement.kind == StatementKind::Assign {
            let assignments = statement.assignments();
            let values: Vec<_> = assignments.iter().map(|(_, value)| self.evaluate(value)).collect();
            assignments.into_iter().zip(values).for_each(|((place, _), value)| self.assign(place, value));
            return;
        }
        let value = self.evaluate(&statement.value);
        for target in &statement.targets {
            match (statement.kind, target, &value) {
                (StatementKind::Loop, _, Known::Plain(Value::Collection(_, items))) if !items.is_empty() => {
                    self.assign(target, Known::Plain(items[0].clone()));
                }
                (StatementKind::Delete, Expr::Subscript(object, key), _) => {
                    let operands = vec![self.evaluate(object), self.evaluate(key)];
                    self.operator("__delitem__", operands);
                }
                (StatementKind::Loop | StatementKind::Augment, Expr::Name(_) | Expr::Display(..), _) => {
                    self.assign(target, Known::Nothing);
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, place: &Expr, value: Known) {
        match place {
            Expr::Name(name) => {
                // An object with a name gets a call of its own, so that later calls can share it.
                let value = match value {
                    Known::Plain(Value::Object(maker, arguments)) => self.record(maker, arguments),
                    // Variables that hold each other can double a value with every statement.
                    Known::Plain(value) if size(&value) > LARGEST_VALUE => Known::Nothing,
                    other => other,
                };
                self.variables.insert(name.clone(), value);
            }
            Expr::Display(_, places) => {
                for (index, place) in places.iter().enumerate() {
                    let item = match &value {
                        Known::Plain(Value::Collection(_, items)) => items.get(index).cloned(),
                        _ => None,
                    };
                    self.assign(place, item.map_or(Known::Nothing, Known::Plain));
                }
            }
            Expr::Subscript(object, key) => {
                let operands = vec![self.evaluate(object), self.evaluate(key), value];
                let entry = self.argument(&operands[1]).zip(self.argument(&operands[2]));
                match (object.name().and_then(|name| self.variables.get_mut(name)), entry) {
                    (Some(Known::Plain(Value::Map(_, entries))), Some(entry)) => {
                        entries.retain(|(key, _)| *key != entry.0);
                        entries.push(entry);
                    }
                    _ => drop(self.operator("__setitem__", operands)),
                }
            }
            Expr::Attribute(object, name) => {
                let receiver = self.evaluate(object);
                match self.member(&receiver, name, MemberKind::Setter) {
                    Some(setter) => drop(self.invoke(setter, vec![receiver, value], Vec::new())),
                    None => drop(self.link(place, &value)),
                }
            }
            _ => {}
        }
    }

    /// Turns an assignment such as `root.left.right = node` into an argument of the constructor.
    fn link(&mut self, place: &Expr, value: &Known) -> Option<()> {
        let (mut route, mut root) = (Vec::new(), place);
        while let Expr::Attribute(object, name) = root {
            route.push(name);
            root = object;
        }
        let &Known::Result(index, _) = self.variables.get(root.name()?)? else { return None };
        let value = match value {
            // An object that was made later cannot be referred to, so it is copied.
            Known::Result(later, _) if *later >= index => {
                let call = &self.calls[*later];
                (*later > index && aliases(call).is_empty())
                    .then(|| Value::Object(call.callee, call.arguments.clone()))?
            }
            other => self
                .argument(other)
                .filter(|value| !has_alias(value) || matches!(other, Known::Result(..)))?,
        };
        let (mut maker, mut arguments) = (self.calls[index].callee, &mut self.calls[index].arguments);
        loop {
            let attribute = route.pop();
            let parameters = &self.builder.tables.callable(maker).parameters;
            let argument =
                &mut arguments[parameters.iter().position(|each| each.stored_as.as_ref() == attribute)?];
            match argument {
                _ if route.is_empty() => {
                    *argument = value;
                    return Some(());
                }
                Value::Object(inner, inner_arguments) => (maker, arguments) = (*inner, inner_arguments),
                _ => return None,
            }
        }
    }
}

fn size(value: &Value) -> usize {
    let mut size = 0;
    value.visit(Path(0), &mut |_, _| size += 1);
    size
}

fn aliases_in(values: &[Value]) -> BTreeSet<Path> {
    let mut paths = BTreeSet::new();
    for value in values {
        value.visit(Path(0), &mut |_, part| {
            paths.extend(if let Value::Alias(path) = part { Some(*path) } else { None })
        });
    }
    paths
}

fn aliases(call: &Call) -> BTreeSet<Path> {
    aliases_in(&call.arguments)
}

pub fn has_alias(value: &Value) -> bool {
    !aliases_in(std::slice::from_ref(value)).is_empty()
}
