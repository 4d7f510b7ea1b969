//! From a case to its script.

use num_traits::ToPrimitive;
use pathcomb_jvm_class::{JavaType, Primitive};
use pathcomb_model::{Call, CallableId, Case, Path, Program, TypeId, Value};

use crate::{
    Action, Bindings, CallableBinding, ConstantBinding, Expression, Operation, Purpose, Role, Scalar, Script,
    Statement, TypeBinding, Variable,
};

/// A case that no Java code expresses. Its run counts as rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unbuildable(pub &'static str);

type Built<T = Variable> = Result<T, Unbuildable>;

/// A field that is to refer to an enclosing value, once that exists.
struct Link {
    target: Path,
    owner: Variable,
    operation: Operation,
}

struct Translator<'a> {
    program: &'a Program,
    bindings: &'a Bindings,
    statements: Vec<Statement>,
    built: Vec<(Path, Variable)>,
    enclosing: Vec<Path>,
    links: Vec<Link>,
    /// Objects whose invariants have yet to be asked.
    unchecked: Vec<(CallableId, Variable)>,
}

impl Script {
    pub fn of(case: &Case, program: &Program, bindings: &Bindings) -> Result<Script, Unbuildable> {
        let (statements, built, enclosing, links, unchecked) = Default::default();
        let mut translator = Translator { program, bindings, statements, built, enclosing, links, unchecked };
        if let Some(last) = case.calls.last() {
            translator.set_surroundings(last)?;
        }
        for (index, call) in case.calls.iter().enumerate() {
            let path = Path::result(call.id);
            translator.enclosing.push(path);
            let result = translator.call(
                call.callee,
                &call.arguments,
                &|at| Path::argument(call.id, at),
                Some(index),
            )?;
            translator.enclosing.pop();
            translator.register(path, result);
        }
        Ok(Script { statements: translator.statements })
    }
}

impl<'a> Translator<'a> {
    fn add(&mut self, expression: Expression, ty: Option<JavaType>, path: Option<Path>) -> Variable {
        self.statements.push(Statement { expression, ty, purpose: Purpose::Input, path, keeps: Vec::new() });
        Variable(self.statements.len() - 1)
    }

    fn apply(&mut self, operation: &Operation, operands: Vec<Variable>, purpose: Purpose) -> Variable {
        let variable = self.add(Expression::Apply(operation.clone(), operands), operation.result(), None);
        self.statements[variable.0].purpose = purpose;
        variable
    }

    fn callable(&self, id: CallableId) -> Built<&'a CallableBinding> {
        self.bindings.callables.get(id.index()).ok_or(Unbuildable("a callable is unknown"))
    }

    fn ty(&self, id: TypeId) -> Built<&'a TypeBinding> {
        self.bindings.types.get(id.index()).ok_or(Unbuildable("a type is unknown"))
    }

    /// `number` is that of a call of the case. A maker has none.
    fn call(
        &mut self,
        id: CallableId,
        values: &[Value],
        path_of: &dyn Fn(usize) -> Path,
        number: Option<usize>,
    ) -> Built {
        let (binding, callable) = (self.callable(id)?, self.program.callables.get(id.index()));
        if values.len() != binding.parameters.len() {
            return Err(Unbuildable("the arguments do not match the parameters"));
        }
        let (mut operands, mut applied, mut links) = (Vec::new(), Vec::new(), Vec::new());
        let stored_as = |index: usize| callable?.parameters.get(index)?.stored_as.as_ref();
        for (index, (value, parameter)) in values.iter().zip(&binding.parameters).enumerate() {
            match (value.chosen(), &parameter.role) {
                (Value::Omitted, Role::Operand) => return Err(Unbuildable("an operand is omitted")),
                (Value::Omitted, _) | (_, Role::Stream | Role::StandardInput) => {}
                (Value::Alias(target), Role::Applied(operation)) if self.enclosing.contains(target) => {
                    links.push((*target, operation.clone()));
                }
                (Value::Alias(target), Role::Operand) if self.enclosing.contains(target) => {
                    let field = stored_as(index).ok_or(Unbuildable("an object is its own argument"))?;
                    let (class, descriptor) =
                        (&binding.operation.member.class, erased_operand(binding, operands.len())?);
                    links.push((*target, Operation::new(Action::Put, class, field, &descriptor)));
                    operands.push(self.add(Expression::Null, Some(parameter.ty.clone()), None));
                }
                (_, Role::Operand) => operands.push(self.build(value, &parameter.ty, path_of(index))?),
                (_, Role::Applied(operation)) => {
                    applied.push((operation, self.build(value, &parameter.ty, path_of(index))?));
                }
            }
        }
        if number.is_some() {
            for (invariant, object) in std::mem::take(&mut self.unchecked) {
                self.apply(&self.callable(invariant)?.operation, vec![object], Purpose::Requirement);
            }
        }
        if let Some(precondition) = callable.and_then(|callable| callable.precondition) {
            self.apply(&self.callable(precondition)?.operation, operands.clone(), Purpose::Requirement);
        }
        let purpose = number.map_or(Purpose::Input, |index| Purpose::Call { index, is_complete: false });
        let mut made = self.apply(&binding.operation, operands, purpose);
        for (operation, value) in applied {
            let result = self.apply(operation, vec![made, value], purpose);
            if operation.result().is_some_and(|ty| Some(ty) == binding.operation.result()) {
                made = result;
            }
        }
        self.links.extend(links.into_iter().map(|(target, operation)| Link {
            target,
            owner: made,
            operation,
        }));
        let kept =
            (0..values.len()).filter_map(|index| Some((made, stored_as(index)?.clone(), path_of(index))));
        if let Some(last) = self.statements.last_mut() {
            last.keeps.extend(kept);
        }
        if let Some(finish) = &binding.finish {
            let result = self.apply(finish, vec![made], purpose);
            made = if finish.result().is_some() { result } else { made };
        }
        let statement = &mut self.statements[made.0];
        statement.ty = binding.result.clone().or(statement.ty.take());
        if let Some(index) = number {
            statement.purpose = Purpose::Call { index, is_complete: true };
        }
        // What a method does to a valid object is under test, so only new objects are asked.
        if (number.is_none() || !callable.is_some_and(|callable| callable.kind.has_receiver()))
            && let Some(ty) = callable.and_then(|callable| self.program.types.get(callable.returns?.index()))
        {
            self.unchecked.extend(ty.invariant.map(|invariant| (invariant, made)));
        }
        Ok(made)
    }

    /// Those of the last call hold for all the calls.
    fn set_surroundings(&mut self, call: &Call) -> Built<()> {
        let parameters = &self.callable(call.callee)?.parameters;
        for (index, (value, parameter)) in call.arguments.iter().zip(parameters).enumerate() {
            if matches!(parameter.role, Role::Stream | Role::StandardInput) && *value != Value::Omitted {
                let variable = self.build(value, &parameter.ty, Path::argument(call.id, index))?;
                if parameter.role == Role::Stream {
                    self.add(Expression::Supply(variable), None, None);
                } else {
                    self.set_standard_input(variable);
                }
            }
        }
        Ok(())
    }

    fn set_standard_input(&mut self, text: Variable) {
        const CHARSET: &str = "Ljava/nio/charset/Charset;";
        let mut apply = |action, class, name, descriptor: &str, operands| {
            self.apply(&Operation::new(action, class, name, descriptor), operands, Purpose::Input)
        };
        let charset =
            apply(Action::GetStatic, "java/nio/charset/StandardCharsets", "UTF_8", CHARSET, Vec::new());
        let bytes = apply(
            Action::Call,
            "java/lang/String",
            "getBytes",
            &format!("({CHARSET})[B"),
            vec![text, charset],
        );
        let stream = apply(Action::Construct, "java/io/ByteArrayInputStream", "<init>", "([B)V", vec![bytes]);
        apply(Action::CallStatic, "java/lang/System", "setIn", "(Ljava/io/InputStream;)V", vec![stream]);
    }

    /// Lets aliases refer to a value, and closes the cycles that lead to it.
    fn register(&mut self, path: Path, variable: Variable) {
        self.built.push((path, variable));
        let waiting: Vec<Link> = self.links.extract_if(.., |link| link.target == path).collect();
        for link in waiting {
            let assignment = self.apply(&link.operation, vec![link.owner, variable], Purpose::Input);
            // The assignment is no read of the field, but would otherwise end the wait for one.
            let kept = self.statements.iter().flat_map(|statement| &statement.keeps);
            self.statements[assignment.0].keeps = kept.filter(|kept| kept.0 == link.owner).cloned().collect();
        }
    }

    fn build(&mut self, value: &Value, place: &JavaType, path: Path) -> Built {
        self.enclosing.push(path);
        let variable = self.make(value, place, path)?;
        self.enclosing.pop();
        self.register(path, variable);
        Ok(variable)
    }

    fn items(&mut self, values: &[Value], place: &JavaType, path: Path) -> Built<Vec<Variable>> {
        values.iter().enumerate().map(|(index, value)| self.build(value, place, path.item(index))).collect()
    }

    fn make(&mut self, value: &Value, place: &JavaType, path: Path) -> Built {
        const MISFIT: Unbuildable = Unbuildable("a value does not fit its type");
        let (expression, ty) = match value {
            Value::Choice(index, inner) => return self.build(inner, place, path.alternative(*index)),
            Value::Object(maker, values) => return self.call(*maker, values, &|at| path.item(at), None),
            Value::Alias(target) => {
                let known = self.built.iter().find(|(known, _)| known == target);
                return known.map(|known| known.1).ok_or(Unbuildable("an alias refers to nothing"));
            }
            Value::Constant(id) => match self.bindings.constants.get(id.index()).ok_or(MISFIT)? {
                ConstantBinding::Null => (Expression::Null, place.clone()),
                ConstantBinding::Class(ty) => (
                    Expression::Class(ty.clone()),
                    JavaType::Class("java/lang/Class".into(), vec![ty.clone()]),
                ),
                ConstantBinding::Field(field) => {
                    let read = Operation { action: Action::GetStatic, member: field.clone() };
                    return Ok(self.apply(&read, Vec::new(), Purpose::Input));
                }
            },
            // The engine decides it as a choice, so it has no variable.
            Value::Bool(truth) => {
                let scalar = Scalar::Whole(Primitive::Boolean, (*truth).into());
                return Ok(self.add(Expression::Scalar(scalar), Some(place.clone()), None));
            }
            Value::Int(number) => {
                let number = number.to_i128().ok_or(MISFIT)? as i64;
                (Expression::Scalar(whole(place.unboxed().unwrap_or(Primitive::Int), number)), place.clone())
            }
            Value::Float(bits) => {
                let (number, is_single) = (f64::from_bits(*bits), place.unboxed() == Some(Primitive::Float));
                let scalar = if is_single { Scalar::Float(number as f32) } else { Scalar::Double(number) };
                (Expression::Scalar(scalar), place.clone())
            }
            Value::Text(ty, units) => {
                let TypeBinding::Text(conversions) = self.ty(*ty)? else { return Err(MISFIT) };
                let text = Expression::Text(units.iter().map(|&unit| unit as u16).collect());
                let text = self.add(text, Some(JavaType::class("java/lang/String")), Some(path));
                return Ok(conversions
                    .iter()
                    .fold(text, |text, next| self.apply(next, vec![text], Purpose::Input)));
            }
            Value::Collection(ty, values) => match self.ty(*ty)? {
                TypeBinding::Array(component) => {
                    let items = self.items(values, component, path)?;
                    (
                        Expression::Array { component: component.clone(), items },
                        JavaType::array(component.clone()),
                    )
                }
                TypeBinding::Collection { class, element } => {
                    let items = self.items(values, element, path)?;
                    let ty = JavaType::Class(class.clone(), vec![element.clone()]);
                    (Expression::Collection { class: class.clone(), items }, ty)
                }
                _ => return Err(MISFIT),
            },
            Value::Map(ty, values) => {
                let TypeBinding::Map { class, key, value } = self.ty(*ty)? else { return Err(MISFIT) };
                let mut entries = Vec::with_capacity(values.len());
                for (at, entry) in values.iter().enumerate() {
                    entries.push((
                        self.build(&entry.0, key, path.key(at))?,
                        self.build(&entry.1, value, path.item(at))?,
                    ));
                }
                let ty = JavaType::Class(class.clone(), vec![key.clone(), value.clone()]);
                (Expression::Map { class: class.clone(), entries }, ty)
            }
            Value::Record { ty, fields, .. } => {
                let TypeBinding::StandIn { interface, answers: wanted } = self.ty(*ty)? else {
                    return Err(MISFIT);
                };
                let mut answers = Vec::with_capacity(fields.len());
                for (at, (answer, field)) in wanted.iter().zip(fields).enumerate() {
                    answers.push((answer.method.clone(), self.build(field, &answer.ty, path.item(at))?));
                }
                let name = interface.class_name().ok_or(MISFIT)?.into();
                (Expression::StandIn { interface: name, answers }, interface.clone())
            }
            Value::Omitted | Value::Bytes(..) | Value::Scout(_) => return Err(MISFIT),
        };
        Ok(self.add(expression, Some(ty), Some(path)))
    }
}

fn erased_operand(binding: &CallableBinding, index: usize) -> Built<String> {
    let signature = pathcomb_jvm_class::Signature::parse(&binding.operation.member.descriptor).ok();
    let descriptor = signature.and_then(|signature| Some(signature.parameters.get(index)?.descriptor()));
    descriptor.ok_or(Unbuildable("the arguments do not match the parameters"))
}

/// The number as a cast to the type would leave it.
fn whole(primitive: Primitive, number: i64) -> Scalar {
    let narrowed = match primitive {
        Primitive::Boolean => number & 1,
        Primitive::Byte => (number as i8).into(),
        Primitive::Char => (number as u16).into(),
        Primitive::Short => (number as i16).into(),
        Primitive::Int => (number as i32).into(),
        Primitive::Long => number,
        Primitive::Float => return Scalar::Float(number as f32),
        Primitive::Double => return Scalar::Double(number as f64),
    };
    Scalar::Whole(primitive, narrowed)
}
