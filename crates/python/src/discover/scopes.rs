//! Leaving a context manager by an exception, which the empty `with` block of a test never does.

use pathcomb_model::{CallKind, Callable, CallableId, Family, Origin, Parameter, Passing, Shape, ShapeId};

use super::Builder;
use super::annotations::Reading;
use super::callables::required;
use super::facts::{ClassId, Member, among, dotted, symbol};
use super::syntax::Expr;
use super::tables::Basic;

/// Those that a method may single out, and that need no arguments.
const EXCEPTIONS: &str = "ArithmeticError AssertionError AttributeError IndexError KeyError LookupError OSError \
    RuntimeError TimeoutError TypeError ValueError ZeroDivisionError";

impl Builder<'_> {
    /// Calls `__exit__` or `__aexit__` with an exception. None if it ignores that, or no entered instance can be had.
    pub fn failing_exit(&mut self, class: ClassId, exit: &Member) -> Option<CallableId> {
        let body = self.facts.body(exit.function)?;
        let names: Vec<_> = body.expressions().filter_map(Expr::name).collect();
        body.parameters.iter().skip(1).find(|parameter| names.contains(&parameter.as_str()))?;
        let exception = names.iter().find(|name| among(EXCEPTIONS, name)).unwrap_or(&"ValueError");
        let mut parameters =
            vec![required("self", self.entered_shape(class, &exit.name.replace("exit", "enter"))?)];

        let ty = self.tables.add_type(None, symbol("", exception), Family::Object, Origin::Builtin);
        let kind = self.tables.constant(symbol("", exception), Basic::Function.ty(), Some(1));
        let error = self.tables.constant(symbol("", &format!("{exception}()")), ty, None);
        for (name, constant) in [("kind", kind), ("error", error), ("traceback", self.tables.none())] {
            let shape = self.tables.shape(Shape::Constant(constant));
            parameters.push(Parameter { passing: Passing::ByPosition, ..required(name, shape) });
        }
        Some(self.tables.add_callable(Callable {
            symbol: symbol("", &exit.name),
            kind: CallKind::Method,
            parameters,
            changes_state: true,
            ..Callable::default()
        }))
    }

    /// Any instance if entering changes nothing, and otherwise what `__enter__` gives if that is the instance.
    fn entered_shape(&mut self, class: ClassId, enter: &str) -> Option<ShapeId> {
        let facts = self.facts;
        let instance = self.class_shape(class, &[], &mut Reading::new(Some(class), None));
        let Some(function) = facts.member(class, enter).map(|member| member.function) else {
            return Some(instance);
        };
        if !self.changes_state[facts.functions[function].definition?] {
            return Some(instance);
        }
        let (body, receiver) = (facts.body(function)?, facts.receiver_name(function)?);
        let gives_itself =
            body.returned().next().is_some() && body.returned().all(|value| value.is_name(receiver));
        let name = facts.classes[class].symbol.as_ref().filter(|_| gives_itself && enter == "__enter__")?;
        let ty = self.tables.add_type(None, name.clone(), Family::Object, Origin::Project);
        let maker = self.tables.add_callable(Callable {
            symbol: dotted(name, enter),
            parameters: vec![Parameter { passing: Passing::ByPosition, ..required("manager", instance) }],
            returns: Some(ty),
            changes_state: true,
            ..Callable::default()
        });
        self.tables.type_mut(ty).makers.push(maker);
        Some(self.tables.shape(Shape::Object(ty)))
    }
}
