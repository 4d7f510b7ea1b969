//! Which values an input may have.

use pathcomb_jvm_class::{Access, Instruction, JavaType, Member, Primitive};
use pathcomb_jvm_script::{Action, Answer, Operation, TypeBinding, domain_of};
use pathcomb_model::{Family, Shape, ShapeId};

use super::catalogue::Catalogue;
use super::form::{Form, is_default_box};
use super::generics::{OBJECT, STRING, erasure, named, simple_name};
use super::height::MAKESHIFT;
use super::invocation::{Input, Invocation, Taker};
use super::platform;
use super::usage::{Expected, Null, Usage};

/// How many of the classes that the code expects a place of the type `Object` gets.
const MAX_EXPECTED: usize = 12;
const MAX_ANSWERS: usize = 12;
/// How many stand-ins deep one may return another.
const MAX_STAND_IN_NESTING: u32 = 2;

impl Catalogue<'_> {
    /// `distance` says how many makers away from a target the input is.
    pub(super) fn input_shape(&mut self, input: &Input, distance: u32) -> ShapeId {
        if let Taker::Receiver(ty) = &input.taker {
            let is_made = matches!(Form::of(self.library, ty), Form::Object | Form::Enum(_));
            let shape = match is_made && self.makers.height(ty).is_some() {
                true => Some(self.object(ty, distance)),
                false => self.shape(ty, &Usage::default(), distance),
            };
            return shape.unwrap_or(self.tables.doubtful_null);
        }
        let mut usage = (*self.makers.usage(input)).clone();
        if let Taker::Operand(method, 1) = &input.taker
            && matches!(
                method.member.key(),
                (_, "equals", "(Ljava/lang/Object;)Z") | (_, "compareTo", "(Ljava/lang/Object;)I")
            )
        {
            let is_equals = &*method.member.name == "equals";
            usage.expected.tested.splice(0..0, is_equals.then(|| method.class.name.clone()));
            usage.expected.cast.insert(0, method.class.name.clone());
            usage.null = usage.null.max(if is_equals { Null::Allowed } else { Null::Unforeseen });
        }
        let shape = match self.hinted(input) {
            Some(types) => self.any_of(types, &input.ty, distance),
            None => self.shape(&input.ty, &usage, distance),
        };
        let null = match usage.null {
            // Leaving the field alone is as good as null.
            _ if matches!(input.ty, JavaType::Primitive(_)) || input.is_optional && shape.is_some() => None,
            Null::Allowed => Some(self.tables.null),
            _ if input.is_link && !usage.is_needed => Some(self.link_null(input, usage.null)),
            Null::TestedElsewhere => Some(self.tables.doubtful_null),
            Null::Unforeseen => {
                (!usage.is_needed && self.is_remote(&input.ty)).then_some(self.tables.doubtful_null)
            }
        };
        let order = if input.is_link || self.is_remote(&input.ty) { [null, shape] } else { [shape, null] };
        self.tables.choice(order.into_iter().flatten()).unwrap_or(self.tables.doubtful_null)
    }

    /// A chain has to end in null, unless there is another way to make a node.
    fn link_null(&self, input: &Input, null: Null) -> ShapeId {
        let is_end = input.stored_as.is_some() || null != Null::Unforeseen || self.needs_itself(input);
        if is_end { self.tables.null } else { self.tables.doubtful_null }
    }

    fn needs_itself(&self, input: &Input) -> bool {
        self.makers.of(&input.ty).iter().all(|maker| maker.inputs.iter().any(|it| it.ty == input.ty))
    }

    /// Whether its makers may count on null being the plainest value in its place.
    fn is_remote(&self, ty: &JavaType) -> bool {
        matches!(Form::of(self.library, ty), Form::Object)
            && self.makers.height(ty).is_none_or(|height| height > MAKESHIFT)
            && !self.makers.can_stand_in(ty)
    }

    pub(super) fn shape(&mut self, ty: &JavaType, usage: &Usage, distance: u32) -> Option<ShapeId> {
        let name = simple_name(ty);
        let shape = match Form::of(self.library, ty) {
            Form::Scalar(primitive) => domain_of(primitive).map_or(Shape::Float, Shape::Word),
            Form::Text => Shape::Text(self.tables.string),
            Form::Anything => return self.anything(ty, &usage.expected, distance),
            Form::Number => {
                let usual = ["java/lang/Integer", "java/lang/Double"].map(JavaType::class);
                let tested = usage.expected.tested.iter().map(|name| named(name));
                return self.any_of(usual.into_iter().chain(tested).collect(), ty, distance);
            }
            Form::ClassLiteral(bound) => return self.class_literals(&bound),
            Form::Array(JavaType::Primitive(Primitive::Char)) => {
                let conversion = Operation::new(Action::Call, STRING, "toCharArray", "()[C");
                Shape::Text(self.tables.ty(TypeBinding::Text(vec![conversion]), Family::Text, &name))
            }
            Form::Array(component) => return Some(self.array(&component, usage, distance)),
            Form::Collection(class, item) => {
                let is_set = self.library.is_subclass(class, "java/util/Set");
                let element = self.item(&item, usage, distance);
                let binding = TypeBinding::Collection { class: class.into(), element: item };
                let ty = self.tables.ty(binding, if is_set { Family::Set } else { Family::Sequence }, &name);
                Shape::Collection { ty, element }
            }
            Form::Map(class, key, value) => {
                let shapes =
                    [self.item(&key, &Usage::default(), distance), self.item(&value, usage, distance)];
                let ty =
                    self.tables.ty(TypeBinding::Map { class: class.into(), key, value }, Family::Map, &name);
                Shape::Map { ty, key: shapes[0], value: shapes[1] }
            }
            Form::Enum(class) => {
                let id = self.tables.object(&JavaType::class(&class.name));
                let members = class.fields.iter().filter(|field| field.access.has(Access::ENUM));
                let members: Vec<_> = members.map(|it| self.tables.field_constant(&it.member, id)).collect();
                return self.tables.choice(members);
            }
            Form::Object => return self.instances(ty, distance),
        };
        Some(self.tables.shape(shape))
    }

    pub(super) fn array(&mut self, component: &JavaType, usage: &Usage, distance: u32) -> ShapeId {
        let element = self.item(component, usage, distance);
        let name = format!("{}[]", simple_name(component));
        let ty = self.tables.ty(TypeBinding::Array(component.clone()), Family::Sequence, &name);
        self.tables.shape(Shape::Collection { ty, element })
    }

    fn item(&mut self, ty: &JavaType, container: &Usage, distance: u32) -> ShapeId {
        let usage = Usage { expected: container.item_expected.clone(), ..Usage::default() };
        let null = match container.item_null {
            _ if matches!(ty, JavaType::Primitive(_)) => None,
            Null::Unforeseen => None,
            Null::TestedElsewhere => Some(self.tables.doubtful_null),
            Null::Allowed => Some(self.tables.null),
        };
        let shape = self.shape(ty, &usage, distance);
        self.tables.choice(shape.into_iter().chain(null)).unwrap_or(self.tables.doubtful_null)
    }

    /// Real objects where they are to be had, and a stand-in beside them where a lambda would do.
    fn instances(&mut self, ty: &JavaType, distance: u32) -> Option<ShapeId> {
        let height = self.makers.height(ty);
        let object = height.map(|_| self.object(ty, distance));
        if !self.makers.can_stand_in(ty) {
            return object;
        }
        let is_near = height.is_some_and(|height| height <= MAKESHIFT);
        let is_listed = ty.class_name().and_then(platform::makers).is_some();
        let is_function = !is_listed && self.makers.abstract_methods(ty).len() == 1;
        let stand_in = if !is_near || is_function { self.stand_in(ty, distance, is_near) } else { None };
        self.tables
            .choice(if is_near { [object, stand_in] } else { [stand_in, object] }.into_iter().flatten())
    }

    /// Its methods that the source file calls get their answers first.
    fn stand_in(&mut self, ty: &JavaType, distance: u32, has_real: bool) -> Option<ShapeId> {
        if self.stand_in_nesting >= MAX_STAND_IN_NESTING {
            return None;
        }
        let mut methods = self.makers.abstract_methods(ty);
        let is_small = methods.len() <= 4;
        methods.retain(|(method, _)| !method.member.descriptor.ends_with(")V"));
        methods.sort_by_key(|(method, _)| !self.is_called(&method.member));
        let (mut answers, mut fields, mut is_complete) = (Vec::new(), Vec::new(), true);
        self.stand_in_nesting += 1;
        for (method, scope) in &methods {
            let is_generic = method.class.signature_of(method).is_none_or(|it| !it.variables.is_empty());
            let result = Invocation::of(self.library, method, scope, ty).and_then(|it| it.gives);
            let is_wanted = (is_small || self.is_called(&method.member)) && answers.len() < MAX_ANSWERS;
            let is_fit = |result: &&JavaType| {
                is_wanted && !is_generic && erasure(result) != erasure(ty) && self.library.can_name(result)
            };
            let shape =
                result.as_ref().filter(is_fit).and_then(|it| self.shape(it, &Usage::default(), distance + 1));
            match (result, shape) {
                (Some(ty), Some(shape)) => {
                    answers.push(Answer { method: method.member.clone(), ty });
                    fields.push(shape);
                }
                (result, _) => is_complete &= matches!(result, Some(JavaType::Primitive(_))),
            }
        }
        self.stand_in_nesting -= 1;
        // Another version of the file may call other methods, and must find the answers in the same order.
        let mut pairs: Vec<_> = answers.into_iter().zip(fields).collect();
        pairs.sort_by_cached_key(|(it, _)| (it.method.name.clone(), it.method.descriptor.clone()));
        let (answers, fields): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let names = answers.iter().map(|answer| answer.method.name.to_string()).collect();
        let is_projects = ty.class_name().is_some_and(|name| !self.library.is_platform(name));
        let may_lie = has_real && is_projects && !answers.is_empty();
        let binding = TypeBinding::StandIn { interface: ty.clone(), answers };
        let id = self.tables.ty(binding, Family::Function, &simple_name(ty));
        self.tables.doubts.incomplete.extend((!is_complete).then_some(id));
        self.tables.doubts.impostors.extend(may_lie.then_some(id));
        Some(self.tables.shape(Shape::Record { ty: id, names, fields }))
    }

    fn is_called(&self, method: &Member) -> bool {
        let is_it = |it: &Member| it.name == method.name && it.descriptor == method.descriptor;
        self.own_instructions().filter_map(Instruction::callee).any(is_it)
    }

    fn own_instructions(&self) -> impl Iterator<Item = &Instruction> {
        let bodies = self.library.own.iter().flat_map(|class| &class.methods).flat_map(|method| &method.code);
        bodies.flat_map(|code| &code.instructions)
    }

    /// Code that casts without a test gets only what it casts to. Where nothing is known, the classes are those that
    /// the source file tests for anywhere.
    fn anything(&mut self, place: &JavaType, expected: &Expected, distance: u32) -> Option<ShapeId> {
        self.has_guessed = true;
        let mut types: Vec<_> =
            expected.tested.iter().chain(&expected.cast).map(|name| named(name)).collect();
        if expected.tested.is_empty()
            && !expected.is_inspected
            && let Some(shape) = self.any_of(types.clone(), place, distance)
        {
            return Some(shape);
        }
        let is_unknown = types.is_empty();
        types.truncate(MAX_EXPECTED);
        types.extend([STRING, "java/lang/Integer"].map(JavaType::class));
        if is_unknown && distance <= 1 {
            let tested = self.own_instructions().filter_map(|instruction| match instruction {
                Instruction::InstanceOf(class) => Some(named(class)),
                _ => None,
            });
            types.extend(tested.take(MAX_EXPECTED / 2));
            if expected.is_inspected {
                types
                    .extend(["java/lang/Long", "java/lang/Double", "java/lang/Boolean"].map(JavaType::class));
                types.extend(self.library.own.first().map(|class| JavaType::class(&class.name)));
            }
        }
        self.any_of(types, place, distance)
    }

    /// The values of those types that fit a wider place.
    fn any_of(&mut self, types: Vec<JavaType>, place: &JavaType, distance: u32) -> Option<ShapeId> {
        // The items of a container are no containers, so that these come to an end.
        let is_item = |ty: &&JavaType| {
            self.library.can_name(ty)
                && matches!(Form::of(self.library, ty), Form::Text | Form::Object | Form::Enum(_))
        };
        let items = types
            .iter()
            .filter(is_item)
            .filter(|ty| self.makers.has_value(ty))
            .filter_map(JavaType::class_name);
        let cast = items
            .filter(|it| !self.library.is_platform(it))
            .chain([STRING])
            .take(2)
            .map(Into::into)
            .collect();
        let plain = Usage { item_expected: Expected { cast, ..Expected::default() }, ..Usage::default() };
        let mut shapes = Vec::new();
        let fits = |ty: &&JavaType| self.library.can_name(ty) && self.library.is_erased_subtype(ty, place);
        for ty in types.iter().filter(fits).collect::<Vec<_>>() {
            shapes.extend(match Form::of(self.library, ty) {
                Form::Anything => None,
                Form::Scalar(Primitive::Boolean) => Some(self.tables.shape(Shape::Bool)),
                Form::Scalar(primitive) if !is_default_box(primitive) => Some(self.object(ty, distance)),
                _ => self.shape(ty, &plain, distance.max(2)),
            });
        }
        self.tables.choice(shapes)
    }

    fn class_literals(&mut self, bound: &JavaType) -> Option<ShapeId> {
        let mut classes = vec![erasure(bound)];
        if bound.class_name() == Some(OBJECT) {
            self.has_guessed = true;
            classes = [STRING, "java/lang/Integer", OBJECT].map(JavaType::class).to_vec();
            let mentioned = self.own_instructions().filter_map(|instruction| match instruction {
                Instruction::Push(pathcomb_jvm_class::Literal::Class(class)) => Some(named(class)),
                _ => None,
            });
            classes.extend(mentioned.take(MAX_EXPECTED));
        }
        classes.retain(|class| self.library.can_name(class));
        let literals: Vec<_> = classes.iter().map(|class| self.tables.class_literal(class)).collect();
        self.tables.choice(literals)
    }
}
