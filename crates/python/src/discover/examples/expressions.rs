//! The values of expressions, as far as literals decide them.

use pathcomb_model::{CallableId, Path, Symbol, Value};

use super::{Known, MOST_ITEMS, Script};
use crate::discover::facts::{Binding, ClassId, Member, MemberKind, dotted, symbol};
use crate::discover::syntax::Expr;
use crate::discover::tables::Basic;

impl Script<'_, '_> {
    pub fn value(&mut self, expr: &Expr) -> Option<Value> {
        let known = self.evaluate(expr);
        self.argument(&known)
    }

    pub(super) fn argument(&self, known: &Known) -> Option<Value> {
        match known {
            Known::Plain(value) => Some(value.clone()),
            Known::Result(index, _) => Some(Value::Alias(Path::result(self.calls[*index].id))),
            _ => None,
        }
    }

    fn values(&mut self, exprs: Vec<&Expr>) -> Option<Vec<Value>> {
        // All are evaluated, for the calls in them.
        let values: Vec<_> = exprs.into_iter().map(|expr| self.value(expr)).collect();
        values.into_iter().collect()
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Known {
        let value = match expr {
            Expr::Name(name) => return self.variable(name),
            Expr::Instance(class) => return Known::Instance(*class),
            Expr::Attribute(object, name) => {
                let object = self.evaluate(object);
                return self.attribute(object, name);
            }
            Expr::Call(callee, arguments, named) => return self.call(expr, callee, arguments, named),
            Expr::Subscript(object, key) => {
                let operands = vec![self.evaluate(object), self.evaluate(key)];
                return self.operator("__getitem__", operands);
            }
            Expr::Operation(operation, operands) => return self.operation(operation, operands),
            Expr::Display(kind, _) => {
                let items = self.values(expr.children());
                Basic::named(kind).zip(items).map(|(basic, items)| Value::Collection(basic.ty(), items))
            }
            Expr::Dict(_) => self.values(expr.children()).map(|flat| {
                Value::Map(
                    Basic::Dict.ty(),
                    flat.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect(),
                )
            }),
            Expr::Lambda(source, arity, _) => {
                source.as_ref().map(|source| self.function_value(symbol("", source), *arity))
            }
            Expr::Member(class, name) => self.builder.variant(*class, name).map(Value::Constant),
            _ => self.builder.scalar(expr),
        };
        value.map_or(Known::Nothing, Known::Plain)
    }

    fn function_value(&mut self, name: Symbol, arity: u32) -> Value {
        Value::Constant(self.builder.tables.constant(name, Basic::Function.ty(), Some(arity)))
    }

    fn variable(&mut self, name: &str) -> Known {
        match self.variables.get(name) {
            Some(known) => known.clone(),
            None => self.global(name),
        }
    }

    fn global(&mut self, name: &str) -> Known {
        let facts = self.builder.facts;
        match facts.global(name) {
            Some(Binding::Value(value)) => self.evaluate(value),
            Some(Binding::Class(class)) => Known::Class(*class),
            Some(Binding::Function(function, module)) => {
                let arity = facts.functions[*function].required_arguments();
                Known::Plain(self.function_value(symbol(module, name), arity))
            }
            Some(Binding::Module) => Known::Module,
            Some(Binding::StandardFunction) => Known::Nothing,
            None => match name {
                "abs" | "bool" | "float" | "int" | "len" | "str" | "sum" => {
                    Known::Plain(self.function_value(symbol("", name), 1))
                }
                "max" | "min" => Known::Plain(self.function_value(symbol("", name), 2)),
                // A doctest may import the module itself, or a class that the module does not.
                _ if facts.module.split('.').any(|part| part == name) => Known::Module,
                _ => facts
                    .classes
                    .iter()
                    .position(|class| class.name == name)
                    .map_or(Known::Nothing, Known::Class),
            },
        }
    }

    pub(super) fn attribute(&mut self, object: Known, name: &str) -> Known {
        let facts = self.builder.facts;
        match object {
            Known::Module => self.global(name),
            Known::Class(class) if facts.classes[class].variants.iter().any(|variant| variant == name) => {
                self.evaluate(&Expr::Member(class, name.to_owned()))
            }
            Known::Class(outer) => {
                let inner = facts.classes[outer].symbol.as_ref().map(|outer| dotted(outer, name));
                facts
                    .own_classes()
                    .find(|&class| inner.is_some() && facts.classes[class].symbol == inner)
                    .map_or(Known::Nothing, Known::Class)
            }
            _ => match self.member(&object, name, MemberKind::Getter) {
                Some(getter) => self.invoke(getter, vec![object], Vec::new()),
                None => Known::Nothing,
            },
        }
    }

    pub(super) fn class_of(&self, known: &Known) -> Option<ClassId> {
        let tables = &self.builder.tables;
        match known {
            Known::Result(_, class) => *class,
            Known::Instance(class) => Some(*class),
            Known::Plain(Value::Object(maker, _)) => tables.class_of(tables.callable(*maker).returns?),
            Known::Plain(Value::Constant(constant)) => {
                tables.class_of(tables.program.constants[constant.index()].ty)
            }
            _ => None,
        }
    }

    pub(super) fn member(&mut self, receiver: &Known, name: &str, kind: MemberKind) -> Option<CallableId> {
        let class = self.class_of(receiver)?;
        let members = self.builder.facts.members(class);
        let (owner, member) =
            members.into_iter().find(|(_, member)| member.name == name && member.kind == kind)?;
        self.callable(class, owner, member)
    }

    pub(super) fn callable(&mut self, class: ClassId, owner: ClassId, member: &Member) -> Option<CallableId> {
        let facts = self.builder.facts;
        facts.functions[member.function].definition.filter(|_| self.builder.has_instances(class))?;
        self.builder.member_callable(if facts.classes[owner].local { owner } else { class }, member)
    }

    fn operation(&mut self, operation: &str, operands: &[Expr]) -> Known {
        let mut operands: Vec<_> = operands.iter().map(|operand| self.evaluate(operand)).collect();
        let method = match (operation, &operands[..]) {
            ("Mult", [Known::Plain(Value::Collection(ty, items)), Known::Plain(Value::Int(times))]) => {
                let times = usize::try_from(times)
                    .ok()
                    .filter(|times| times.saturating_mul(items.len().max(1)) <= MOST_ITEMS);
                let repeated = times.filter(|_| items.iter().all(|item| item.children(Path(0)).is_empty()));
                return repeated.map_or(Known::Nothing, |times| {
                    Known::Plain(Value::Collection(*ty, vec![items.clone(); times].concat()))
                });
            }
            ("In" | "NotIn", _) => {
                operands.reverse();
                "__contains__"
            }
            ("Add", _) => "__add__",
            ("Sub", _) => "__sub__",
            ("Mult", _) => "__mul__",
            ("Div", _) => "__truediv__",
            ("BitAnd", _) => "__and__",
            ("BitOr", _) => "__or__",
            ("USub", _) => "__neg__",
            ("Eq", _) => "__eq__",
            ("NotEq", _) => "__ne__",
            ("Lt", _) => "__lt__",
            ("LtE", _) => "__le__",
            ("Gt", _) => "__gt__",
            ("GtE", _) => "__ge__",
            _ => return Known::Nothing,
        };
        self.operator(method, operands)
    }

    pub(super) fn operator(&mut self, method: &str, operands: Vec<Known>) -> Known {
        match operands.first().and_then(|receiver| self.member(receiver, method, MemberKind::Method)) {
            Some(callable) => self.invoke(callable, operands, Vec::new()),
            None => Known::Nothing,
        }
    }
}
