//! Failures that only a guess of ours brought about, or a call that a class's users cannot make.

use pathcomb_jvm_class::Access;
use pathcomb_jvm_script::Bindings;
use pathcomb_model::{
    Call, CallableId, Case, Cause, ConstantId, Failure, FindingKind, Outcome, SiteId, Trace, TypeId, Value,
};
use rustc_hash::FxHashSet;

use super::library::{Library, Method};

#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// A null that the code which gets it does not clearly allow for.
    pub(super) null: ConstantId,
    /// They take an `Object`, or a type variable, whose class we chose.
    pub(super) guessing: FxHashSet<CallableId>,
    /// Stand-ins with a method that returns null.
    pub(super) incomplete: FxHashSet<TypeId>,
    /// Stand-ins for an interface that has real implementations. Their answers may break what those all keep to.
    pub(super) impostors: FxHashSet<TypeId>,
    /// Not public, though their class has a public way to do the like. They may leave an object half made.
    internal: FxHashSet<CallableId>,
    /// Those of them that are meant for subclasses, which know when to call them.
    protected: FxHashSet<CallableId>,
    /// Those that the file calls itself, which decides what they must cope with.
    helpers: FxHashSet<CallableId>,
}

impl Doubts {
    /// A method that the user has selected is taken at its word.
    pub(super) fn note_internals(&mut self, library: &Library, bindings: &Bindings, has_selection: bool) {
        let mut called = FxHashSet::default();
        for caller in library.own.iter().flat_map(Method::all_of).filter(|it| !it.is_synthetic()) {
            called.extend(caller.callees().filter(|callee| **callee != caller.member).cloned());
        }
        for (index, binding) in bindings.callables.iter().enumerate() {
            let Some(method) =
                library.method(&binding.operation.member).filter(|it| is_internal(library, it))
            else {
                continue;
            };
            self.internal.insert(CallableId::at(index));
            if method.access.has(Access::PROTECTED) && !has_selection {
                self.protected.insert(CallableId::at(index));
            } else if called.contains(&method.member) && !has_selection {
                self.helpers.insert(CallableId::at(index));
            }
        }
    }

    /// Takes the place off such a failure, as the engine reports none that is outside the file.
    pub fn apply(&self, case: &Case, trace: &mut Trace) {
        let has = |is_it: &dyn Fn(&Value) -> bool| {
            let mut found = false;
            case.visit(|_, value| found |= is_it(value));
            found
        };
        let uses = |callables: &FxHashSet<CallableId>, calls: &[Call]| {
            calls.iter().any(|call| callables.contains(&call.callee))
                || has(&|it| matches!(it, Value::Object(maker, _) if callables.contains(maker)))
        };
        let Outcome::Raised(Failure { site, cause, .. }) = &mut trace.outcome else { return };
        let is_guess = match cause {
            Cause::Deliberate => return,
            Cause::Mismatch(FindingKind::NullDereference, _) => has(&|value| match value {
                Value::Record { ty, .. } => self.incomplete.contains(ty),
                _ => *value == Value::Constant(self.null),
            }),
            Cause::Mismatch(..) => uses(&self.guessing, &case.calls),
            _ => false,
        };
        let earlier = &case.calls[..case.calls.len().saturating_sub(1)];
        // A rule or an assertion says what must hold, whoever calls.
        let is_stated = matches!(cause, Cause::Fault(FindingKind::Rule | FindingKind::Assertion));
        let is_unasked = !is_stated
            && (case.calls.last().is_some_and(|call| self.helpers.contains(&call.callee))
                || has(&|it| matches!(it, Value::Record { ty, .. } if self.impostors.contains(ty))));
        if is_guess || is_unasked || uses(&self.internal, earlier) || uses(&self.protected, &case.calls) {
            *site = SiteId::NONE;
        }
    }
}

fn is_internal(library: &Library, method: &Method) -> bool {
    let result = format!(")L{};", method.class.name);
    let makes =
        |it: &Method| it.member.is_constructor() || it.is_static() && it.member.descriptor.ends_with(&result);
    let is_public_twin = |it: Method| {
        it.access.has(Access::PUBLIC)
            && makes(&it) == makes(method)
            && !matches!(&*it.member.name, "main" | "toString" | "hashCode" | "equals")
    };
    let lineage = library.lineage(&method.class.name);
    // A subclass may only fill in the steps of the public methods that it inherits.
    let inherited = lineage.iter().filter(|it| !it.is_platform).flat_map(Method::all_of);
    let inherited = inherited.filter(|it| !it.is_static() && !it.member.is_constructor());
    !method.access.has(Access::PUBLIC) && Method::all_of(&method.class).chain(inherited).any(is_public_twin)
}
