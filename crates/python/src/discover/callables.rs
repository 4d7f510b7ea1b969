//! Callables and the shapes of their parameters.

use pathcomb_model::{
    CallKind, Callable, CallableId, Family, Origin, Parameter, Passing, Shape, ShapeId, Symbol,
};

use super::Builder;
use super::annotations::{Reading, basic_of};
use super::attributes::{Assignable, assignable, stored_as};
use super::facts::{
    Annotation, Binding, ClassId, Form, FunctionId, Member, MemberKind, ParameterId, ParameterKind, among,
    dotted, symbol,
};
use super::flows::{bound_arguments, callee};
use super::syntax::Expr;
use super::tables::Basic;

const PRECONDITION: &str = "_precondition";
/// Operators whose other operand is most often of the same class.
const SYMMETRIC: &str = "__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __add__ __sub__ __mul__ __matmul__ __truediv__ \
    __and__ __or__ __xor__ __iadd__ __isub__ __iand__ __ior__";

/// What a callable was made for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FunctionId),
    Constructor(ClassId),
    Member(ClassId, String, MemberKind),
}

impl<'f> Builder<'f> {
    fn cached(
        &mut self,
        key: Callee,
        make: impl FnOnce(&mut Self) -> Option<Callable>,
    ) -> Option<CallableId> {
        if !self.callables.contains_key(&key) {
            let callable = make(self)?;
            self.callables.insert(key.clone(), self.tables.add_callable(callable));
        }
        self.callables.get(&key).copied()
    }

    /// A function that the module binds.
    pub fn function_callable(&mut self, function: FunctionId) -> Option<CallableId> {
        let name = self.function_symbol(function)?;
        self.cached(Callee::Function(function), |this| {
            let guard =
                this.function_precondition(&name.expression, this.facts.functions[function].parameters.len());
            let precondition = guard.and_then(|guard| this.function_callable(guard));
            Some(Callable { precondition, ..this.describe(name, CallKind::Function, function, 0) })
        })
    }

    /// The best of the names that the module has for the function.
    pub fn function_symbol(&self, function: FunctionId) -> Option<Symbol> {
        let names = self.facts.globals.iter().filter_map(|(name, binding)| match binding {
            Binding::Function(bound, module) if *bound == function => Some(symbol(module, name)),
            _ => None,
        });
        names.min_by_key(|name| {
            (name.expression.starts_with('_'), name.expression != self.facts.functions[function].name)
        })
    }

    /// A member, for instances of `class` or called on it.
    pub fn member_callable(&mut self, class: ClassId, member: &Member) -> Option<CallableId> {
        let facts = self.facts;
        self.cached(Callee::Member(class, member.name.clone(), member.kind), |this| {
            let on_class = dotted(facts.classes[class].symbol.as_ref()?, &member.name);
            let on_instance = symbol("", &member.name);
            let (name, kind) = match member.kind {
                MemberKind::Static | MemberKind::Class => (on_class, CallKind::Function),
                MemberKind::Deleter => (dotted(&on_class, "fdel"), CallKind::Function),
                MemberKind::Getter => (on_instance, CallKind::Getter),
                MemberKind::Setter => (on_instance, CallKind::Setter),
                MemberKind::Method if member.name == "__enter__" => (on_instance, CallKind::Scope),
                MemberKind::Method => (on_instance, CallKind::Method),
            };
            let mut callable =
                this.describe(name, kind, member.function, usize::from(member.kind != MemberKind::Static));
            match kind {
                CallKind::Getter | CallKind::Scope => callable.parameters.clear(),
                CallKind::Setter => callable.parameters.truncate(1),
                _ => {}
            }
            callable.changes_state |= matches!(kind, CallKind::Setter | CallKind::Scope);
            if !matches!(member.kind, MemberKind::Static | MemberKind::Class) {
                let shape = this.class_shape(class, &[], &mut Reading::new(Some(class), None));
                if let Some(other) = callable.parameters.first().filter(|_| among(SYMMETRIC, &member.name)) {
                    this.tables.suggest(other.shape, shape);
                }
                callable.parameters.insert(0, required("self", shape));
            }
            callable.precondition =
                this.member_precondition(class, member).and_then(|guard| this.member_callable(class, guard));
            Some(callable)
        })
    }

    pub fn constructor(&mut self, class: ClassId) -> Option<CallableId> {
        let facts = self.facts;
        self.cached(Callee::Constructor(class), |this| {
            let name = facts.classes[class].symbol.clone()?;
            let mut parameters = Vec::new();
            match facts.constructor(class) {
                Some(function) => {
                    let takes_more = facts.functions[function]
                        .parameters
                        .iter()
                        .any(|each| each.kind == ParameterKind::VarPositional);
                    for id in this.constructor_parameters(class, function) {
                        let mut parameter =
                            Parameter { stored_as: stored_as(facts, class, id), ..this.parameter(id) };
                        if id.0 != function && !takes_more && parameter.passing == Passing::Either {
                            parameter.passing = Passing::ByName;
                        }
                        parameters.push(parameter);
                    }
                }
                None => parameters.extend(this.built_in_argument(class)),
            }
            // What a library's class can be told is of no interest.
            parameters.retain(|parameter| facts.classes[class].own || !parameter.optional);
            let guard = this.function_precondition(&name.expression, parameters.len());
            let assigned = this.assigned_parameters(class, &parameters);
            let precondition = guard.and_then(|guard| this.function_callable(guard));
            // A precondition takes the same arguments, so there is no room for more.
            parameters.extend(assigned.into_iter().filter(|_| precondition.is_none()));
            let mut bodies = ["__init__", "__new__", "__post_init__"]
                .into_iter()
                .filter_map(|name| facts.member(class, name));
            Some(Callable {
                overload: String::new(),
                symbol: name,
                kind: CallKind::Constructor,
                parameters,
                returns: this.type_for(class),
                changes_state: bodies.any(|member| {
                    facts.functions[member.function].definition.is_some_and(|id| this.changes_state[id])
                }),
                precondition,
            })
        })
    }

    /// With those of a base's constructor in place of any `*args` and `**kwargs` that are passed on to it.
    fn constructor_parameters(&self, class: ClassId, function: FunctionId) -> Vec<ParameterId> {
        let facts = self.facts;
        let own = self.parameter_ids(function, 1);
        let variadic = |kind| own.iter().map(|&id| facts.parameter(id)).find(|each| each.kind == kind);
        let (rest, options) = (variadic(ParameterKind::VarPositional), variadic(ParameterKind::VarKeyword));
        let forwarding =
            facts.body(function).into_iter().flat_map(|body| body.expressions()).find_map(|call| {
                let Expr::Call(called, arguments, named) = call else { return None };
                let mut starred =
                    arguments.iter().filter(|each| each.is_operation("Starred")).flat_map(Expr::children);
                let by_position = rest.is_some_and(|rest| starred.any(|each| each.is_name(&rest.name)));
                let by_name = options.is_some_and(|options| {
                    named.iter().any(|(name, each)| name.is_none() && each.is_name(&options.name))
                });
                (called.last_name() == Some("__init__") && (by_position || by_name)).then_some((
                    call,
                    called,
                    by_position,
                    by_name,
                ))
            });
        let Some((call, called, by_position, by_name)) = forwarding else { return own };
        let later = |base: FunctionId| {
            let mut rest = facts
                .lineage(class)
                .skip_while(|&each| Some(each) != facts.functions[function].owner)
                .skip(1);
            rest.any(|each| Some(each) == facts.functions[base].owner)
        };
        let inherited = match callee(facts, Some(function), called) {
            Some((base, _)) if later(base) => self.constructor_parameters(class, base),
            _ => Vec::new(),
        };
        let given: Vec<_> =
            bound_arguments(facts, Some(function), call).into_iter().map(|(id, _)| id).collect();
        let named_here = |name: &str| {
            own.iter().any(|&id| !facts.parameter(id).kind.is_variadic() && facts.parameter(id).name == name)
        };
        let is_passed_on = |id: &ParameterId| match facts.parameter(*id).kind {
            ParameterKind::PositionalOnly | ParameterKind::VarPositional => by_position,
            ParameterKind::KeywordOnly | ParameterKind::VarKeyword => by_name,
            ParameterKind::PositionalOrKeyword => true,
        };
        let inherited = inherited
            .into_iter()
            .filter(|id| is_passed_on(id) && !given.contains(id) && !named_here(&facts.parameter(*id).name));
        let kept =
            own.iter().copied().filter(|id| !(facts.parameter(*id).kind.is_variadic() && is_passed_on(id)));
        let mut all: Vec<_> = kept.chain(inherited).collect();
        all.sort_by_key(|&id| match facts.parameter(id).kind {
            ParameterKind::PositionalOnly | ParameterKind::PositionalOrKeyword => 0,
            ParameterKind::VarPositional => 1,
            ParameterKind::KeywordOnly => 2,
            ParameterKind::VarKeyword => 3,
        });
        all
    }

    /// What the constructor takes that a class inherits from a built-in type.
    fn built_in_argument(&mut self, class: ClassId) -> Option<Parameter> {
        let facts = self.facts;
        let is_exception =
            facts.lineage(class).any(|base| facts.classes[base].key() == ("", "BaseException"));
        let basic = facts
            .lineage(class)
            .find_map(|base| Basic::of(facts, base))
            .or(is_exception.then_some(Basic::Str))?;
        let shape = self.basic_shape(basic, &[], &mut Reading::new(None, None));
        let takes_value = !matches!(basic, Basic::DefaultDict | Basic::Namespace);
        takes_value.then(|| Parameter {
            passing: Passing::ByPosition,
            optional: true,
            ..required("value", shape)
        })
    }

    fn assigned_parameters(&mut self, class: ClassId, taken: &[Parameter]) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for (name, attribute) in assignable(self.facts, class) {
            let mut reading = Reading::new(Some(class), None);
            let shape = match attribute {
                _ if taken.iter().any(|parameter| parameter.name == name) => continue,
                Assignable::Link => self.class_shape(class, &[], &mut reading),
                Assignable::Data(value) => {
                    self.basic_shape(basic_of(value).unwrap_or(Basic::Float), &[], &mut reading)
                }
            };
            let stored_as = Some(name.to_owned());
            parameters.push(Parameter {
                passing: Passing::Assigned,
                optional: true,
                stored_as,
                ..required(name, shape)
            });
        }
        parameters
    }

    /// Enters and leaves what a function under `contextlib.contextmanager` returns.
    pub fn scope_of(&mut self, maker: CallableId) -> CallableId {
        let ty = self.tables.add_type(
            None,
            symbol("contextlib", "AbstractContextManager"),
            Family::Object,
            Origin::Library,
        );
        self.tables.type_mut(ty).members = ["__enter__", "__exit__"].map(str::to_owned).into();
        self.tables.type_mut(ty).makers.push(maker);
        self.tables.program.callables[maker.index()].returns = Some(ty);
        let shape = self.tables.shape(Shape::Object(ty));
        self.tables.add_callable(Callable {
            symbol: symbol("", "__enter__"),
            kind: CallKind::Scope,
            parameters: vec![required("self", shape)],
            changes_state: true,
            ..Callable::default()
        })
    }

    fn describe(&mut self, symbol: Symbol, kind: CallKind, function: FunctionId, bound: usize) -> Callable {
        let details = &self.facts.functions[function];
        let returned =
            details.returns.as_ref().and_then(|returns| self.facts.annotated_class(returns, details.owner));
        Callable {
            overload: String::new(),
            symbol,
            kind,
            parameters: self
                .parameter_ids(function, bound)
                .into_iter()
                .map(|id| self.parameter(id))
                .collect(),
            returns: returned.and_then(|class| self.tables.type_of(class)),
            changes_state: details.definition.is_none_or(|definition| self.changes_state[definition]),
            precondition: None,
        }
    }

    /// Without the first, if that is bound and is no `*args`.
    fn parameter_ids(&self, function: FunctionId, bound: usize) -> Vec<ParameterId> {
        let parameters = self.facts.functions[function].parameters.iter().enumerate();
        let free = parameters.filter(|(index, parameter)| *index >= bound || parameter.kind.is_variadic());
        free.map(|(index, _)| (function, index)).collect()
    }

    fn parameter(&mut self, id: ParameterId) -> Parameter {
        let parameter = self.facts.parameter(id);
        let each = self.parameter_shape(id);
        let (passing, shape) = self.passed(parameter.kind, each);
        let shape = if passing == Passing::SpreadByName { self.keywords_shape(id, shape) } else { shape };
        let is_set = parameter.symbolic.is_some() || parameter.concrete.is_some();
        let optional = parameter.default.is_some() && !is_set;
        Parameter { passing, optional, ..required(&parameter.name, shape) }
    }

    /// How a parameter takes arguments of this shape, and the shape of all that it takes.
    pub fn passed(&mut self, kind: ParameterKind, each: ShapeId) -> (Passing, ShapeId) {
        match kind {
            ParameterKind::PositionalOnly => (Passing::ByPosition, each),
            ParameterKind::PositionalOrKeyword => (Passing::Either, each),
            ParameterKind::KeywordOnly => (Passing::ByName, each),
            ParameterKind::VarPositional => (Passing::Spread, self.tables.collection(Basic::List, each)),
            ParameterKind::VarKeyword => {
                let key = self.tables.shape(Shape::Text(Basic::Str.ty()));
                (Passing::SpreadByName, self.tables.map(Basic::Dict, key, each))
            }
        }
    }

    /// For `*args` and `**kwargs`, the shape of each argument.
    pub fn parameter_shape(&mut self, id: ParameterId) -> ShapeId {
        if let Some(&shape) = self.parameter_shapes.get(&id) {
            return shape;
        }
        let facts = self.facts;
        let (function, parameter) = (&facts.functions[id.0], facts.parameter(id));
        let shape = if let Some(fixed) = &parameter.concrete {
            self.literal_shape(fixed)
        } else if let Some(shape) =
            parameter.symbolic.as_ref().and_then(|example| self.shape_like(&example.value))
        {
            shape
        } else if let Some(annotation) = &parameter.annotation {
            self.declared_shape(id, annotation)
        } else if self.oracle == Some(id.0) {
            self.tables.shape(Shape::Int)
        } else {
            *self.slots.entry(self.flows.representative(id)).or_insert_with(|| self.tables.unknown())
        };
        self.parameter_shapes.insert(id, shape);
        if let Some(likely) = parameter.default.as_ref().and_then(|default| self.shape_like(default)) {
            self.tables.suggest(shape, likely);
        }
        if parameter.annotation.is_none()
            && let Some(likely) = self.node_shape(id)
        {
            self.tables.suggest(shape, likely);
        }
        // A closure calls it only later, when its type has long been guessed.
        if !function.closures.is_empty()
            && let Some(likely) = self.stand_in_if_called(id.0, &parameter.name)
        {
            self.tables.suggest(shape, likely);
        }
        if let Some(documented) = &parameter.documented {
            let likely = self.annotated(documented, &mut Reading::new(function.owner, Some(id.0)));
            self.tables.alternatives(likely).into_iter().for_each(|each| self.tables.suggest(shape, each));
        }
        shape
    }

    /// What the annotation allows, and what else the code is ready for.
    fn declared_shape(&mut self, id: ParameterId, annotation: &Annotation) -> ShapeId {
        let facts = self.facts;
        let (function, parameter) = (&facts.functions[id.0], facts.parameter(id));
        let annotations = function.parameters.iter().filter_map(|each| each.annotation.as_ref());
        let takes_generic_class = annotations.flat_map(|each| facts.alternatives(each)).any(
            |each| matches!(each, Annotation::Class(class, arguments) if facts.classes[*class].own && !arguments.is_empty()),
        );
        let scope = (function.owner.is_none() && !takes_generic_class).then_some(id.0);
        let declared = self.annotated(annotation, &mut Reading::new(function.owner, scope));
        let is_open = |this: &Self, shape: ShapeId| matches!(this.tables.get(shape), Shape::Unknown(_));
        let mut shapes = vec![declared];
        let body = facts.body(id.0).filter(|_| !parameter.kind.is_variadic());
        // Only `None` can make a test of the truth of such an object fail.
        let is_always_true = facts.annotated_class(annotation, function.owner).is_some_and(|class| {
            let class = &facts.classes[class];
            class.own
                && class.form == Form::Plain
                && !["__bool__", "__len__"].iter().any(|name| class.attributes.contains(*name))
        });
        if parameter.default == Some(Expr::None)
            || body.is_some_and(|body| is_always_true && body.tests_truth_of(&parameter.name))
            || body.is_some_and(|body| body.tests_for_none(&parameter.name))
        {
            shapes.push(self.tables.none_shape());
        }
        if body.is_some_and(|body| body.tests_type_of(&parameter.name))
            && !self.tables.alternatives(declared).into_iter().any(|shape| is_open(self, shape))
        {
            shapes.push(self.tables.unknown());
        }
        self.tables.choice(shapes)
    }

    fn function_precondition(&self, name: &str, arity: usize) -> Option<FunctionId> {
        let guard = self.facts.global_function(&format!("{name}{PRECONDITION}"))?;
        // Under another name, a function is not its own precondition.
        let is_distinct = self.facts.global_function(name) != Some(guard);
        (is_distinct && self.facts.functions[guard].parameters.len() == arity).then_some(guard)
    }

    fn member_precondition(&self, class: ClassId, member: &Member) -> Option<&'f Member> {
        let facts = self.facts;
        let arity = |member: &Member| facts.functions[member.function].parameters.len();
        let guard = facts.member(class, &format!("{}{PRECONDITION}", member.name))?;
        (guard.kind == member.kind && arity(guard) == arity(member)).then_some(guard)
    }

    pub fn is_precondition(&self, id: FunctionId) -> bool {
        let facts = self.facts;
        let function = &facts.functions[id];
        let Some(guarded) = function.name.strip_suffix(PRECONDITION) else { return false };
        let arity = match (function.owner, facts.global(guarded)) {
            (Some(owner), _) => {
                return facts
                    .member(owner, guarded)
                    .is_some_and(|member| self.member_precondition(owner, member).is_some());
            }
            (_, Some(Binding::Function(guarded, _))) => facts.functions[*guarded].parameters.len(),
            (_, Some(Binding::Class(class))) => facts
                .constructor(*class)
                .map_or(0, |function| self.constructor_parameters(*class, function).len()),
            _ => return false,
        };
        self.function_precondition(guarded, arity).is_some()
    }
}

pub fn required(name: &str, shape: ShapeId) -> Parameter {
    Parameter { name: name.to_owned(), shape, ..Parameter::default() }
}
