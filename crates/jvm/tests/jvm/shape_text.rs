//! What discovery found, as text to compare.

use pathcomb_jvm::Discovery;
use pathcomb_jvm_script::TypeBinding;
use pathcomb_model::{CallableId, Shape, ShapeId, TypeId};

pub struct Described(pub Discovery);

impl Described {
    pub fn target(&self, name: &str) -> CallableId {
        self.0.program.targets.iter().find(|target| target.name == name).expect(name).callable
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.program.targets.iter().map(|target| &*target.name).collect()
    }

    pub fn reason(&self, name: &str) -> &str {
        &self.0.program.skipped.iter().find(|skipped| skipped.name == name).expect(name).reason
    }

    pub fn inputs(&self, target: &str) -> String {
        self.parameters(self.target(target))
    }

    /// Those of the first type with this name and of its subtypes, in the engine's order.
    pub fn makers(&self, name: &str) -> Vec<String> {
        let (types, id) = (&self.0.program.types, self.ty(name));
        let all =
            [&types[id.index()]].into_iter().chain(types.iter().filter(|ty| ty.supertypes.contains(&id)));
        all.flat_map(|ty| &ty.makers).map(|&maker| self.callable(maker)).collect()
    }

    pub fn changers(&self, name: &str) -> Vec<String> {
        self.0.program.types[self.ty(name).index()].methods.iter().map(|&it| self.callable(it)).collect()
    }

    fn ty(&self, name: &str) -> TypeId {
        TypeId::at(self.0.program.types.iter().position(|ty| ty.symbol.expression == name).expect(name))
    }

    fn callable(&self, id: CallableId) -> String {
        let finish = self.0.bindings.callables[id.index()].finish.as_ref();
        let finish = finish.map_or_else(String::new, |it| format!(".{}()", it.member.name));
        format!("{}({}){finish}", self.0.program.callables[id.index()].symbol.expression, self.parameters(id))
    }

    /// An optional one is in brackets, and one that waits to be read has its field's name.
    fn parameters(&self, id: CallableId) -> String {
        let parameters = self.0.program.callables[id.index()].parameters.iter().map(|parameter| {
            let field = parameter.stored_as.as_ref().map_or_else(String::new, |name| format!("{name}="));
            let text = field + &self.shape(parameter.shape);
            if parameter.optional { format!("[{text}]") } else { text }
        });
        parameters.collect::<Vec<_>>().join(", ")
    }

    /// A null that proves no bug has a question mark.
    fn shape(&self, id: ShapeId) -> String {
        let Discovery { program, bindings, .. } = &self.0;
        let name = |ty: &TypeId| match &bindings.types[ty.index()] {
            TypeBinding::Collection { class, .. } | TypeBinding::Map { class, .. } => {
                class.replace("java/util/", "")
            }
            TypeBinding::Array(_) => "array".to_owned(),
            _ => program.types[ty.index()].symbol.expression.clone(),
        };
        let list = |shapes: &[ShapeId], between| {
            shapes.iter().map(|&it| self.shape(it)).collect::<Vec<_>>().join(between)
        };
        match &program.shapes[id.index()] {
            Shape::Constant(constant) if constant.index() == 0 => "null?".to_owned(),
            Shape::Constant(constant) => program.constants[constant.index()].symbol.expression.clone(),
            Shape::Word(domain) => format!("{domain:?}"),
            Shape::Text(ty) | Shape::Object(ty) => name(ty),
            Shape::Collection { ty, element } => format!("{}<{}>", name(ty), self.shape(*element)),
            Shape::Map { ty, key, value } => format!("{}<{}>", name(ty), list(&[*key, *value], ", ")),
            Shape::Record { ty, fields, .. } => format!("{}{{{}}}", name(ty), list(fields, ", ")),
            Shape::Choice(alternatives) => list(alternatives, " | "),
            other => format!("{other:?}"),
        }
    }
}
