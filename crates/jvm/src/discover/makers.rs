//! The ways to make an object of a type: constructors, factories, constants, builders and other classes' methods.

use std::collections::BTreeSet;
use std::rc::Rc;

use pathcomb_jvm_class::{Access, Definition, Instruction, JavaType, Member};
use pathcomb_jvm_script::{Action, Operation, Role};

use super::Conventions;
use super::class::Class;
use super::form::concrete;
use super::generics::{OBJECT, Scope, erasure};
use super::invocation::{Input, Invocation, Taker};
use super::library::{Library, Memo, Method};
use super::platform;
use super::reach::Reach;
use super::usage::Usages;

/// How many subtypes of a type are considered.
const MAX_SUBTYPES: usize = 40;
/// How many other classes are searched for a method that gives a type.
const MAX_PRODUCERS_SEARCHED: usize = 120;
const ENOUGH_PRODUCERS: usize = 16;
/// In a large framework everything leads to everything. Types past this many have no makers.
const MAX_TYPES: usize = 1_500;

pub struct Makers<'l> {
    pub library: &'l Library,
    pub usages: Usages<'l>,
    pub reach: Reach<'l>,
    pub conventions: &'l Conventions,
    direct: Memo<JavaType, Rc<[Invocation]>>,
    all: Memo<JavaType, Rc<[Invocation]>>,
    subtypes: Memo<JavaType, Rc<[JavaType]>>,
    pub(super) within: Memo<(JavaType, u32), bool>,
}

impl<'l> Makers<'l> {
    pub fn new(
        library: &'l Library,
        conventions: &'l Conventions,
        watched: &'l BTreeSet<String>,
    ) -> Makers<'l> {
        let (usages, reach) = (Usages::new(library, watched), Reach::new(library));
        let (direct, all, subtypes, within) = Default::default();
        Makers { library, usages, reach, conventions, direct, all, subtypes, within }
    }

    /// Those that give just this type. Other classes' methods count only where neither it nor a subtype has a maker that
    /// takes plain values or, for a class under test, any maker.
    pub fn of(&self, ty: &JavaType) -> Rc<[Invocation]> {
        self.all.get(ty, Rc::default, || {
            let Some(class) = self.library.class_of(ty) else { return Rc::default() };
            let is_plain = |input: &Input| match self.library.is_own(&class.name) {
                true => input.ty.class_name() != ty.class_name(),
                false => self.library.class_of(&input.ty).is_none_or(|it| it.is_platform || it.is_enum()),
            };
            let is_enough = |maker: &Invocation| {
                (!maker.is_builder() || self.library.is_own(&class.name))
                    && maker.inputs.iter().all(|input| input.is_link || input.is_optional || is_plain(input))
            };
            let has_own = |ty: &JavaType| self.direct(ty).iter().any(is_enough);
            if !self.library.can_see(&class) {
                self.revealers(&class).into()
            } else if has_own(ty) || self.subtypes(ty).iter().any(has_own) {
                self.direct(ty)
            } else {
                self.direct(ty).iter().cloned().chain(self.producers(&class, ty)).collect()
            }
        })
    }

    /// The nearest first.
    pub fn subtypes(&self, ty: &JavaType) -> Rc<[JavaType]> {
        self.subtypes.get(ty, Rc::default, || {
            let library = self.library;
            let Some(class) = library.class_of(ty).filter(|it| !it.is_enum()) else { return Rc::default() };
            let plain = concrete(library, &class, ty);
            let is_listed = platform::makers(&class.name).is_some()
                || !class.is_abstract() && library.is_own(&class.name);
            let subclasses = library.subclasses(&class);
            let subclasses = subclasses.iter().filter(|it| {
                !it.is_platform
                    && (!is_listed || class.permitted().is_some() || library.mentioned.contains(&it.name))
            });
            let subtypes = subclasses.filter_map(|subclass| library.as_subtype(subclass, ty));
            (plain != *ty).then_some(plain).into_iter().chain(subtypes).take(MAX_SUBTYPES).collect()
        })
    }

    fn direct(&self, ty: &JavaType) -> Rc<[Invocation]> {
        self.direct.get(ty, Rc::default, || {
            let library = self.library;
            let Some(class) = library.class_of(ty) else { return Rc::default() };
            let is_usable =
                self.direct.count() <= MAX_TYPES && library.can_see(&class) && library.trouble(ty).is_none();
            if !is_usable || concrete(library, &class, ty) != *ty {
                return Rc::default();
            } else if class.is_platform && !class.is_enum() {
                return self.listed(&class, ty).into();
            }
            let can_construct = !class.is_abstract() && !class.is_enum();
            let methods = Method::all_of(&class).filter(|method| match method.member.is_constructor() {
                true => can_construct,
                false => method.is_static() && !class.is_enum() && returns(method, &class.name),
            });
            let mut found: Vec<_> = methods.filter_map(|method| self.maker(&method, ty)).collect();
            found.extend(self.constants(&class, ty));
            found.extend(self.builders(&class, ty));
            found.into()
        })
    }

    fn maker(&self, method: &Method, ty: &JavaType) -> Option<Invocation> {
        let is_usable = self.library.can_use(&method.class, method) && self.reach.trouble(method).is_none();
        let maker = is_usable.then(|| Invocation::giving(self.library, method, ty))??;
        let mut maker = self.complete(Some(maker).filter(|it| it.is_writable(self.library))?);
        maker.gives = Some(ty.clone());
        Some(maker)
    }

    /// The class's static final fields of the type.
    fn constants(&self, class: &Class, ty: &JavaType) -> Vec<Invocation> {
        let descriptor = ty.descriptor();
        let is_constant = |field: &&Definition| {
            field.is_static() && field.access.has(Access::FINAL) && *field.member.descriptor == descriptor
        };
        let fields = class.fields.iter().filter(is_constant).filter(|it| self.library.can_use(class, it));
        let constants = fields.filter_map(|field| Invocation::constant(self.library, class, field, ty));
        constants.map(|constant| Invocation { gives: Some(ty.clone()), ..constant }).collect()
    }

    fn listed(&self, class: &Class, ty: &JavaType) -> Vec<Invocation> {
        let is_throwable =
            !class.is_abstract() && self.library.is_subclass(&class.name, "java/lang/Throwable");
        let entries = platform::makers(&class.name).or(is_throwable.then_some(platform::THROWABLE_MAKERS));
        let maker = |entry: &&str| {
            let (owner, name, descriptor) = platform::parts(&class.name, entry);
            let owner = self.library.class(owner)?;
            let is_it =
                |it: &Definition| &*it.member.name == name && it.member.descriptor.starts_with(descriptor);
            if descriptor.is_empty() {
                let field = owner.fields.iter().find(|it| is_it(it))?;
                let constant = Invocation::constant(self.library, &owner, field, ty)?;
                return Some(Invocation { gives: Some(ty.clone()), ..constant });
            }
            self.maker(&Method::all_of(&owner).find(|it| is_it(it) && !it.is_synthetic())?, ty)
        };
        entries.into_iter().flatten().filter_map(maker).collect()
    }

    /// A builder has setters of one parameter, and a method without any that gives the type.
    fn builders(&self, class: &Rc<Class>, ty: &JavaType) -> Vec<Invocation> {
        let library = self.library;
        let beside = format!("{}Builder", class.name);
        let names = class.members.iter().map(|name| &**name).chain([beside.as_str()]);
        let builders = names.filter_map(|name| library.class(name)).filter(|it| library.can_see(it));
        let builder = |builder: Rc<Class>| {
            let is_finish = |method: &Method| {
                !method.is_static() && *method.member.descriptor == format!("(){}", ty.descriptor())
            };
            let finish = Method::all_of(&builder).filter(is_finish).find_map(|it| self.maker(&it, ty))?;
            let own_type = &finish.inputs.first()?.ty;
            let factories = [class, &builder].into_iter().flat_map(Method::all_of);
            let factories = factories.filter(|it| it.is_static() && returns(it, &builder.name));
            let constructors =
                Method::all_of(&builder).filter(|it| it.member.is_constructor() && !builder.is_abstract());
            let starts = factories.chain(constructors).filter_map(|method| self.maker(&method, own_type));
            let is_fresh = |start: &Invocation| start.inputs.iter().all(|it| erasure(&it.ty) != erasure(ty));
            let mut start = starts.filter(is_fresh).min_by_key(|start| start.inputs.len())?;
            start.inputs.retain(|input| input.role == Role::Operand);
            let setters: Vec<_> =
                library.methods(own_type).iter().filter_map(|it| self.setter(it, own_type)).collect();
            (!setters.is_empty()).then_some(())?;
            start.inputs.extend(setters);
            Some(Invocation {
                finish: Some(finish.operation),
                gives: finish.gives,
                declared: finish.declared,
                ..start
            })
        };
        builders
            .filter(|it| !it.is_inner() && !library.is_subclass(&it.name, &class.name))
            .filter_map(builder)
            .collect()
    }

    fn setter(&self, (method, scope): &(Method, Scope), builder: &JavaType) -> Option<Input> {
        let Invocation { operation, inputs, gives, .. } =
            Invocation::plain(self.library, method, scope, builder)?;
        let [_, input] = <[Input; 2]>::try_from(inputs).ok()?;
        let is_fluent = gives.is_some_and(|ty| ty.class_name() == builder.class_name());
        let is_setter =
            is_fluent || operation.result().is_none() && self.usages.operand(method, 0).is_changed;
        let name = method.member.name.to_string();
        (is_setter && !method.class.is_platform && self.library.can_name(&input.ty)).then_some(Input {
            name,
            role: Role::Applied(operation),
            is_optional: true,
            ..input
        })
    }

    /// Methods and constants of the source file's classes, and of the type's neighbours.
    fn producers(&self, class: &Class, ty: &JavaType) -> Vec<Invocation> {
        let library = self.library;
        // The JDK's types that have no makers in the table are those that tests should stay away from.
        if class.is_platform || library.trouble(ty).is_some() {
            return Vec::new();
        }
        let mut names: Vec<_> =
            class.outer.iter().chain(library.own.iter().map(|it| &it.name)).cloned().collect();
        let mut neighbours = library.neighbours(&class.name);
        neighbours.sort_by_key(|name| {
            !name.starts_with(&*class.name) && !class.pool.classes().any(|it| it == name)
        });
        names.extend(neighbours.into_iter().take(MAX_PRODUCERS_SEARCHED));
        let (mut found, mut seen) = (Vec::new(), vec![class.name.clone()]);
        for other in names.iter().filter_map(|name| library.class(name)).filter(|it| library.can_see(it)) {
            if !seen.contains(&other.name) && found.len() < ENOUGH_PRODUCERS {
                seen.push(other.name.clone());
                let methods = Method::all_of(&other).filter(|method| returns(method, &class.name));
                found.extend(methods.filter_map(|method| self.maker(&method, ty)));
                found.extend(self.constants(&other, ty));
            }
        }
        found
    }

    /// For a class that tests cannot name: the methods and constants of its source file that give its instances, all
    /// under the same supertype. `gives` is that type.
    fn revealers(&self, hidden: &Class) -> Vec<Invocation> {
        let library = self.library;
        let is_face = |maker: &Invocation| {
            let face = maker.gives.as_ref().filter(|ty| library.can_name(ty)).and_then(JavaType::class_name);
            face.is_some_and(|face| face != OBJECT && library.is_subclass(&hidden.name, face))
        };
        let mut found = Vec::new();
        for class in library.own.iter().filter(|class| library.can_see(class)) {
            let (ty, methods) = (library.plain_instance(class), Method::all_of(class));
            let scope = library.scope(class, &ty);
            for method in
                methods.filter(|it| !it.member.is_constructor() && self.creates(it, &hidden.name, 2))
            {
                if library.can_use(class, &method) {
                    found.extend(Invocation::plain(library, &method, &scope, &ty));
                } else if &*method.member.name == "<clinit>" {
                    let fields = constants_holding(&method, &hidden.name);
                    let fields = class
                        .fields
                        .iter()
                        .filter(|it| fields.contains(&it.member) && library.can_use(class, it));
                    let erased = |field: &Definition| JavaType::parse(&field.member.descriptor).ok();
                    found.extend(
                        fields.filter_map(|it| Invocation::constant(library, class, it, &erased(it)?)),
                    );
                }
            }
        }
        found.retain(|maker| is_face(maker) && maker.is_writable(library));
        let face = found.first().and_then(|maker| maker.gives.clone());
        found.retain(|maker| maker.gives == face);
        found
    }

    fn creates(&self, method: &Method, class: &str, depth: u32) -> bool {
        let mut instructions = method.code.iter().flat_map(|code| &code.instructions);
        let own = method.callees().filter(|callee| depth > 0 && self.library.is_own(&callee.class));
        instructions.any(|it| matches!(it, Instruction::New(made) if &**made == class))
            || own.filter_map(|it| self.library.method(it)).any(|it| self.creates(&it, class, depth - 1))
    }

    /// The type under which tests know the instances of a class that they cannot name.
    pub fn face(&self, ty: &JavaType) -> Option<JavaType> {
        self.library.class_of(ty).filter(|class| !self.library.can_see(class))?;
        self.of(ty).first()?.gives.clone()
    }

    /// The call of a user's invariant on the type.
    pub fn invariant(&self, ty: &JavaType) -> Option<Invocation> {
        let method = self.conventions.invariant(self.library, ty.class_name()?)?;
        Some(Invocation {
            operation: Operation { action: Action::Call, member: method.member.clone() },
            method: Some(method),
            inputs: vec![Input::new("this", ty.clone(), Role::Operand, Taker::Receiver(ty.clone()))],
            finish: None,
            gives: None,
            declared: None,
        })
    }
}

fn returns(method: &Method, class: &str) -> bool {
    let result = method.member.descriptor.rsplit_once(")L").and_then(|(_, name)| name.strip_suffix(';'));
    result == Some(class)
}

/// The fields to which a static initialiser assigns a new instance of the class.
fn constants_holding(initialiser: &Method, class: &str) -> Vec<Member> {
    let pairs = initialiser.code.iter().flat_map(|code| code.instructions.windows(2));
    let field = |pair: &[Instruction]| match pair {
        [Instruction::Invoke(_, made, _), Instruction::Put { field, .. }] if &*made.class == class => {
            Some(field.clone())
        }
        _ => None,
    };
    pairs.filter_map(field).collect()
}
