//! A case as statements.

mod containers;

use std::collections::{HashMap, HashSet};

use pathcomb_model::{Call, CallKind, Callable, Case, Family, Passing, Path, Program, Type, TypeId, Value};

use containers::{display, spread};

use super::{Expr, Locals, Names, Stmt, literal, operators, print, snake_case};

/// An argument that is wider gets a variable, unless there is room for it in the call.
const SHORT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// With keywords where they help and short lambdas. A decorator or a caller may not allow for them.
    Readable,
    /// Just as the search made its calls.
    Exact,
}

#[derive(Clone, Debug)]
pub enum Action {
    Value(Expr),
    /// Enters and leaves this context manager.
    Enter(Expr),
    Statement(Stmt),
}

/// One call.
#[derive(Clone, Debug)]
pub struct Step {
    pub setup: Vec<Stmt>,
    pub action: Action,
    pub kind: CallKind,
    pub may_change_state: bool,
    /// The variable for its result.
    pub result: String,
    /// Whether a later call needs the result.
    pub is_used: bool,
}

#[derive(Clone, Debug)]
pub struct Script {
    /// At least one.
    pub steps: Vec<Step>,
    /// The variables with the last call's receiver, which comes first, and the arguments that it could change.
    pub watched: Vec<String>,
    /// The last call's parameters whose arguments can change, each with its variable.
    pub arguments: Vec<(String, String)>,
    pub locals: Locals,
    /// Whether [`Style::Exact`] would give other calls.
    pub takes_liberties: bool,
}

impl Script {
    /// Fails, with the reason, for a case that source cannot express.
    pub fn of(case: &Case, program: &Program, names: &mut Names, style: Style) -> Result<Script, String> {
        let mut aliased = HashSet::new();
        case.visit(|_, value| {
            if let Value::Alias(path) = value {
                aliased.insert(*path);
            }
        });
        let mut writer = Writer {
            program,
            names,
            style,
            aliased,
            script: Script {
                steps: Vec::new(),
                watched: Vec::new(),
                arguments: Vec::new(),
                locals: Locals::default(),
                takes_liberties: false,
            },
            built: HashMap::new(),
            links: Vec::new(),
            setup: Vec::new(),
        };
        for (index, call) in case.calls.iter().enumerate() {
            writer.call(call, &case.calls[index + 1..])?;
        }
        match writer.links.is_empty() && !case.calls.is_empty() {
            true => Ok(writer.script),
            false => Err(malformed()),
        }
    }
}

fn malformed() -> String {
    "it cannot be written as source".into()
}

/// Where a value stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Receiver,
    Argument,
    Inside,
}

struct Writer<'a> {
    program: &'a Program,
    names: &'a mut Names,
    style: Style,
    aliased: HashSet<Path>,
    script: Script,
    built: HashMap<Path, Expr>,
    /// Attributes to assign once the value at the path exists.
    links: Vec<(Expr, Path)>,
    setup: Vec<Stmt>,
}

impl<'a> Writer<'a> {
    fn ty(&self, ty: TypeId) -> Result<&'a Type, String> {
        self.program.types.get(ty.index()).ok_or_else(malformed)
    }

    fn call(&mut self, call: &Call, later: &[Call]) -> Result<(), String> {
        let is_last = later.is_empty();
        let callee = self.program.callables.get(call.callee.index()).ok_or_else(malformed)?;
        let member = callee.symbol.expression.as_str();
        self.script.watched.clear();
        self.script.arguments.clear();
        let path_of = |index| Path::argument(call.id, index);
        // What is assigned after the last call cannot matter to it.
        let is_moot = |index: usize| {
            is_last && callee.parameters.get(index).is_some_and(|it| it.passing == Passing::Assigned)
        };
        let values: Vec<Value> = call
            .arguments
            .iter()
            .enumerate()
            .map(|(at, it)| if is_moot(at) { Value::Omitted } else { it.clone() })
            .collect();
        let Arguments { mut given, attributes } =
            self.arguments(callee, &values, path_of, Place::Argument)?;
        let receiver = (callee.kind.has_receiver() && !given.is_empty()).then(|| given.remove(0));
        let action = match (callee.kind, receiver.clone()) {
            (CallKind::Function | CallKind::Constructor, _) => {
                Action::Value(self.names.symbol(&callee.symbol).call(given))
            }
            (_, None) => return Err(malformed()),
            (CallKind::Getter, Some(this)) => Action::Value(this.attribute(member)),
            (CallKind::Scope, Some(this)) => Action::Enter(this),
            (CallKind::Setter, Some(this)) => Action::Statement(Stmt::Assign(
                this.attribute(member),
                "=",
                given.pop().ok_or_else(malformed)?,
            )),
            (CallKind::Method, Some(this)) => {
                let other = call.arguments.get(1).map(Value::chosen);
                let on_literal = !matches!(other, Some(Value::Object(..) | Value::Alias(_)));
                operators::method_call(this, member, given, on_literal)
            }
        };
        let hint = self.result_hint(callee, Path::result(call.id), later);
        let result = self.script.locals.fresh(&hint, self.names);
        let stands_for = match &action {
            Action::Statement(Stmt::Assign(target @ Expr::Name(_), ..)) => target.clone(),
            Action::Statement(_) => Expr::none(),
            _ => Expr::name(&result),
        };
        let setup = std::mem::take(&mut self.setup);
        let is_used = !is_last && (self.aliased.contains(&Path::result(call.id)) || !attributes.is_empty());
        self.assign(&stands_for, attributes);
        self.define(Path::result(call.id), stands_for);
        self.script.steps.push(Step {
            setup,
            action,
            kind: callee.kind,
            may_change_state: callee.changes_state,
            result,
            is_used,
        });
        Ok(())
    }

    fn result_hint(&self, callee: &Callable, result: Path, later: &[Call]) -> String {
        let parameter_that_gets_it = later.iter().find_map(|call| {
            let user = self.program.callables.get(call.callee.index())?;
            let mut given = user.parameters.iter().zip(&call.arguments).skip(user.kind.has_receiver().into());
            given.find(|(_, value)| *value.chosen() == Value::Alias(result)).map(|(it, _)| it.name.clone())
        });
        let class_that_gets_it = || {
            let user = later
                .iter()
                .find(|call| call.arguments.first().map(Value::chosen) == Some(&Value::Alias(result)))?;
            let owner = self.program.types.iter().find(|ty| ty.methods.contains(&user.callee))?;
            Some(variable_for(&owner.symbol.expression))
        };
        let class = callee.returns.and_then(|ty| self.ty(ty).ok()).filter(|ty| ty.family == Family::Object);
        match (callee.kind, class) {
            (CallKind::Constructor, _) => variable_for(&callee.symbol.expression),
            (CallKind::Scope, _) => "entered".into(),
            _ if later.is_empty() => "result".into(),
            (_, Some(class)) => variable_for(&class.symbol.expression),
            (_, None) => parameter_that_gets_it.or_else(class_that_gets_it).unwrap_or_else(|| "value".into()),
        }
    }

    fn arguments(
        &mut self,
        callee: &'a Callable,
        values: &[Value],
        path_of: impl Fn(usize) -> Path,
        place: Place,
    ) -> Result<Arguments<'a>, String> {
        let mut arguments = Arguments::default();
        let mut by_name = false;
        for (index, (parameter, value)) in callee.parameters.iter().zip(values).enumerate() {
            let (name, path) = (parameter.name.as_str(), path_of(index));
            let is_assigned = parameter.passing == Passing::Assigned;
            let built = match (value.chosen(), parameter.stored_as.as_deref().or(is_assigned.then_some(name)))
            {
                (Value::Omitted, _) => {
                    by_name |= !is_assigned;
                    continue;
                }
                (Value::Alias(outer), Some(attribute)) if !self.built.contains_key(outer) => {
                    arguments.attributes.push((if is_assigned { name } else { attribute }, Err(*outer)));
                    if is_assigned {
                        continue;
                    }
                    Expr::none()
                }
                _ if index == 0 && callee.kind.has_receiver() => {
                    self.value(value, path, name, Place::Receiver)?
                }
                _ if matches!(parameter.passing, Passing::Spread | Passing::SpreadByName) => {
                    let whole = self.value(value, path, name, Place::Inside)?;
                    arguments.given.extend(spread(whole.without_slot().clone(), parameter.passing));
                    continue;
                }
                _ => self.value(value, path, name, place)?,
            };
            if parameter.passing == Passing::Either
                && !by_name
                && self.keyword_helps(callee, values, index, &built)
            {
                (by_name, self.script.takes_liberties) = (true, true);
            }
            match parameter.passing {
                Passing::Assigned => arguments.attributes.push((name, Ok(built))),
                Passing::ByName => arguments.given.push(built.keyword(name)),
                Passing::Either if by_name => arguments.given.push(built.keyword(name)),
                _ => arguments.given.push(built),
            }
        }
        Ok(arguments)
    }

    /// A bare `True` or `None` among other arguments says little.
    fn keyword_helps(&self, callee: &Callable, values: &[Value], index: usize, built: &Expr) -> bool {
        let is_flag = matches!(values[index].chosen(), Value::Bool(_));
        let is_vague =
            is_flag || (*built.without_slot() == Expr::none() && callee.parameters[index].optional);
        let is_operator = callee.kind == CallKind::Setter || callee.symbol.expression.ends_with("__");
        let needs_positions =
            callee.parameters[index..].iter().any(|it| matches!(it.passing, Passing::Spread));
        let is_among_others =
            index > usize::from(callee.kind.has_receiver()) || callee.parameters[index].optional;
        self.style == Style::Readable && is_vague && is_among_others && !is_operator && !needs_positions
    }

    fn variable(&mut self, hint: &str, value: Expr) -> Expr {
        let name = self.script.locals.fresh(hint, self.names);
        self.setup.push(Stmt::assign(&name, value));
        Expr::Name(name)
    }

    fn assign(&mut self, object: &Expr, attributes: Vec<Attribute<'_>>) {
        for (name, value) in attributes {
            match value {
                Ok(value) => self.setup.push(Stmt::Assign(object.clone().attribute(name), "=", value)),
                Err(outer) => self.links.push((object.clone().attribute(name), outer)),
            }
        }
    }

    fn define(&mut self, path: Path, value: Expr) {
        for (attribute, _) in self.links.extract_if(.., |(_, outer)| *outer == path) {
            self.setup.push(Stmt::Assign(attribute, "=", value.clone()));
        }
        self.built.insert(path, value);
    }

    fn value(&mut self, value: &Value, path: Path, name: &str, place: Place) -> Result<Expr, String> {
        let (mut value, mut paths) = (value, vec![path]);
        while let Value::Choice(index, inner) = value {
            paths.push(paths[paths.len() - 1].alternative(*index));
            value = inner;
        }
        let hint = match value {
            Value::Object(maker, _) if place != Place::Argument => self.class_hint(maker.index()),
            _ if place == Place::Receiver => "value".into(),
            _ => name.to_owned(),
        };
        let mut expr = self.make(value, paths[paths.len() - 1], &hint)?;
        let is_constant = matches!(value, Value::Constant(_));
        let is_fixed = is_constant || !expr.is_mutable();
        if is_fixed && !name.is_empty() && place != Place::Receiver {
            expr = expr.slot(name);
        }
        let has_variable = is_constant || matches!(expr, Expr::Name(_));
        if !has_variable && (place == Place::Receiver || paths.iter().any(|it| self.aliased.contains(it))) {
            expr = self.variable(if hint.is_empty() { "shared" } else { &hint }, expr);
        } else if !has_variable && place == Place::Argument && (!is_fixed || print::flat(&expr).len() > SHORT)
        {
            let variable = self.script.locals.fresh(&hint, self.names);
            self.setup.push(Stmt::Let(variable.clone(), expr));
            expr = Expr::Name(variable);
        }
        if let (Expr::Name(variable), false) = (&expr, is_fixed || place == Place::Inside)
            && !self.script.watched.contains(variable)
        {
            self.script.watched.push(variable.clone());
        }
        if let (Expr::Name(variable), false) = (&expr, is_fixed || place == Place::Inside) {
            self.script.arguments.push((name.to_owned(), variable.clone()));
        }
        paths.into_iter().for_each(|path| self.define(path, expr.clone()));
        Ok(expr)
    }

    fn class_hint(&self, maker: usize) -> String {
        let made = self.program.types.iter().find(|ty| ty.makers.iter().any(|it| it.index() == maker));
        let symbol = made.map(|ty| &ty.symbol).or(self.program.callables.get(maker).map(|it| &it.symbol));
        symbol.map(|symbol| variable_for(&symbol.expression)).unwrap_or_default()
    }

    fn items(&mut self, items: &[Value], path: Path) -> Result<Vec<Expr>, String> {
        let item = |(index, item)| self.value(item, path.item(index), "", Place::Inside);
        items.iter().enumerate().map(item).collect()
    }

    fn make(&mut self, value: &Value, path: Path, hint: &str) -> Result<Expr, String> {
        Ok(match value {
            Value::Omitted | Value::Scout(_) | Value::Choice(..) => return Err(malformed()),
            Value::Alias(path) => self.built.get(path).ok_or_else(malformed)?.clone(),
            Value::Constant(id) => {
                self.names.symbol(&self.program.constants.get(id.index()).ok_or_else(malformed)?.symbol)
            }
            Value::Bool(value) => Expr::boolean(*value),
            Value::Int(value) => literal::int(value),
            Value::Float(bits) => literal::float(f64::from_bits(*bits)),
            Value::Text(ty, points) => {
                let text = literal::repetitive(points, literal::text);
                self.converted(*ty, "str", text.unwrap_or_else(|| Expr::Text(points.clone())))?
            }
            Value::Bytes(ty, bytes) => {
                let short = literal::repetitive(bytes, |part| print::flat(&literal::bytes(part)));
                self.converted(*ty, "bytes", short.unwrap_or_else(|| literal::bytes(bytes)))?
            }
            Value::Collection(ty, items) => {
                let items = self.items(items, path)?;
                self.collection(*ty, items)?
            }
            Value::Map(ty, entries) => {
                let mut pairs = Vec::new();
                for (index, (key, item)) in entries.iter().enumerate() {
                    let key = self.value(key, path.key(index), "", Place::Inside)?;
                    pairs.push((key, self.value(item, path.item(index), "", Place::Inside)?));
                }
                self.converted(*ty, "dict", display(pairs))?
            }
            Value::Record { ty, names, fields } => {
                let fields = self.items(fields, path)?;
                self.record(*ty, names, fields)?
            }
            Value::Object(maker, values) => {
                let maker = self.program.callables.get(maker.index()).ok_or_else(malformed)?;
                let arguments = self.arguments(maker, values, |index| path.item(index), Place::Inside)?;
                let made = self.names.symbol(&maker.symbol).call(arguments.given);
                if arguments.attributes.is_empty() {
                    return Ok(made);
                }
                let object = self.variable(hint, made);
                self.assign(&object, arguments.attributes);
                object
            }
        })
    }
}

/// An attribute's name, and its value or the path of the enclosing object that is to be its value.
type Attribute<'a> = (&'a str, Result<Expr, Path>);

#[derive(Default)]
struct Arguments<'a> {
    given: Vec<Expr>,
    attributes: Vec<Attribute<'a>>,
}

/// The class's name, or the end of a long one: `queue` for a `FixedPriorityQueue`.
fn variable_for(class: &str) -> String {
    let class = class.rsplit('.').next().unwrap_or_default();
    let name = snake_case(if class == "FunctionType" { "Function" } else { class });
    let endings = name.rmatch_indices('_').map(|(at, _)| &name[at + 1..]);
    let mut telling = endings.filter(|ending| ending.len() > 3 && !["list", "dict", "type"].contains(ending));
    telling.next().filter(|_| name.len() > SHORT + 2).unwrap_or(&name).to_owned()
}
