//! From a plan and a case to a script.

use std::rc::Rc;

use num_traits::ToPrimitive;
use pathcomb_c_code::{CType, CTypeId, Code, IntegerKind};
use pathcomb_model::{CallableId, Case, Path, Value};
use pathcomb_term::{Domain, Var};

use super::{
    AMPLE_ROOM, Block, Callee, Contents, Datum, Delivery, Doubt, Fixed, Invocation, Member, Number, Plan,
    Recipe, Script, Step, Supply, Units,
};

/// `argv[0]`.
const PROGRAM_NAME: [u32; 7] =
    ['p' as u32, 'r' as u32, 'o' as u32, 'g' as u32, 'r' as u32, 'a' as u32, 'm' as u32];
/// An array that is a field takes at most this many characters from the case.
const MAX_CHARACTERS: usize = 64;

pub(super) struct Walk<'p, 'a> {
    plan: &'p Plan,
    pub code: &'p Code,
    pub script: Script<'a>,
    /// A pointer to what each call of the case has made.
    products: Vec<(Path, Datum<'a>)>,
}

/// Where a value goes.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub name: &'p Rc<str>,
    pub ty: CTypeId,
    pub path: Path,
}

impl Plan {
    /// None if the case stands for no valid sequence of calls.
    pub fn script<'a>(&self, code: &Code, case: &'a Case) -> Option<Script<'a>> {
        let mut walk = Walk { plan: self, code, script: Script::default(), products: Vec::new() };
        let last = case.calls.len().checked_sub(1)?;
        let lacks_receiver = |index: usize| {
            let call = &case.calls[index];
            self.callee(call.callee).lacks_receiver(&call.arguments)
        };
        // Without a receiver, the calls that prepare one have no purpose.
        let first = if lacks_receiver(last) { last } else { 0 };
        let call = &case.calls[last];
        if let Some(argument) = self.callee(call.callee).setup {
            let Value::Choice(taken, maker) = call.arguments.get(argument)? else { return None };
            let Value::Object(maker, values) = &**maker else { return None };
            let path = Path::argument(call.id, argument).alternative(*taken);
            walk.call(*maker, values, path, &|index| path.item(index), None)?;
        }
        for (position, call) in case.calls.iter().enumerate().skip(first) {
            if position < last && (lacks_receiver(position) || self.callee(call.callee).is_final) {
                return None;
            }
            let (result, path_of) = (Path::result(call.id), |index| Path::argument(call.id, index));
            let made = walk.call(call.callee, &call.arguments, result, &path_of, Some(position))?;
            walk.products.extend(made.map(|pointer| (result, pointer)));
        }
        Some(walk.script)
    }
}

impl Callee {
    pub(super) fn lacks_receiver(&self, arguments: &[Value]) -> bool {
        self.without_receiver.is_some_and(|(flag, _)| arguments.get(flag) == Some(&Value::Bool(true)))
    }
}

impl<'p, 'a> Walk<'p, 'a> {
    /// Adds a call, and gives a pointer to the object that it makes.
    fn call(
        &mut self,
        id: CallableId,
        values: &'a [Value],
        path: Path,
        path_of: &dyn Fn(usize) -> Path,
        position: Option<usize>,
    ) -> Option<Option<Datum<'a>>> {
        let callee = self.plan.callee(id);
        let (function, arguments) = (callee.function?, self.slots(callee, values, path, path_of)?);
        let (index, mut result_into) = (self.script.calls.len(), None);
        let pointer = callee.product.map(|product| match product.delivery {
            Delivery::Pointer => Datum::Result(index),
            Delivery::Initialised(slot) => arguments[slot].clone(),
            Delivery::Stored(slot) => match arguments[slot] {
                Datum::Address(block) => Datum::Held(block),
                _ => Datum::Zero,
            },
            Delivery::Value => {
                let ty =
                    self.code.function(function).signature.as_ref().map_or(product.record, |it| it.result);
                let block = self.add(&"made".into(), ty, path, Number::fixed(1), Contents::Uninitialised);
                Datum::Address(*result_into.insert(block))
            }
        });
        let product = callee.product.zip(pointer.clone());
        self.script.calls.push(Invocation {
            callable: id,
            function,
            arguments,
            result_into,
            product,
            position,
        });
        self.script.steps.push(Step::Call(index));
        Some(pointer)
    }

    pub(super) fn doubt(&mut self, doubt: Doubt) {
        self.script.doubt = self.script.doubt.max(doubt);
    }

    pub(super) fn datum(
        &mut self,
        recipe: &'p Recipe,
        value: &'a Value,
        place: Place<'p>,
    ) -> Option<Datum<'a>> {
        let path = place.path;
        let length = || Some(Number::input(path.length(), value.length()? as i128));
        Some(match (recipe, value) {
            (Recipe::Choice(recipes), Value::Choice(taken, inner)) => {
                let place = Place { path: path.alternative(*taken), ..place };
                self.datum(recipes.get(*taken as usize)?, inner, place)?
            }
            (Recipe::Word(domain), _) => Datum::Integer(number(path.word(*domain), value)?),
            (Recipe::Range, _) => Datum::Integer(number(path.int(), value)?),
            (Recipe::Float, Value::Float(bits)) => Datum::Float(path, f64::from_bits(*bits)),
            (Recipe::Constant, Value::Constant(id)) => {
                let datum = self.fixed(*self.plan.constants.get(id.index())?, place);
                self.script.has_null |= datum == Datum::Zero;
                datum
            }
            (Recipe::Stub, _) => Datum::Stub(path, number(path.word(Domain::Bit), value)?),
            (Recipe::Text { is_guessed }, Value::Text(_, units)) => {
                self.pointer(place, length()?, Contents::Text(units), *is_guessed)
            }
            (Recipe::Bytes { is_guessed }, Value::Bytes(_, bytes)) => {
                self.pointer(place, length()?, Contents::Bytes(bytes), *is_guessed)
            }
            (Recipe::Stream, _) => self.pointer(place, Number::fixed(1), Contents::Stream(value), false),
            (Recipe::Array { item, is_guessed, is_terminated }, Value::Collection(_, values)) => {
                let mut items = self.items(item, values, place)?;
                items.extend(is_terminated.then_some(Datum::Zero));
                self.pointer(place, length()?, Contents::Items(items), *is_guessed)
            }
            (Recipe::Arguments, Value::Collection(_, values)) => {
                let items = self.items(&Recipe::Text { is_guessed: false }, values, place)?;
                self.arguments(place, length()?, items)
            }
            (Recipe::Cell(item), _) => {
                let item = self.datum(item, value, Place { ty: self.target(place.ty), ..place })?;
                self.pointer(
                    Place { path: path.key(0), ..place },
                    Number::fixed(1),
                    Contents::Items(vec![item]),
                    true,
                )
            }
            (Recipe::Room(domain), _) => {
                self.pointer(place, number(path.word(*domain), value)?, Contents::Uninitialised, false)
            }
            (Recipe::AmpleRoom { is_zeroed: true }, _) => self.fixed(Fixed::Zeros, place),
            (Recipe::AmpleRoom { .. }, _) => {
                self.pointer(place, self.ample(place), Contents::Uninitialised, true)
            }
            (Recipe::TextInRoom { .. }, Value::Text(_, units)) => self.pointer(
                Place { path: path.key(0), ..place },
                self.ample(place),
                Contents::TextInRoom(path, units),
                true,
            ),
            (Recipe::TextInRoom { .. }, Value::Record { fields, .. }) => {
                let [Value::Text(_, units), size] = &fields[..] else { return None };
                let count = number(path.item(1).word(Domain::Unsigned16), size)?;
                self.pointer(place, count, Contents::TextInRoom(path.item(0), units), false)
            }
            (Recipe::Characters, _) => self.characters(value, place)?,
            (Recipe::Items(item), Value::Record { fields, .. }) => {
                Datum::Items(self.items(item, fields, place)?)
            }
            (Recipe::Object, _) => self.object(value, place)?,
            _ => return None,
        })
    }

    fn items(&mut self, recipe: &'p Recipe, values: &'a [Value], place: Place<'p>) -> Option<Vec<Datum<'a>>> {
        let ty = self.target(place.ty);
        let item =
            |(index, value)| self.datum(recipe, value, Place { ty, path: place.path.item(index), ..place });
        values.iter().enumerate().map(item).collect()
    }

    fn arguments(&mut self, place: Place<'p>, count: Number, rest: Vec<Datum<'a>>) -> Datum<'a> {
        let name = Place { ty: self.target(place.ty), path: place.path.key(0), ..place };
        let name = self.pointer(
            name,
            Number::fixed(PROGRAM_NAME.len() as i128),
            Contents::Text(&PROGRAM_NAME),
            false,
        );
        let items = [name].into_iter().chain(rest).chain([Datum::Zero]).collect();
        self.pointer(place, count, Contents::Items(items), false)
    }

    fn characters(&self, value: &'a Value, place: Place<'p>) -> Option<Datum<'a>> {
        let item = self.code.ty(self.code.bare(self.target(place.ty)));
        let is_text = matches!(item, CType::Integer { kind: IntegerKind::Character, .. });
        let most = (self.code.size_of(place.ty) as usize).saturating_sub(is_text.into()).min(MAX_CHARACTERS);
        let units = match value {
            Value::Text(_, units) => Units::Text(&units[..units.len().min(most)]),
            Value::Bytes(_, bytes) => Units::Bytes(&bytes[..bytes.len().min(most)]),
            _ => return None,
        };
        Some(Datum::Characters { path: place.path, units, length: value.length()?, most })
    }

    fn object(&mut self, value: &'a Value, place: Place<'p>) -> Option<Datum<'a>> {
        let is_pointer = matches!(self.code.ty(self.code.bare(place.ty)), CType::Pointer(_));
        let path = place.path;
        let pointer = match value {
            Value::Choice(taken, inner) => {
                return self.object(inner, Place { path: path.alternative(*taken), ..place });
            }
            Value::Alias(result) => self.products.iter().find(|(own, _)| own == result)?.1.clone(),
            Value::Object(maker, values) if self.plan.callee(*maker).function.is_some() => {
                self.call(*maker, values, path, &|index| path.item(index), None)??
            }
            Value::Object(maker, values) => {
                let record = self.record(self.plan.callee(*maker), values, path)?;
                if !is_pointer {
                    return Some(record);
                }
                self.pointer(place, Number::fixed(1), Contents::Items(vec![record]), true)
            }
            _ => return None,
        };
        if is_pointer { Some(pointer) } else { block_of(&pointer).map(Datum::Held) }
    }

    fn record(&mut self, maker: &'p Callee, values: &'a [Value], path: Path) -> Option<Datum<'a>> {
        let data = self.slots(maker, values, path, &|index| path.item(index))?;
        let lazy = |slot: usize| match maker.slots[slot].supply {
            Supply::Given { argument, is_lazy: true, .. } => Some(path.item(argument)),
            _ => None,
        };
        let member = |(field, datum): (usize, Datum<'a>)| {
            let awaited = match &maker.slots[field].supply {
                Supply::Count(slots) => slots.first().and_then(|&slot| lazy(slot)),
                &Supply::End(slot) | &Supply::Within { slot, .. } => lazy(slot),
                _ => lazy(field),
            };
            (datum != Datum::Zero || awaited.is_some()).then_some(Member { field, datum, awaited })
        };
        Some(Datum::Record(data.into_iter().enumerate().filter_map(member).collect()))
    }

    pub(super) fn fixed(&mut self, fixed: Fixed, place: Place<'p>) -> Datum<'a> {
        match fixed {
            Fixed::Zero => Datum::Zero,
            Fixed::DoubtfulNull => {
                self.doubt(Doubt::Nulls);
                Datum::Zero
            }
            Fixed::Integer(value) => Datum::Integer(Number::fixed(value)),
            Fixed::Function(function) => Datum::Function(function),
            Fixed::Stub => Datum::Stub(place.path, Number::fixed(0)),
            Fixed::Out => self.pointer(place, Number::fixed(1), Contents::Uninitialised, true),
            Fixed::Blank => self.pointer(place, Number::fixed(1), Contents::Zeros, true),
            Fixed::Zeros => self.pointer(place, self.ample(place), Contents::Zeros, true),
            Fixed::NoArguments => self.arguments(place, Number::fixed(0), Vec::new()),
        }
    }

    fn ample(&self, place: Place<'p>) -> Number {
        let size = self.code.size_of(self.target(place.ty)).max(1);
        Number::fixed((AMPLE_ROOM / size).max(4).into())
    }

    /// What a pointer points to, or an array holds.
    pub(super) fn target(&self, ty: CTypeId) -> CTypeId {
        match self.code.ty(self.code.bare(ty)) {
            CType::Pointer(item) | CType::Array { item, .. } => *item,
            _ => ty,
        }
    }

    pub(super) fn pointer(
        &mut self,
        place: Place<'_>,
        count: Number,
        contents: Contents<'a>,
        is_guessed: bool,
    ) -> Datum<'a> {
        let block = self.add(place.name, self.target(place.ty), place.path, count, contents);
        self.script.blocks[block].is_guessed = is_guessed;
        Datum::Address(block)
    }

    fn add(
        &mut self,
        name: &Rc<str>,
        item: CTypeId,
        path: Path,
        count: Number,
        contents: Contents<'a>,
    ) -> usize {
        let index = self.script.blocks.len();
        self.script.blocks.push(Block { name: name.clone(), item, count, contents, is_guessed: false, path });
        self.script.steps.push(Step::Make(index));
        index
    }
}

pub(super) fn block_of(datum: &Datum<'_>) -> Option<usize> {
    if let Datum::Address(block) = datum { Some(*block) } else { None }
}

pub(super) fn number(var: Var, value: &Value) -> Option<Number> {
    let Value::Int(number) = value else { return None };
    Some(Number::input(var, number.to_i128()?))
}
