//! Which definitions may change their receiver, their arguments or global state.

use super::calls::Calls;
use super::facts::{Binding, Facts, among};
use super::syntax::{Definition, Expr, StatementKind};

/// Methods of built-in types that leave their receiver alone.
const READING_METHODS: &str = "as_integer_ratio bit_count bit_length capitalize casefold center copy count decode \
    difference empty encode end endswith find findall finditer format from_bytes fromkeys fullmatch get group groupdict \
    groups hex index intersection is_integer isalnum isalpha isascii isdecimal isdigit isdisjoint islower isnumeric \
    isspace issubset issuperset istitle isupper items join keys ljust lower lstrip match most_common partition \
    removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip search span split splitlines start \
    startswith strftime strip sub swapcase title to_bytes total_seconds translate union upper values zfill";
/// Library functions that change their first argument.
const WRITING_FUNCTIONS: &str = "delattr delitem heapify heappop heappush heappushpop heapreplace insort \
    insort_left insort_right next setattr setitem shuffle";
const COLLECTIONS: &str = "Counter OrderedDict bytearray defaultdict deque dict list set sorted";

/// For each definition.
pub fn changes_state(facts: &Facts, calls: &Calls) -> Vec<bool> {
    // A call that a rule names moves its monitor, whatever the body does.
    let is_watched = |name: &str| facts.watched.iter().any(|watched| watched == name);
    let moves_monitor = |definition: &Definition| {
        is_watched(definition.short_name())
            || definition
                .expressions()
                .any(|expr| matches!(expr, Expr::Attribute(_, name) if is_watched(name)))
    };
    let mut changes: Vec<_> = (facts.definitions.iter())
        .map(|it| writes(facts, it) || (!facts.watched.is_empty() && moves_monitor(it)))
        .collect();
    let spreads =
        |changes: &[bool], id: usize| !changes[id] && calls.direct(id).iter().any(|&callee| changes[callee]);
    loop {
        let callers: Vec<_> = (0..changes.len()).filter(|&id| spreads(&changes, id)).collect();
        if callers.is_empty() {
            return changes;
        }
        callers.into_iter().for_each(|caller| changes[caller] = true);
    }
}

fn writes(facts: &Facts, definition: &Definition) -> bool {
    let is_shared = |object: &Expr| !is_new(definition, object);
    let assigns = definition.statements.iter().any(|statement| {
        statement.kind == StatementKind::Global
            || statement.places().into_iter().any(|place| match place {
                Expr::Attribute(object, _) | Expr::Subscript(object, _) => is_shared(object),
                // `items += more` changes a list in place.
                Expr::Name(name) if statement.kind == StatementKind::Augment => {
                    definition.parameters.contains(name)
                        && !statement.value.children().iter().any(|part| part.is_scalar())
                }
                _ => false,
            })
    });
    assigns
        || definition.expressions().any(|expr| {
            let Expr::Call(callee, arguments, _) = expr else { return false };
            match &**callee {
                _ if callee.last_name().is_some_and(|name| among(WRITING_FUNCTIONS, name)) => {
                    arguments.first().is_none_or(is_shared)
                }
                Expr::Attribute(object, method) => {
                    let of_module =
                        matches!(object.name().and_then(|name| facts.global(name)), Some(Binding::Module));
                    // The project's own methods are judged by their bodies, but a list may have one of the same name.
                    let is_own = facts.member_in(facts.own_classes(), method).is_some()
                        && !facts.classes.iter().any(|class| {
                            among(COLLECTIONS, &class.name) && class.attributes.contains(method)
                        });
                    let of_base = object.call_of("super").is_some() && method == "__init__";
                    !(of_module || is_own || of_base || among(READING_METHODS, method)) && is_shared(object)
                }
                // Another module's function may do anything with what it is given.
                Expr::Name(name) => {
                    matches!(facts.global(name), Some(Binding::Value(_))) && arguments.iter().any(is_shared)
                }
                _ => false,
            }
        })
}

/// Whether the object surely did not exist before the call.
fn is_new(definition: &Definition, object: &Expr) -> bool {
    let Expr::Name(name) = object else { return is_fresh(object) };
    if definition.parameters.contains(name) {
        return among("__init__ __post_init__", definition.short_name()) && definition.parameters[0] == *name;
    }
    let values: Vec<_> =
        definition.assignments().filter(|(place, _)| *place == object).map(|(_, value)| value).collect();
    let bindings = definition.statements.iter().filter(|statement| statement.kind != StatementKind::Augment);
    let bound = bindings.flat_map(|statement| statement.places()).filter(|place| *place == object).count();
    bound > 0 && values.len() == bound && values.into_iter().all(is_fresh)
}

fn is_fresh(value: &Expr) -> bool {
    match value {
        Expr::Display(..) | Expr::Dict(_) => true,
        Expr::Operation(name, _) => among("Add Mult ListComp SetComp DictComp JoinedStr", name),
        Expr::Call(callee, ..) => callee.last_name().is_some_and(|name| among(COLLECTIONS, name)),
        _ => value.is_scalar(),
    }
}
