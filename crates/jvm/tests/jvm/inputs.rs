//! Random inputs for the methods of a fixture, without discovery.

use fastrand::Rng;
use pathcomb_jvm_class::{Definition, JavaType, Primitive};
use pathcomb_jvm_script::{
    Action, Bindings, CallableBinding, Operation, ParameterBinding, Role, TypeBinding, domain_of,
};
use pathcomb_model::{CallableId, Path, TypeId, Value};
use pathcomb_term::{Assignment, Const, Domain};

use crate::support::Options;

/// A method's parameters, with the type arguments that its `Signature` attribute gives them.
pub fn parameters(method: &Definition, generic: Option<&str>) -> Vec<JavaType> {
    let mut rest = &generic.unwrap_or(&method.member.descriptor)[1..];
    std::iter::from_fn(|| (!rest.starts_with(')')).then(|| parse(&mut rest))).collect()
}

fn parse(rest: &mut &str) -> JavaType {
    let letter = rest.chars().next().unwrap();
    *rest = &rest[1..];
    match letter {
        '[' => JavaType::array(parse(rest)),
        'L' => {
            let (name, after) = rest.split_at(rest.find([';', '<']).unwrap());
            *rest = after.trim_start_matches('<');
            let arguments =
                std::iter::from_fn(|| (!rest.starts_with(['>', ';'])).then(|| parse(rest))).collect();
            *rest = &rest.strip_prefix('>').unwrap_or(rest)[1..];
            JavaType::Class(name.into(), arguments)
        }
        _ => JavaType::Primitive(
            Primitive::from_letter(letter).expect("a fixture has no wildcards or variables"),
        ),
    }
}

pub fn binding(operation: Operation, types: Vec<JavaType>) -> CallableBinding {
    let parameters = types.into_iter().map(|ty| ParameterBinding { ty, role: Role::Operand }).collect();
    CallableBinding { result: operation.result(), operation, parameters, finish: None }
}

pub fn intern<T: PartialEq>(table: &mut Vec<T>, entry: T) -> usize {
    table.iter().position(|known| *known == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    })
}

/// Makes values of primitive types, boxes, strings, `BigInteger`, arrays, collections and maps.
pub struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub options: &'a Options,
    pub bindings: &'a mut Bindings,
    /// The values of the variables.
    pub assignment: Assignment,
}

impl Generator<'_> {
    fn ty(&mut self, binding: TypeBinding) -> TypeId {
        TypeId::at(intern(&mut self.bindings.types, binding))
    }

    fn length(&mut self, path: Path) -> usize {
        let length = self.rng.usize(..=self.options.max_length);
        self.assignment.insert(path.length(), Const::int(length));
        length
    }

    pub fn value(&mut self, ty: &JavaType, path: Path) -> Value {
        let (name, arguments) = match (ty.unboxed(), ty) {
            (Some(primitive), _) => return self.number(primitive, path),
            (_, JavaType::Class(name, arguments)) => (&**name, &arguments[..]),
            (_, JavaType::Array(component)) => {
                return self.items(TypeBinding::Array((**component).clone()), component, path);
            }
            (_, JavaType::Primitive(_)) => unreachable!(),
        };
        let class = match name {
            "java/lang/String" | "java/lang/CharSequence" => return self.text(path),
            "java/math/BigInteger" => {
                let long = JavaType::Primitive(Primitive::Long);
                let maker = Operation::new(Action::CallStatic, name, "valueOf", "(J)Ljava/math/BigInteger;");
                let maker = intern(&mut self.bindings.callables, binding(maker, vec![long.clone()]));
                return Value::Object(CallableId::at(maker), vec![self.value(&long, path.item(0))]);
            }
            "java/util/List" | "java/util/Collection" => "java/util/ArrayList",
            "java/util/Set" => "java/util/LinkedHashSet",
            "java/util/Deque" | "java/util/Queue" => "java/util/ArrayDeque",
            "java/util/Map" => "java/util/LinkedHashMap",
            other => other,
        };
        match arguments {
            [element] => self.items(
                TypeBinding::Collection { class: class.into(), element: element.clone() },
                element,
                path,
            ),
            [key, value] => {
                let ty =
                    self.ty(TypeBinding::Map { class: class.into(), key: key.clone(), value: value.clone() });
                let entries = (0..self.length(path))
                    .map(|at| (self.value(key, path.key(at)), self.value(value, path.item(at))));
                Value::Map(ty, entries.collect())
            }
            _ => panic!("a fixture's method takes a {name}"),
        }
    }

    fn items(&mut self, binding: TypeBinding, element: &JavaType, path: Path) -> Value {
        let items = (0..self.length(path)).map(|at| self.value(element, path.item(at))).collect();
        Value::Collection(self.ty(binding), items)
    }

    fn text(&mut self, path: Path) -> Value {
        let pieces = (0..self.rng.usize(..=self.options.max_length))
            .map(|_| self.rng.choice(self.options.pieces).unwrap());
        let units: Vec<u32> = pieces.flat_map(|piece| piece.encode_utf16()).map(u32::from).collect();
        let variables =
            units.iter().enumerate().map(|(at, &unit)| (path.unit(at, Domain::CodeUnit), Const::int(unit)));
        self.assignment.extend(variables.chain([(path.length(), Const::int(units.len()))]));
        Value::Text(self.ty(TypeBinding::Text(Vec::new())), units)
    }

    fn number(&mut self, primitive: Primitive, path: Path) -> Value {
        let is_extreme = self.rng.f64() < self.options.extremes;
        let Some(domain) = domain_of(primitive) else {
            let extremes = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 3e9, -3e9, 1e19, -1e19, 1e-30];
            let mut number = if is_extreme {
                self.rng.choice(extremes).unwrap()
            } else {
                f64::from(self.rng.i8(-12..12)) / 4.0
            };
            if primitive == Primitive::Float {
                number = (number as f32).into();
            }
            self.assignment.insert(path.float(), Const::float64(number));
            return Value::float(number);
        };
        let (low, high) = (domain.range().0.unwrap(), domain.range().1.unwrap());
        let number = if is_extreme {
            let any = self.rng.i128(low..=high);
            self.rng.choice([low, high, low + 1, high - 1, any, any]).unwrap()
        } else if primitive == Primitive::Char {
            self.rng.choice(self.options.pieces).unwrap().encode_utf16().next().unwrap_or(0).into()
        } else {
            self.rng.i128(low.max(-2)..=high.min(5))
        };
        self.assignment.insert(path.word(domain), Const::int(number));
        Value::int(number)
    }
}
