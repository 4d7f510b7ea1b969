//! Which of a type's makers, subtypes and changers the search is offered.

use pathcomb_jvm_class::{Access, JavaType, Member};
use pathcomb_jvm_script::Action;
use pathcomb_model::TypeId;

use super::catalogue::Catalogue;
use super::form::Form;
use super::invocation::{Invocation, Taker};
use super::library::Method;
use super::platform::CHANGERS;

/// How much of a type is offered. The farther it is from the targets, the less its variety matters.
struct Breadth {
    makers: usize,
    subtypes: usize,
    changers: usize,
}

/// By the distance: the source file's own types, the targets' parameters, their makers' parameters, and the rest.
const BREADTHS: [Breadth; 4] = [
    Breadth { makers: 32, subtypes: 8, changers: 64 },
    Breadth { makers: 6, subtypes: 5, changers: 16 },
    Breadth { makers: 3, subtypes: 2, changers: 4 },
    Breadth { makers: 1, subtypes: 1, changers: 0 },
];

impl Catalogue<'_> {
    /// Gives each type that is wanted its makers, its subtypes, its changers and its invariant.
    pub fn fill(&mut self) {
        while let Some((ty, distance)) = self.waiting.pop_front() {
            let (id, breadth) =
                (self.tables.object(&ty), &BREADTHS[(distance as usize).min(BREADTHS.len() - 1)]);
            let height = self.makers.height(&ty);
            self.add_makers(id, &ty, breadth, distance);
            self.add_subtypes(&ty, height, breadth, distance);
            self.add_changers(id, &ty, breadth, distance);
            let invariant = self.makers.invariant(&ty).map(|it| self.callable(&it, false, distance + 1));
            self.tables.program.types[id.index()].invariant = invariant;
        }
    }

    fn add_makers(&mut self, id: TypeId, ty: &JavaType, breadth: &Breadth, distance: u32) {
        let all = self.makers.of(ty);
        let mut ranked: Vec<_> = all.iter().filter_map(|it| Some((self.makers.height_of(it)?, it))).collect();
        let is_erratic =
            |maker: &Invocation| maker.method.as_ref().is_some_and(|it| self.makers.reach.is_erratic(it));
        let least = ranked.iter().map(|(height, _)| *height).min();
        if ranked.iter().any(|(height, maker)| Some(*height) == least && !is_erratic(maker)) {
            ranked.retain(|(_, maker)| !is_erratic(maker));
        }
        ranked.sort_by_key(|(height, maker)| (Some(*height) != least, rank(maker, *height)));
        // Constants are many and alike, so after the first two they wait for the other makers.
        let (mut constants, most) =
            (0, if matches!(Form::of(self.library, ty), Form::Enum(_)) { 64 } else { breadth.makers });
        let (early, late): (Vec<_>, Vec<_>) = ranked.into_iter().partition(|(_, maker)| {
            constants += usize::from(maker.method.is_none());
            maker.method.is_some() || constants <= 2
        });
        for (height, maker) in early.into_iter().chain(late).take(most) {
            let callable =
                self.callable(&Invocation { gives: Some(ty.clone()), ..maker.clone() }, true, distance + 1);
            self.heights.insert(callable, height);
            self.tables.program.types[id.index()].makers.push(callable);
        }
    }

    /// Those that the source file names are always offered. So is one that is as plain as the type can be. Of the rest,
    /// the plainest that implement something new go first.
    fn add_subtypes(&mut self, ty: &JavaType, height: Option<u32>, breadth: &Breadth, distance: u32) {
        let (library, makers) = (self.library, self.makers);
        let own_height = |ty: &JavaType| makers.of(ty).iter().filter_map(|it| makers.height_of(it)).min();
        let all = makers.subtypes(ty);
        let is_sealed = library.class_of(ty).is_some_and(|class| class.permitted().is_some());
        let is_named =
            |ty: &JavaType| is_sealed || ty.class_name().is_some_and(|it| library.mentioned.contains(it));
        let mut left: Vec<_> = all.iter().filter_map(|it| Some((own_height(it)?, it))).collect();
        left.sort_by_key(|(height, ty)| (*height, !is_named(ty)));
        let is_needed = own_height(ty) != height && !left.is_empty();
        let mut chosen: Vec<&JavaType> = is_needed.then(|| left.remove(0).1).into_iter().collect();
        chosen.extend(left.extract_if(.., |(_, ty)| distance <= 1 && is_named(ty)).map(|(_, ty)| ty));
        let interfaces = |ty: &JavaType| -> Vec<_> {
            let lineage = library.lineage(ty.class_name().unwrap_or_default());
            lineage
                .iter()
                .filter(|it| it.is_interface() && !it.is_platform)
                .map(|it| it.name.clone())
                .collect()
        };
        let most = if own_height(ty).is_some() { breadth.subtypes / 2 } else { breadth.subtypes };
        while let Some(&(least, _)) = left.first().filter(|_| chosen.len() < most) {
            let known: Vec<_> = chosen.iter().flat_map(|ty| interfaces(ty)).collect();
            let is_new = |(height, ty): &(u32, &JavaType)| {
                *height == least && interfaces(ty).iter().any(|it| !known.contains(it))
            };
            chosen.push(left.remove(left.iter().position(is_new).unwrap_or(0)).1);
        }
        for subtype in chosen {
            let is_plain_instance = subtype.class_name() == ty.class_name();
            let is_only_way = own_height(ty).is_none();
            self.object(
                subtype,
                if is_plain_instance || is_only_way && distance <= 1 { distance } else { distance + 1 },
            );
        }
    }

    fn add_changers(&mut self, id: TypeId, ty: &JavaType, breadth: &Breadth, distance: u32) {
        let (library, face) = (self.library, self.makers.face(ty));
        let Some(class) = library.class_of(ty).filter(|class| breadth.changers > 0 && !class.is_platform)
        else {
            return;
        };
        let mut changers = Vec::new();
        for (method, invocation) in self.calls_on(ty, face.as_ref()) {
            let usages = &self.makers.usages;
            let is_changer = match method.class.is_platform {
                _ if usages.watched.contains(&*method.member.name) => true,
                // The defaults of the JDK's interfaces only refuse.
                true if method.class.is_interface() && method.code.is_some() => false,
                true => CHANGERS.contains(&&*method.member.name),
                false => {
                    usages.operand(&method, 0).is_changed
                        || library.is_own(&class.name) && usages.changes_statics(&method)
                }
            };
            if is_changer
                && !matches!(&*method.member.name, "hashCode" | "toString" | "equals" | "finalize")
                && self.makers.conventions.purpose(library, &method).is_none()
                && self.makers.reach.trouble(&method).is_none()
                && invocation.is_writable(library)
                && invocation.inputs.iter().all(|input| self.makers.can_give(input))
            {
                changers.push(invocation);
            }
        }
        // What builds a state up is worth more than what only fills a cache or tears it down.
        changers.sort_by_key(|changer| {
            let starts =
                |verbs: &[&str]| verbs.iter().any(|it| changer.operation.member.name.starts_with(it));
            let is_query = starts(&["get", "is", "to", "has", "contains"]);
            let is_watched = self.makers.usages.watched.contains(&*changer.operation.member.name);
            (!is_watched, is_query, !starts(&["add", "put", "set", "push", "insert", "append"]))
        });
        for changer in changers.iter().take(breadth.changers) {
            let callable = self.callable(changer, false, distance + 1);
            self.tables.program.callables[callable.index()].changes_state = true;
            self.tables.program.types[id.index()].methods.push(callable);
        }
    }

    /// The calls that a test can make on an instance, each with the method that then runs.
    pub fn calls_on(&self, ty: &JavaType, face: Option<&JavaType>) -> Vec<(Method, Invocation)> {
        let (library, known_as) = (self.library, face.unwrap_or(ty));
        let call = |(named, scope): (Method, _)| {
            let mut invocation = Invocation::plain(library, &named, &scope, known_as)?;
            let mut method = named.clone();
            if face.is_some() {
                method =
                    library.method(&Member { class: ty.class_name()?.into(), ..named.member.clone() })?;
                if method.is_synthetic() {
                    let bridged = method.callees().next()?.clone();
                    method = library.method(&bridged)?;
                }
                for (index, input) in invocation.inputs.iter_mut().enumerate() {
                    input.taker = if index == 0 {
                        Taker::Receiver(ty.clone())
                    } else {
                        Taker::Operand(method.clone(), index)
                    };
                }
                invocation.method = Some(method.clone());
            }
            Some((method, invocation))
        };
        library.methods(known_as).into_iter().filter_map(call).collect()
    }
}

/// Constructors come first, and what is deprecated or meant for the class's own package last. The JDK's keep their order.
fn rank(maker: &Invocation, height: u32) -> Option<impl Ord + use<>> {
    let method = maker.method.as_ref();
    let is_deprecated = method.is_some_and(|it| it.attribute("Deprecated").is_some());
    let is_internal = method.is_some_and(|it| !it.access.has(Access::PUBLIC));
    let kind = match maker.operation.action {
        _ if maker.is_builder() => 2,
        Action::Construct | Action::GetStatic => 0,
        Action::CallStatic => 1,
        _ => 3,
    };
    let is_ranked = method.is_none_or(|it| !it.class.is_platform);
    is_ranked.then_some((is_deprecated, is_internal, kind, height, maker.inputs.len()))
}
