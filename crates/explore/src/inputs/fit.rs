//! Fits the plain values of a seed to their shapes.

use num_traits::ToPrimitive;
use pathcomb_model::{CallableId, Case, Family, Path, Shape, ShapeId, TypeId, Value};
use rustc_hash::FxHashMap;

use super::{LOOSE, Space};

/// Choices nested deeper than this are a shape that contains itself.
const MAX_CHOICES: u32 = 4;

struct Fitter<'s> {
    space: &'s mut Space,
    results: FxHashMap<Path, TypeId>,
}

impl Space {
    /// The seed with choices around its values. An unknown type learns the shape of a value that fits no guess yet,
    /// and a parameter whose declared shape the seed contradicts is loosened.
    pub fn fit(&mut self, seed: &Case) -> Option<Case> {
        let results = seed
            .calls
            .iter()
            .filter_map(|call| Some((Path::result(call.id), self.result_type(call.callee)?)));
        let mut fitter = Fitter { results: results.collect(), space: self };
        let mut case = seed.clone();
        for call in &mut case.calls {
            call.arguments = fitter.arguments(call.callee, &call.arguments)?;
        }
        self.mend_aliases(&mut case);
        Some(case)
    }
}

impl Fitter<'_> {
    fn arguments(&mut self, callable: CallableId, arguments: &[Value]) -> Option<Vec<Value>> {
        let parameters = &self.space.program.callables.get(callable.index())?.parameters;
        let shapes: Vec<ShapeId> = parameters.iter().map(|parameter| parameter.shape).collect();
        if shapes.len() != arguments.len() {
            return None;
        }
        let fit = |(argument, shape)| {
            self.value(argument, shape, 0).or_else(|| {
                let unknown = self.space.loosen(shape)?;
                Some(Value::Choice(LOOSE, Box::new(self.value(argument, unknown, 0)?)))
            })
        };
        arguments.iter().zip(shapes).map(fit).collect()
    }

    fn value(&mut self, value: &Value, shape: ShapeId, choices: u32) -> Option<Value> {
        let value = value.chosen();
        Some(match (value, self.space.shape(shape).clone()) {
            (Value::Omitted, _) => Value::Omitted,
            (Value::Alias(path), Shape::Object(_)) if !self.results.contains_key(path) => value.clone(),
            (_, Shape::Choice(_) | Shape::Unknown(_)) if choices < MAX_CHOICES => {
                let first_fit = |fitter: &mut Self, from: usize| {
                    (from as u32..fitter.space.alternatives(shape) as u32).find_map(|index| {
                        let inner =
                            fitter.value(value, fitter.space.alternative(shape, index), choices + 1)?;
                        Some(Value::Choice(index, Box::new(inner)))
                    })
                };
                let known = self.space.alternatives(shape);
                let fitted = first_fit(self, 0).or_else(|| {
                    let Shape::Unknown(slot) = *self.space.shape(shape) else { return None };
                    let example = self.shape_of(value, self.space.slots[slot.index()].depth + 1)?;
                    self.space.suggest(slot, example);
                    first_fit(self, known)
                })?;
                if let (Value::Choice(index, _), Shape::Unknown(slot)) =
                    (&fitted, self.space.shape(shape).clone())
                {
                    self.space.suggest(slot, self.space.alternative(shape, *index));
                }
                fitted
            }
            (Value::Alias(path), _) if self.space.admits(shape, *self.results.get(path)?) => value.clone(),
            (Value::Constant(constant), Shape::Constant(wanted)) if *constant == wanted => value.clone(),
            (Value::Bool(_), Shape::Bool)
            | (Value::Int(_), Shape::Int | Shape::Range(..) | Shape::Word(_)) => value.clone(),
            (Value::Float(_), Shape::Float) => value.clone(),
            (Value::Int(number), Shape::Float) => Value::float(number.to_f64()?),
            (Value::Text(_, units), Shape::Text(ty)) => Value::Text(ty, units.clone()),
            (Value::Bytes(_, bytes), Shape::Bytes(ty)) => Value::Bytes(ty, bytes.clone()),
            (
                Value::Collection(_, items) | Value::Record { fields: items, .. },
                Shape::Collection { ty, element },
            ) => Value::Collection(
                ty,
                items.iter().map(|item| self.value(item, element, 0)).collect::<Option<_>>()?,
            ),
            (Value::Map(_, entries), Shape::Map { ty, key, value }) => {
                let entry = |(left, right): &(Value, Value)| {
                    Some((self.value(left, key, 0)?, self.value(right, value, 0)?))
                };
                Value::Map(ty, entries.iter().map(entry).collect::<Option<_>>()?)
            }
            (_, Shape::Record { ty, names, fields }) => {
                let items = record_fields(value, &names).filter(|items| items.len() == fields.len())?;
                let fields = items.iter().zip(fields).map(|(item, field)| self.value(item, field, 0));
                Value::Record { ty, names, fields: fields.collect::<Option<_>>()? }
            }
            (Value::Object(maker, arguments), Shape::Object(ty)) => {
                let index = self.space.makers(ty).iter().position(|other| other == maker)?;
                Value::Choice(
                    index as u32,
                    Box::new(Value::Object(*maker, self.arguments(*maker, arguments)?)),
                )
            }
            _ => return None,
        })
    }

    /// The outer shape of an example. Its parts are unknowns, which learn from the parts of the example in turn.
    fn shape_of(&mut self, value: &Value, depth: u32) -> Option<ShapeId> {
        let space = &mut *self.space;
        let shape = match value {
            Value::Constant(constant) => Shape::Constant(*constant),
            Value::Bool(_) => Shape::Bool,
            Value::Int(_) => Shape::Int,
            Value::Float(_) => Shape::Float,
            Value::Text(ty, _) => Shape::Text(*ty),
            Value::Bytes(ty, _) => Shape::Bytes(*ty),
            Value::Collection(ty, _) => Shape::Collection { ty: *ty, element: space.new_unknown(depth) },
            Value::Map(ty, _) => {
                Shape::Map { ty: *ty, key: space.new_unknown(depth), value: space.new_unknown(depth) }
            }
            Value::Record { ty, names, fields } => Shape::Record {
                ty: *ty,
                names: names.clone(),
                fields: fields.iter().map(|_| space.new_unknown(depth)).collect(),
            },
            Value::Object(maker, _) => Shape::Object(space.result_type(*maker)?),
            Value::Alias(path) => {
                Shape::Object(*self.results.get(path).filter(|&&ty| space.ty(ty).family == Family::Object)?)
            }
            Value::Omitted | Value::Choice(..) | Value::Scout(_) => return None,
        };
        Some(space.intern(shape))
    }
}

/// The parts of a value in the order of a record's fields.
fn record_fields<'v>(value: &'v Value, names: &[String]) -> Option<Vec<&'v Value>> {
    match value {
        Value::Record { names: own, fields, .. } if **own == *names => Some(fields.iter().collect()),
        Value::Collection(_, items) if names.is_empty() => Some(items.iter().collect()),
        Value::Map(_, entries) if entries.len() == names.len() => {
            let is_named = |key: &Value, name: &str| matches!(key, Value::Text(_, units) if units.iter().copied().eq(name.chars().map(u32::from)));
            names
                .iter()
                .map(|name| entries.iter().find(|(key, _)| is_named(key, name)).map(|(_, item)| item))
                .collect()
        }
        _ => None,
    }
}
