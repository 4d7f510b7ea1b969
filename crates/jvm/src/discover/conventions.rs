//! The methods by which a user guides the search.

use pathcomb_jvm_class::Member;

use super::TypeHint;
use super::library::{Library, Method};

const INVARIANTS: [&str; 5] = ["repOk", "repOK", "checkRep", "invariant", "checkInvariant"];
const INITIALISERS: [&str; 1] = ["initSymbolic"];
const PRECONDITION: &str = "Precondition";

/// Names to accept beside the usual ones, and types for parameters.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// Of instance methods without parameters that return false, or throw, if their object is invalid.
    pub invariants: Vec<String>,
    /// Of instance methods without parameters or a result, which are called on each new object.
    pub initialisers: Vec<String>,
    pub type_hints: Vec<TypeHint>,
}

impl Conventions {
    pub(super) fn invariant(&self, library: &Library, class: &str) -> Option<Method> {
        let names = self.invariants.iter().map(String::as_str).chain(INVARIANTS);
        find(library, class, names, &["()Z", "()V"])
    }

    /// Tests call it, so it must not be private.
    pub(super) fn initialiser(&self, library: &Library, class: &str) -> Option<Method> {
        let names = self.initialisers.iter().map(String::as_str).chain(INITIALISERS);
        find(library, class, names, &["()V"]).filter(|method| library.can_use(&method.class, method))
    }

    /// What the method is to the search, if it is one of these.
    pub(super) fn purpose(&self, library: &Library, method: &Method) -> Option<&'static str> {
        let is_it = |found: Option<Method>| found.is_some_and(|found| found.member == method.member);
        let class = &method.class;
        if is_it(self.invariant(library, &class.name)) {
            Some("it is the invariant of its class")
        } else if is_it(self.initialiser(library, &class.name)) {
            Some("it is the initialiser of its class")
        } else {
            let is_precondition = method.member.name.ends_with(PRECONDITION)
                && Method::all_of(class).any(|it| is_it(precondition(library, &it)));
            is_precondition.then_some("it is a precondition")
        }
    }
}

fn find<'n>(
    library: &Library,
    class: &str,
    names: impl Iterator<Item = &'n str>,
    descriptors: &[&str],
) -> Option<Method> {
    let members = names.flat_map(|name| descriptors.iter().map(move |it| Member::new(class, name, it)));
    members.filter_map(|member| library.method(&member)).find(|it| !it.is_static() && !it.class.is_platform)
}

/// For a method `m`, one named `mPrecondition` that takes the same operands and returns a `boolean`. That of a
/// constructor is the static `newPrecondition`.
pub(super) fn precondition(library: &Library, method: &Method) -> Option<Method> {
    let (class, name, descriptor) = method.member.key();
    let is_constructor = method.member.is_constructor();
    let name = [if is_constructor { "new" } else { name }, PRECONDITION].concat();
    let found =
        library.method(&Member::new(class, &name, &format!("{})Z", descriptor.split_once(')')?.0)))?;
    (found.is_static() == (is_constructor || method.is_static())).then_some(found)
}
