//! Calls in examples: whom they call, and which parameter gets what.

use pathcomb_model::{Call, CallId, CallableId, Passing, ShapeId, Value};

use super::{Known, MOST_ITEMS, Script, has_alias};
use crate::discover::classes::can_construct;
use crate::discover::facts::MemberKind;
use crate::discover::flows::bound_arguments;
use crate::discover::syntax::Expr;
use crate::discover::tables::Basic;
use crate::discover::values::text;

impl Script<'_, '_> {
    pub(super) fn call(
        &mut self,
        call: &Expr,
        callee: &Expr,
        arguments: &[Expr],
        named: &[(Option<String>, Expr)],
    ) -> Known {
        let facts = self.builder.facts;
        let object = match callee {
            Expr::Attribute(object, _) => self.evaluate(object),
            Expr::Name(name) => self.variables.get(name).cloned().unwrap_or(Known::Module),
            _ => Known::Nothing,
        };
        let mut given: Vec<_> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        let by_name: Vec<_> = named
            .iter()
            .map(|(name, value)| (name.clone().unwrap_or_default(), self.evaluate(value)))
            .collect();
        let name = callee.last_name().unwrap_or_default();
        let is_method = matches!(callee, Expr::Attribute(..));

        let class = match &object {
            Known::Class(class) if !is_method => Some(*class),
            Known::Module | Known::Class(_) if facts.global_function(name).is_none() => {
                match self.attribute(object.clone(), name) {
                    Known::Class(class) if Basic::of(facts, class).is_none() => Some(class),
                    _ => None,
                }
            }
            _ => None,
        };
        let callable = if let Some(class) = class {
            let listed = self
                .builder
                .tables
                .type_of(class)
                .and_then(|ty| self.builder.tables.type_mut(ty).makers.first().copied());
            listed.filter(|_| can_construct(facts, class) || !facts.classes[class].own)
        } else if let Known::Module = object {
            match facts.global_function(name) {
                Some(function) => self.builder.function_callable(function),
                None => return self.built_in(name, given),
            }
        } else if let Some(class) =
            if let Known::Class(class) = object { Some(class) } else { self.class_of(&object) }
        {
            let name = if is_method { name } else { "__call__" };
            let found = facts.members(class).into_iter().find(|(_, member)| member.name == name);
            found.and_then(|(owner, member)| {
                match member.kind {
                    MemberKind::Method if !matches!(object, Known::Class(_)) => given.insert(0, object),
                    MemberKind::Method | MemberKind::Static | MemberKind::Class => {}
                    _ => return None,
                }
                self.callable(class, owner, member)
            })
        } else {
            None
        };
        match callable {
            Some(callable) => self.invoke(callable, given, by_name),
            None => {
                // Such as a call through `super()`, which no case can make.
                let evaluated = arguments
                    .iter()
                    .zip(&given)
                    .chain(named.iter().map(|(_, value)| value).zip(by_name.iter().map(|(_, known)| known)));
                for (parameter, argument) in bound_arguments(facts, self.function, call) {
                    let shape = self.builder.parameter_shape(parameter);
                    evaluated
                        .clone()
                        .filter(|(expr, _)| std::ptr::eq(*expr, argument))
                        .for_each(|(_, known)| self.suggest(shape, known));
                }
                Known::Nothing
            }
        }
    }

    fn built_in(&mut self, name: &str, given: Vec<Known>) -> Known {
        let integers: Option<Vec<i64>> = (given.iter())
            .map(|known| {
                if let Known::Plain(Value::Int(number)) = known {
                    i32::try_from(number).ok().map(i64::from)
                } else {
                    None
                }
            })
            .collect();
        let basic = Basic::named(name).or((name == "iter").then_some(Basic::Iterator));
        let collects = |basic: &Basic| {
            matches!(
                basic,
                Basic::List | Basic::Tuple | Basic::Set | Basic::FrozenSet | Basic::Deque | Basic::Iterator
            )
        };
        let value = match (name, basic.filter(collects), &given[..], integers.as_deref()) {
            ("range", _, _, Some(&[stop])) => range(0, stop, 1),
            ("range", _, _, Some(&[start, stop])) => range(start, stop, 1),
            ("range", _, _, Some(&[start, stop, step])) => range(start, stop, step),
            ("float", _, [Known::Plain(value)], _) => ["inf", "-inf", "nan"]
                .into_iter()
                .find(|word| text(word) == *value)
                .and_then(|word| word.parse().ok())
                .map(Value::float),
            (_, Some(basic), [], _) => Some(Value::Collection(basic.ty(), Vec::new())),
            (_, Some(basic), [Known::Plain(Value::Collection(_, items))], _) => {
                Some(Value::Collection(basic.ty(), items.clone()))
            }
            (_, Some(_), [_], _) => {
                self.operator("__iter__", given);
                None
            }
            ("print", ..) => return self.operator("__str__", given),
            ("len" | "str" | "repr" | "bool" | "hash" | "abs" | "next" | "reversed", ..) => {
                return self.operator(&format!("__{name}__"), given);
            }
            _ => None,
        };
        value.map_or(Known::Nothing, Known::Plain)
    }

    fn suggest(&mut self, shape: ShapeId, known: &Known) {
        let likely = match (known, self.class_of(known)) {
            (Known::Plain(value), _) if !has_alias(value) => self.builder.shape_of(&[value]),
            (_, Some(class)) => self.builder.instances(class),
            _ => return,
        };
        self.builder.tables.suggest(shape, likely);
    }

    pub(super) fn invoke(
        &mut self,
        callee: CallableId,
        given: Vec<Known>,
        mut by_name: Vec<(String, Known)>,
    ) -> Known {
        let callable = self.builder.tables.callable(callee).clone();
        let mut given = given.into_iter();
        let mut arguments = Vec::new();
        for parameter in &callable.parameters {
            let mut named = || {
                by_name.iter().position(|(name, _)| *name == parameter.name).map(|at| by_name.remove(at).1)
            };
            let known = match parameter.passing {
                Passing::Either => given.next().or_else(named),
                Passing::ByPosition => given.next(),
                Passing::ByName => named(),
                Passing::Assigned | Passing::Surroundings | Passing::Stream | Passing::Mishaps => None,
                Passing::Spread => {
                    let items: Option<_> = given.by_ref().map(|known| self.argument(&known)).collect();
                    Some(items.map_or(Known::Nothing, |items| {
                        Known::Plain(Value::Collection(Basic::List.ty(), items))
                    }))
                }
                Passing::SpreadByName => {
                    let entries: Option<_> = by_name
                        .drain(..)
                        .map(|(name, known)| Some((text(&name), self.argument(&known)?)))
                        .collect();
                    Some(entries.map_or(Known::Nothing, |entries| {
                        Known::Plain(Value::Map(Basic::Dict.ty(), entries))
                    }))
                }
            };
            arguments.push(match known {
                Some(known) => {
                    self.suggest(parameter.shape, &known);
                    let value = match known {
                        Known::Class(class) => self.builder.class_constant(class).map(Value::Constant),
                        _ => self.argument(&known),
                    };
                    value.map(|value| self.builder.fitted(value, parameter.shape))
                }
                None => parameter.optional.then_some(Value::Omitted),
            });
        }
        let tables = &self.builder.tables;
        let complete = arguments
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|_| given.next().is_none() && by_name.is_empty());
        let makes =
            callable.returns.is_some_and(|ty| tables.program.types[ty.index()].makers.contains(&callee));
        match complete {
            Some(arguments) if makes => {
                self.builder.constructions.push((callee, arguments.clone()));
                Known::Plain(Value::Object(callee, arguments))
            }
            Some(arguments) => self.record(callee, arguments),
            None => {
                callable.returns.and_then(|ty| tables.class_of(ty)).map_or(Known::Nothing, Known::Instance)
            }
        }
    }

    pub(super) fn record(&mut self, callee: CallableId, arguments: Vec<Value>) -> Known {
        let tables = &self.builder.tables;
        let class = tables.callable(callee).returns.and_then(|ty| tables.class_of(ty));
        self.calls.push(Call { id: CallId::at(self.calls.len()), callee, arguments });
        Known::Result(self.calls.len() - 1, class)
    }
}

fn range(start: i64, stop: i64, step: i64) -> Option<Value> {
    let numbers = (0..)
        .map(|index| start + index * step)
        .take_while(|number| (stop - number).signum() == step.signum() && step != 0);
    let items: Vec<_> = numbers.take(MOST_ITEMS + 1).map(Value::int).collect();
    (items.len() <= MOST_ITEMS).then_some(Value::Collection(Basic::List.ty(), items))
}
