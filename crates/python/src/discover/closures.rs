//! Calls of the closures that functions return. Nothing else would run the body of a decorator's wrapper.

use pathcomb_model::{CallKind, Callable, CallableId, Family, Origin, Parameter, Passing, Shape, ShapeId};

use super::Builder;
use super::callables::required;
use super::facts::{Closure, FunctionId, dotted, symbol};
use super::tables::Basic;

impl Builder<'_> {
    /// Calls what `maker` returns, which is a closure written within `outer`.
    pub fn closure_callable(
        &mut self,
        maker: CallableId,
        closure: &Closure,
        outer: FunctionId,
    ) -> CallableId {
        let ty = self.tables.add_type(None, symbol("types", "FunctionType"), Family::Object, Origin::Project);
        // The function may be a target too, and what it returns there is no instance of this type.
        let mut maker = Callable { returns: Some(ty), ..self.tables.callable(maker).clone() };
        // A maker has no receiver, so a method is called on its class.
        if maker.kind == CallKind::Method
            && let Shape::Object(receiver) = *self.tables.get(maker.parameters[0].shape)
        {
            maker.symbol = dotted(&self.tables.type_mut(receiver).symbol, &maker.symbol.expression);
            maker.kind = CallKind::Function;
            maker.parameters[0].passing = Passing::ByPosition;
        }
        let maker = self.tables.add_callable(maker);
        self.tables.type_mut(ty).makers.push(maker);
        let mut parameters = vec![required("self", self.tables.shape(Shape::Object(ty)))];
        for (name, kind, optional) in &closure.parameters {
            let each = self.stand_in_if_called(outer, name).unwrap_or_else(|| self.tables.unknown());
            let (passing, shape) = self.passed(*kind, each);
            parameters.push(Parameter { passing, optional: *optional, ..required(name, shape) });
        }
        let call = self.tables.add_callable(Callable {
            symbol: symbol("", "__call__"),
            kind: CallKind::Method,
            parameters,
            changes_state: self.facts.functions[outer].definition.is_some_and(|id| self.changes_state[id]),
            ..Callable::default()
        });
        self.tables.type_mut(ty).methods.push(call);
        call
    }

    /// A function that takes anything, if the code calls this variable.
    pub fn stand_in_if_called(&mut self, function: FunctionId, variable: &str) -> Option<ShapeId> {
        let body = self.facts.body(function).filter(|body| !body.tests_type_of(variable))?;
        body.expressions().find_map(|expr| expr.call_of(variable))?;
        let result = self.tables.unknown();
        Some(self.tables.record(Basic::Function, Vec::new(), vec![result]))
    }
}
