//! Discovers a file, and shows the parts of its program as text.

use std::path::Path;
use std::process::Command;

use pathcomb_model::{
    CallableId, Case, FrontEndError, Passing, Program, Routine, Shape, ShapeId, SlotId, Target, Type, TypeId,
    Value,
};

use crate::discover::{Outline, program};
use crate::locate::Module;

pub fn interpreter() -> String {
    std::env::var("PATHCOMB_TEST_PYTHON").unwrap_or("python3".into())
}

pub struct View(pub Program);

impl View {
    pub fn of(file: &Path, selection: Option<&str>) -> Result<View, FrontEndError> {
        let module = Module::of_file(file)?;
        let text = drive(&module, "describe");
        let (facts, routines) = text.split_once('\n').unwrap();
        let routines: Vec<(String, u32)> = serde_json::from_str(routines).unwrap();
        let routines =
            routines.into_iter().map(|(name, line)| Routine { name, line, ..Routine::default() }).collect();
        let file = file.file_name().unwrap().to_string_lossy().into_owned();
        program(facts, Outline { file, routines, ..Outline::default() }, selection)
            .map(View)
            .inspect(|view| view.evaluate_symbols(&module))
    }

    /// Panics unless the interpreter can evaluate every symbol that stands alone.
    fn evaluate_symbols(&self, module: &Module) {
        let Program { types, constants, callables, .. } = &self.0;
        let callables = callables.iter().filter(|callable| !callable.kind.has_receiver());
        let symbols: Vec<_> = (types.iter().map(|ty| &ty.symbol))
            .chain(constants.iter().map(|constant| &constant.symbol))
            .chain(callables.map(|callable| &callable.symbol))
            .collect();
        drive(module, &serde_json::to_string(&symbols).unwrap());
    }

    pub fn target(&self, name: &str) -> &Target {
        self.0
            .targets
            .iter()
            .find(|target| target.name == name)
            .unwrap_or_else(|| panic!("{name} is no target"))
    }

    pub fn ty(&self, name: &str) -> &Type {
        self.0
            .types
            .iter()
            .find(|ty| ty.symbol.expression == name)
            .unwrap_or_else(|| panic!("{name} is no type"))
    }

    pub fn signature(&self, target: &str) -> String {
        self.callable(self.target(target).callable)
    }

    pub fn seeds(&self, target: &str) -> Vec<String> {
        self.target(target).seeds.iter().map(|case| self.case(case)).collect()
    }

    pub fn calls(&self, target: &str) -> Vec<&str> {
        let calls = &self.0.routines[self.target(target).routine.index()].calls;
        calls.iter().map(|routine| self.0.routines[routine.index()].name.as_str()).collect()
    }

    pub fn name(&self, callable: CallableId) -> &str {
        &self.0.callables[callable.index()].symbol.expression
    }

    /// An optional parameter ends in `?`, and a stored one names its attribute after `->`.
    /// Slots are numbered as they appear, and followed by their suggestions.
    pub fn callable(&self, id: CallableId) -> String {
        let mut slots = Vec::new();
        let parameters = self.0.callables[id.index()].parameters.iter().map(|parameter| {
            let mark = match parameter.passing {
                Passing::Either => "",
                Passing::ByPosition => "/",
                Passing::ByName => "=",
                Passing::Spread => "*",
                Passing::SpreadByName => "**",
                Passing::Assigned | Passing::Surroundings | Passing::Stream | Passing::Mishaps => ".",
            };
            let optional = if parameter.optional { "?" } else { "" };
            let stored = parameter.stored_as.as_ref().map(|name| format!(" -> {name}")).unwrap_or_default();
            let shape = self.shape(parameter.shape, &mut slots, &mut Vec::new());
            format!("{mark}{}{optional}: {shape}{stored}", parameter.name)
        });
        format!("{}({})", self.name(id), joined(parameters, ", "))
    }

    fn type_name(&self, ty: TypeId) -> &str {
        &self.0.types[ty.index()].symbol.expression
    }

    fn shape(&self, id: ShapeId, slots: &mut Vec<SlotId>, open: &mut Vec<ShapeId>) -> String {
        if open.contains(&id) {
            return "...".into();
        }
        open.push(id);
        let mut each = |shapes: &[ShapeId], slots: &mut Vec<SlotId>| -> Vec<_> {
            shapes.iter().map(|&shape| self.shape(shape, slots, open)).collect()
        };
        let text = match &self.0.shapes[id.index()] {
            Shape::Constant(constant) => self.0.constants[constant.index()].symbol.expression.clone(),
            Shape::Bool => "bool".into(),
            Shape::Int | Shape::Word(_) => "int".into(),
            Shape::Float => "float".into(),
            Shape::Range(low, high) => format!("{low}..{high}"),
            Shape::Text(ty) | Shape::Bytes(ty) | Shape::Object(ty) => self.type_name(*ty).into(),
            Shape::Collection { ty, element } => {
                format!("{}[{}]", self.type_name(*ty), each(&[*element], slots)[0])
            }
            Shape::Map { ty, key, value } => {
                format!("{}[{}]", self.type_name(*ty), each(&[*key, *value], slots).join(", "))
            }
            Shape::Record { ty, names, fields } => {
                let labels =
                    names.iter().map(|name| format!("{name}: ")).chain(std::iter::repeat(String::new()));
                let fields = labels.zip(each(fields, slots)).map(|(label, field)| label + &field);
                format!(
                    "{}({})",
                    self.type_name(*ty).replace("type(lambda: 0)", "returns"),
                    joined(fields, ", ")
                )
            }
            Shape::Choice(alternatives) => each(alternatives, slots).join(" | "),
            Shape::Unknown(slot) => match slots.iter().position(|seen| seen == slot) {
                Some(number) => format!("T{number}"),
                None => {
                    let number = slots.len();
                    slots.push(*slot);
                    let likely = self
                        .0
                        .suggestions
                        .get(slot)
                        .map(|shapes| format!("<{}>", each(shapes, slots).join("; ")));
                    format!("T{number}{}", likely.unwrap_or_default())
                }
            },
        };
        open.pop();
        text
    }

    /// `$n` is the result of the case's call with that index.
    pub fn case(&self, case: &Case) -> String {
        let calls = case
            .calls
            .iter()
            .map(|call| format!("{}({})", self.name(call.callee), self.values(&call.arguments, case)));
        joined(calls, "; ")
    }

    pub fn values(&self, values: &[Value], case: &Case) -> String {
        let shown = values.iter().map(|value| match value {
            Value::Omitted => "_".into(),
            Value::Constant(constant) => self.0.constants[constant.index()].symbol.expression.clone(),
            Value::Bool(value) => value.to_string(),
            Value::Int(value) => value.to_string(),
            Value::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            Value::Text(_, points) => {
                let spelt = |&point: &u32| char::from_u32(point).map_or(format!("<{point:x}>"), String::from);
                format!("'{}'", joined(points.iter().map(spelt), ""))
            }
            Value::Collection(ty, items) => format!("{}[{}]", self.type_name(*ty), self.values(items, case)),
            Value::Map(_, entries) => {
                let entries = entries.iter().map(|(key, value)| {
                    [key, value].map(|part| self.values(std::slice::from_ref(part), case)).join(": ")
                });
                format!("{{{}}}", joined(entries, ", "))
            }
            Value::Object(maker, arguments) => {
                format!("{}({})", self.name(*maker), self.values(arguments, case))
            }
            Value::Alias(path) => {
                format!(
                    "${}",
                    case.calls
                        .iter()
                        .position(|call| pathcomb_model::Path::result(call.id) == *path)
                        .unwrap()
                )
            }
            other => format!("{other:?}"),
        });
        joined(shown, ", ")
    }
}

fn drive(module: &Module, request: &str) -> String {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(interpreter())
        .arg("-B")
        .args([home.join("src/discover/tests/driver.py"), home.join("py")])
        .args([request, &module.name])
        .arg(&module.file)
        .args(&module.roots)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
